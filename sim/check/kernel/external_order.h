// Happens-before edges that pass through the host or another kernel.

#ifndef MGPU_SIM_CHECK_KERNEL_EXTERNAL_ORDER_H_
#define MGPU_SIM_CHECK_KERNEL_EXTERNAL_ORDER_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "sim/check/kernel/history/pattern_builder.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/kernel/synchronization/thread_clock.h"
#include "sim/kernel/observer.h"
#include "sim/memory/buffer.h"

namespace mgpu::sim::kernel {

// The host or another launch may read one block's flag and then write the flag
// that a second block waits for. Which flags they read is not known here. So if
// they may have written a flag, reading it acquires all that this launch has
// released. That can hide a race, but never invents one. A thread's clock holds
// just one bit for it, since a copy would make every later release slow.
//
// The host's writes are not observed. They show as differences from a mirror of
// the buffer, which is copied just before the host can first see a release, and
// from then on gets the launch's own writes. Thread-safe.
class ExternalOrder {
 public:
  // Comes before the write to a buffer that releases `clock`.
  void Release(const ThreadClock& clock) {
    const std::lock_guard lock(mutex_);
    released_.Add(clock);
    if (!clock.empty() && !has_releases_) has_releases_ = true;
  }

  // Other operations have run since the launch began, or may from now on.
  void NoteOverlap() { overlaps_ = true; }

  // For accesses to host-visible buffers. The first comes after `Release`, and
  // says whether the second must see atomics in the order of their effects.
  bool BeforeAtomic(const Buffer& buffer, bool writes);
  void AfterAccess(const Access& access, const PatternBuilder& patterns);

  // Whether an atomic read of `buffer` may acquire from outside the launch.
  bool Reaches(const Buffer& buffer);

  // Whether the part that thread `actor` had in `event` has been released.
  bool Holds(const AccessRecord& event, uint32_t actor) {
    const std::lock_guard lock(mutex_);
    return released_.Knows(event, actor);
  }

 private:
  struct Mirror {
    std::shared_ptr<const Buffer> buffer;
    // Empty if it cannot be ruled out that the host has written the buffer.
    std::vector<std::byte> bytes;
  };

  void MakeMirrors();

  std::atomic<bool> overlaps_ = false;
  std::atomic<bool> has_releases_ = false;
  std::mutex mutex_;
  ClockSum released_;
  bool host_may_know_ = false;          // Of a release.
  std::map<uint64_t, Mirror> mirrors_;  // By the buffer's number.
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_EXTERNAL_ORDER_H_
