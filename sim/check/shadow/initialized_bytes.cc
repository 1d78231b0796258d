#include "sim/check/shadow/initialized_bytes.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace mgpu::sim {
namespace {

constexpr uint64_t kEverything = UINT64_MAX;
// `calloc` may clear memory that it reuses, which touches every page.
constexpr size_t kLeastMapping = size_t{64} << 10;

size_t ShadowBytes(uint64_t size) {
  return (size / kLineBytes + 1) * sizeof(LineMask);
}

// They cost nothing until they are written.
void* AllocateZeros(size_t size) {
  if (size < kLeastMapping) return std::calloc(size, 1);
  void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return data == MAP_FAILED ? nullptr : data;
}

bool StartsUninitialized(const Buffer& buffer) {
  return buffer.kind() == BufferKind::kDevice ||
         buffer.kind() == BufferKind::kDeviceHeap;
}

}  // namespace

InitializedBytes::InitializedBytes(const Buffer& buffer)
    : size_(StartsUninitialized(buffer) ? buffer.size() : 0),
      lines_(static_cast<LineMask*>(AllocateZeros(ShadowBytes(size_)))),
      prefix_(size_ == 0 || lines_ == nullptr ? kEverything : 0) {}

InitializedBytes::~InitializedBytes() {
  if (ShadowBytes(size_) < kLeastMapping) {
    std::free(lines_);
  } else if (lines_ != nullptr) {
    munmap(lines_, ShadowBytes(size_));
  }
}

void InitializedBytes::Mark(ByteRange range) {
  if (range.empty()) return;
  if (range.begin <= prefix()) {
    prefix_ = std::max(prefix(), range.end);
  } else {
    ForEachLine(range,
                [&](uint64_t line, LineMask mask) { MarkIn(line, mask); });
  }
}

void InitializedBytes::CopyFrom(const InitializedBytes& source, ByteRange range,
                                uint64_t offset) {
  const ByteSet missing = source.Missing(range);
  const uint64_t shift = offset - range.begin;  // May wrap.
  uint64_t next = offset;
  missing.ForEachRange([&](ByteRange gap) {
    Mark({next, gap.begin + shift});
    next = gap.end + shift;
    Unmark({gap.begin + shift, next});
  });
  Mark({next, range.end + shift});
}

ByteSet InitializedBytes::Missing(ByteRange range) const {
  ByteSet missing;
  range.begin = std::max(range.begin, prefix());
  if (range.empty()) return missing;
  ForEachLine(range, [&](uint64_t line, LineMask mask) {
    missing.Append({line, line + 1, MissingIn(line, mask)});
  });
  return missing;
}

void InitializedBytes::ExtendPrefix() {
  uint64_t known = prefix();
  if (known >= size_) return;
  uint64_t line = known / kLineBytes;
  LineMask missing = MissingIn(line, kWholeLine);
  while (missing == 0 && (line + 1) * kLineBytes < size_) {
    missing = MissingIn(++line, kWholeLine);
  }
  const uint64_t reached = line * kLineBytes + std::countr_zero(missing);
  while (known < reached && !prefix_.compare_exchange_weak(known, reached)) {
  }
}

void InitializedBytes::Unmark(ByteRange range) {
  const uint64_t known = prefix();
  if (known == kEverything) return;
  if (range.begin < known) {
    prefix_ = range.begin;
    Mark({range.end, known});
  }
  ForEachLine(range, [&](uint64_t line, LineMask mask) {
    // Lines that are clear stay untouched, and so cost nothing.
    if (MissingIn(line, mask) != mask) Line(line) &= ~mask;
  });
}

}  // namespace mgpu::sim
