#include "sim/check/host/shared_memory_guards.h"

#include <iterator>

#include "runtime/report/output.h"

namespace mgpu::sim::host {

void SharedMemoryGuards::Add(const Buffer& buffer) {
  guards_.emplace(buffer.address(), buffer);
}

void SharedMemoryGuards::Remove(const Buffer& buffer) {
  const auto entry = guards_.extract(buffer.address());
  entry.mapped().Close();
  ranges_ -= entry.mapped().ranges();
  closed_.erase(buffer.number());
}

void SharedMemoryGuards::NoteTouches(const BufferFootprint& footprint,
                                     order::Epoch epoch) {
  const uintptr_t key = footprint.buffer->address();
  PageGuard* const guard = Find(key);
  if (guard == nullptr) return;
  for (const Use use : {Use::kRead, Use::kWritten}) {
    guard->Add(footprint[use], use);
  }
  unawaited_.emplace(epoch, key);
  changed_.insert(key);
}

void SharedMemoryGuards::NoteAwaited(order::Epoch last) {
  auto next = unawaited_.lower_bound({{last.chain, 0}, 0});
  for (; next != unawaited_.end() && next->first <= last;
       next = unawaited_.erase(next)) {
    stale_.insert(next->second);
  }
}

void SharedMemoryGuards::Apply(const std::function<void()>& before_closing) {
  for (const uintptr_t key : std::exchange(stale_, {})) {
    PageGuard* const guard = Find(key);
    if (guard == nullptr) continue;
    guard->Clear();
    for (const order::Touch& touch : history_.Unawaited(guard->buffer())) {
      guard->Add(touch.bytes(), touch.use);
      unawaited_.emplace(touch.access->epoch, key);
    }
    changed_.insert(key);
  }
  bool is_announced = false;
  for (const uintptr_t key : std::exchange(changed_, {})) {
    PageGuard* const guard = Find(key);
    if (guard == nullptr) continue;
    if (guard->wants_faults() && !std::exchange(is_announced, true)) {
      before_closing();
    }
    ranges_ -= guard->ranges();
    guard->Apply();
    ranges_ += guard->ranges();
    if (guard->ranges() == 0) {
      closed_.erase(guard->buffer().number());
    } else {
      closed_[guard->buffer().number()] = guard;
    }
    while (ranges_ > kMostRanges) {
      NoteUnchecked(
          "uninstrumented accesses to the oldest host-shared buffers, because "
          "more than 4,096 ranges of pages need protection");
      Open(*closed_.begin()->second);
    }
  }
}

bool SharedMemoryGuards::Open(uintptr_t address) {
  PageGuard* const guard = Find(address);
  if (guard != nullptr) Open(*guard);
  return guard != nullptr;
}

void SharedMemoryGuards::OpenIfItStops(ByteRange addresses, bool is_write) {
  PageGuard* const guard = Find(addresses.begin);
  if (guard != nullptr && guard->Stops(addresses, is_write)) {
    Open(*guard);
  }
}

void SharedMemoryGuards::OpenAll() {
  if (ranges_ == 0) return;
  const std::lock_guard lock(opening_all_);
  while (!closed_.empty()) {
    PageGuard& guard = *closed_.begin()->second;
    stale_.insert(guard.buffer().address());
    Open(guard);
  }
}

// `ranges_` falls last, so that whoever finds it at 0 finds every page open.
void SharedMemoryGuards::Open(PageGuard& guard) {
  const size_t ranges = guard.ranges();
  guard.Open();
  closed_.erase(guard.buffer().number());
  ranges_ -= ranges;
}

PageGuard* SharedMemoryGuards::Find(uintptr_t address) {
  const auto after = guards_.upper_bound(address);
  if (after == guards_.begin()) return nullptr;
  PageGuard& guard = std::prev(after)->second;
  return guard.Covers(address) ? &guard : nullptr;
}

}  // namespace mgpu::sim::host
