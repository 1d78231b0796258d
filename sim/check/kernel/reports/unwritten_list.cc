#include "sim/check/kernel/reports/unwritten_list.h"

#include <iterator>

#include "sim/check/kernel/reports/wording.h"
#include "sim/memory/buffer.h"

namespace mgpu::sim::kernel {
namespace {

// A finding counts the bytes in no more than this many lines, the lowest.
constexpr size_t kMaxLines = 1 << 16;

ByteRange RangeOf(const MemoryBytes& bytes) {
  return {bytes.offset, bytes.offset + bytes.size};
}

}  // namespace

void UnwrittenList::AddUse(uint32_t block, std::span<const UndefinedLoad> loads,
                           std::span<const Note> notes) {
  const KernelInfo& kernel = *launch_.kernel;
  const MemoryBytes& first = loads.front().bytes;
  const std::lock_guard lock(mutex_);
  Used& used = first.buffer != nullptr
                   ? in_buffers_[first.buffer->number()]
                   : in_shared_[{SharedVariableStart(kernel, first.offset),
                                 kernel.sites[loads.front().site].line}];
  ++used.count;
  if (const std::pair place(first.offset, block); place < used.place) {
    used.place = place;
    used.size = first.size;
    used.values.notes.assign(notes.begin(), notes.end());
  }
  if (first.buffer == nullptr) return;
  used.values.buffer = first.buffer->shared_from_this();
  for (const UndefinedLoad& load : loads) {
    ForEachLine(RangeOf(load.bytes), [&](uint64_t line, LineMask mask) {
      used.lines[line] |= mask;
    });
    while (used.lines.size() > kMaxLines) {
      used.lines.erase(std::prev(used.lines.end()));
    }
  }
}

void UnwrittenList::AddCopy(const UndefinedCopy& copy) {
  const std::lock_guard lock(mutex_);
  Copied& copied = copied_[copy.buffer->number()];
  UnwrittenValues::Copied& values = copied.values;
  if (values.hull.empty() || copy.bytes.front().offset < values.hull.begin) {
    values.buffer = copy.buffer->shared_from_this();
    values.notes = {copy.source, copy.store};
    copied.from = copy.from;
    values.from = copy.from && copy.from->buffer != nullptr
                      ? copy.from->buffer->shared_from_this()
                      : nullptr;
  }
  values.uneven |= copy.uneven;
  values.has_member |= copy.has_member;
  for (const MemoryBytes& bytes : copy.bytes) {
    values.hull = values.hull.Hull(RangeOf(bytes));
  }
}

UnwrittenValues UnwrittenList::Finish(BugList& bugs, FindingSink& sink) {
  for (const auto& [key, used] : in_shared_) {
    const uint64_t offset = used.place.first;
    if (bugs.HasRace(nullptr, offset)) continue;
    sink.Report({.kind = Kind::kUninitializedRead,
                 .subject = "of " + DescribeBytes(*launch_.kernel, nullptr,
                                                  {offset, offset + used.size}),
                 .notes = used.values.notes,
                 .advice = "No thread of the block had written them, and "
                           "shared memory starts with whatever was there. "
                           "Write them first, and then pass a barrier.",
                 .kernels = {launch_.kernel->name},
                 .count = used.count});
  }
  UnwrittenValues values;
  for (auto& [number, used] : in_buffers_) {
    if (bugs.HasRace(used.values.buffer.get(), 0)) continue;
    for (const auto& [line, mask] : used.lines) {
      used.values.bytes.Append({line, line + 1, mask});
    }
    values.used.push_back(std::move(used.values));
  }
  for (auto& [number, copied] : copied_) {
    copied.values.raced =
        copied.from && bugs.HasRace(copied.from->buffer, copied.from->offset);
    values.copied.push_back(std::move(copied.values));
  }
  return values;
}

}  // namespace mgpu::sim::kernel
