#include "sim/check/host/shared_memory_guards.h"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <utility>

namespace mgpu::sim::host {
namespace {

// How much of what might be a table of pointers is searched.
constexpr uint64_t kTableBytes = 1024;

}  // namespace

void SharedMemoryGuards::Add(Buffer& buffer) {
  guards_.emplace(buffer.address(), Guarded{&buffer, PageGuard(buffer)});
}

void SharedMemoryGuards::Remove(const Buffer& buffer) {
  PageGuard& pages = guards_.at(buffer.address()).pages;
  pages.set_suspended(false);
  pages.Hold();
  pages.Apply();
  guards_.erase(buffer.address());
  for (auto* keys : {&escaped_, &touched_, &charged_, &changed_}) {
    keys->erase(buffer.address());
  }
}

void SharedMemoryGuards::Hold(order::TrackedOperation& operation,
                              const OperationInfo& info) {
  if (guards_.empty()) return;
  for (const uintptr_t key : std::exchange(charged_, {})) {
    Guarded& guarded = guards_.at(key);
    guarded.faults = 0;
    guarded.pages.set_suspended(false);
    changed_.insert(key);
  }

  std::set<uintptr_t> held;
  for (const std::optional<MemoryRange>& range : {info.read, info.written}) {
    if (range && Find(range->address)) held.insert(range->buffer->address());
  }
  if (info.read) NoteEscapes(*info.read);
  if (info.kind == OperationInfo::Kind::kKernel) {
    FindPointers(info.arguments, held);
    for (const uintptr_t key : held) {
      Buffer* const buffer = guards_.at(key).buffer;
      NoteEscapes({buffer, key, buffer->size()});
    }
    held.insert(escaped_.begin(), escaped_.end());
  }
  for (const uintptr_t key : held) guards_.at(key).pages.Hold();
  changed_.insert(held.begin(), held.end());
  operation.guarded_buffers.assign(held.begin(), held.end());
}

void SharedMemoryGuards::NoteEscapes(const MemoryRange& table) {
  if (table.buffer != nullptr && !table.buffer->host_visible()) return;
  FindPointers({table.bytes(), std::min(table.size, kTableBytes)}, escaped_);
}

void SharedMemoryGuards::FindPointers(std::span<const std::byte> bytes,
                                      std::set<uintptr_t>& found) {
  for (uintptr_t word = 0; bytes.size() >= sizeof(word);
       bytes = bytes.subspan(sizeof(word))) {
    std::memcpy(&word, bytes.data(), sizeof(word));
    if (const Guarded* guarded = Find(word)) {
      found.insert(guarded->buffer->address());
    }
  }
}

void SharedMemoryGuards::Release(const order::TrackedOperation& operation) {
  for (const uintptr_t key : operation.guarded_buffers) {
    if (Guarded* const guarded = Find(key)) {
      guarded->pages.Release();
      changed_.insert(key);
    }
  }
}

void SharedMemoryGuards::NoteTouches(const BufferFootprint& footprint) {
  const uintptr_t key = footprint.buffer->address();
  Guarded* const guarded = Find(key);
  if (guarded == nullptr) return;
  for (const Use use : {Use::kRead, Use::kWritten, Use::kReleased}) {
    guarded->pages.Add(footprint[use], use);
  }
  touched_.insert(key);
  changed_.insert(key);
}

void SharedMemoryGuards::Charge(Guarded& guarded) {
  charged_.insert(guarded.buffer->address());
  if (++guarded.faults != guarded.allowance) return;
  guarded.allowance = std::max(guarded.allowance / 2, kLeastAllowance);
  Suspend(guarded);
}

void SharedMemoryGuards::Suspend(Guarded& guarded) {
  guarded.pages.set_suspended(true);
  charged_.insert(guarded.buffer->address());
  changed_.insert(guarded.buffer->address());
  order_.LoseSightOfHost();
}

void SharedMemoryGuards::Apply(const std::function<void()>& before_closing) {
  if (std::exchange(has_waited_, false)) {
    for (const uintptr_t key : std::exchange(touched_, {})) {
      Guarded& guarded = guards_.at(key);
      guarded.pages.Clear();
      for (const order::Touch& touch :
           order_.history().Unawaited(*guarded.buffer)) {
        guarded.pages.Add(touch.bytes(), touch.use);
      }
      if (guarded.pages.has_touches()) touched_.insert(key);
      changed_.insert(key);
    }
  }
  if (changed_.empty()) return;
  if (std::ranges::any_of(changed_, [&](uintptr_t key) {
        return guards_.at(key).pages.wants_faults();
      })) {
    before_closing();
  }
  for (const uintptr_t key : std::exchange(changed_, {})) {
    Guarded& guarded = guards_.at(key);
    if (guarded.pages.Apply()) continue;
    Suspend(guarded);
    guarded.pages.Apply();
  }
}

SharedMemoryGuards::Guarded* SharedMemoryGuards::Find(uintptr_t address) {
  const auto after = guards_.upper_bound(address);
  if (after == guards_.begin()) return nullptr;
  Guarded& guarded = std::prev(after)->second;
  return guarded.pages.Covers(address) ? &guarded : nullptr;
}

}  // namespace mgpu::sim::host
