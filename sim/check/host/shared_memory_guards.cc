#include "sim/check/host/shared_memory_guards.h"

#include <iterator>
#include <utility>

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

void SharedMemoryGuards::NoteTouches(const BufferFootprint& footprint) {
  const uintptr_t key = footprint.buffer->address();
  PageGuard* const guard = Find(key);
  if (guard == nullptr) return;
  for (const Use use : {Use::kRead, Use::kWritten}) {
    guard->Add(footprint[use], use);
  }
  changed_.insert(key);
}

void SharedMemoryGuards::NoteAwaited(order::Epoch last) {
  if (guards_.empty()) return;
  const uint64_t step = std::exchange(awaited_steps_[last.chain], last.step);
  history_.ForEachAfter(step, last, [&](const order::Touch& touch) {
    const Buffer* const buffer = touch.access->buffer();
    if (buffer != nullptr && buffer->kind() == BufferKind::kHostShared) {
      newly_awaited_[buffer->address()].push_back(touch);
    }
  });
}

// Gives up those of `bytes` that no unawaited work has used.
void SharedMemoryGuards::Release(PageGuard& guard, ByteSet bytes) const {
  const auto drop_unawaited = [&](Use use) {
    while (const auto touch =
               history_.AnyUnawaited(guard.buffer(), use, bytes)) {
      bytes.Remove(touch->bytes());
    }
  };
  drop_unawaited(Use::kWritten);
  guard.RemoveWritten(bytes);
  drop_unawaited(Use::kRead);
  guard.RemoveUsed(bytes);
}

void SharedMemoryGuards::Apply(const std::function<void()>& before_closing) {
  for (const auto& [key, touches] : std::exchange(newly_awaited_, {})) {
    PageGuard* const guard = Find(key);
    if (guard == nullptr) continue;
    // Works through the touches that went or those that stay, whichever are
    // fewer.
    if (guard->was_opened() ||
        history_.CountTouchesOf(&guard->buffer()) <= touches.size()) {
      stale_.insert(key);
      continue;
    }
    for (const order::Touch& touch : touches) Release(*guard, touch.bytes());
    changed_.insert(key);
  }
  for (const uintptr_t key : std::exchange(stale_, {})) {
    PageGuard* const guard = Find(key);
    if (guard == nullptr) continue;
    guard->Clear();
    for (const order::Touch& touch : history_.Unawaited(guard->buffer())) {
      guard->Add(touch.bytes(), touch.use);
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
