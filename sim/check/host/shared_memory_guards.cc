#include "sim/check/host/shared_memory_guards.h"

#include <iterator>

namespace mgpu::sim::host {

void SharedMemoryGuards::Add(const Buffer& buffer) {
  guards_.emplace(buffer.address(), Guarded{&buffer, PageGuard(buffer)});
}

void SharedMemoryGuards::Remove(const Buffer& buffer) {
  const auto entry = guards_.extract(buffer.address());
  entry.mapped().pages.Close();
  ranges_ -= entry.mapped().pages.ranges();
  closed_.erase(buffer.number());
}

void SharedMemoryGuards::NoteTouches(const BufferFootprint& footprint,
                                     order::Epoch epoch) {
  const uintptr_t key = footprint.buffer->address();
  Guarded* const guarded = Find(key);
  if (guarded == nullptr) return;
  for (const Use use : {Use::kRead, Use::kWritten}) {
    guarded->pages.Add(footprint[use], use);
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
    Guarded* const guarded = Find(key);
    if (guarded == nullptr) continue;
    guarded->pages.Clear();
    for (const order::Touch& touch : history_.Unawaited(*guarded->buffer)) {
      guarded->pages.Add(touch.bytes(), touch.use);
      unawaited_.emplace(touch.access->epoch, key);
    }
    changed_.insert(key);
  }
  bool is_announced = false;
  for (const uintptr_t key : std::exchange(changed_, {})) {
    Guarded* const guarded = Find(key);
    if (guarded == nullptr) continue;
    PageGuard& pages = guarded->pages;
    if (pages.wants_faults() && !std::exchange(is_announced, true)) {
      before_closing();
    }
    ranges_ -= pages.ranges();
    pages.Apply();
    ranges_ += pages.ranges();
    if (pages.ranges() == 0) {
      closed_.erase(guarded->buffer->number());
    } else {
      closed_[guarded->buffer->number()] = guarded;
    }
    while (ranges_ > kMostRanges) Open(*closed_.begin()->second);
  }
}

bool SharedMemoryGuards::Open(uintptr_t address) {
  Guarded* const guarded = Find(address);
  if (guarded != nullptr) Open(*guarded);
  return guarded != nullptr;
}

void SharedMemoryGuards::OpenIfItStops(ByteRange addresses, bool is_write) {
  Guarded* const guarded = Find(addresses.begin);
  if (guarded != nullptr && guarded->pages.Stops(addresses, is_write)) {
    Open(*guarded);
  }
}

void SharedMemoryGuards::OpenAll() {
  if (ranges_ == 0) return;
  const std::lock_guard lock(opening_all_);
  while (!closed_.empty()) {
    Guarded& guarded = *closed_.begin()->second;
    stale_.insert(guarded.buffer->address());
    Open(guarded);
  }
}

// `ranges_` falls last, so that whoever finds it at 0 finds every page open.
void SharedMemoryGuards::Open(Guarded& guarded) {
  const size_t ranges = guarded.pages.ranges();
  guarded.pages.Open();
  closed_.erase(guarded.buffer->number());
  ranges_ -= ranges;
}

SharedMemoryGuards::Guarded* SharedMemoryGuards::Find(uintptr_t address) {
  const auto after = guards_.upper_bound(address);
  if (after == guards_.begin()) return nullptr;
  Guarded& guarded = std::prev(after)->second;
  return guarded.pages.Covers(address) ? &guarded : nullptr;
}

}  // namespace mgpu::sim::host
