// Order that leaves a launch through one flag and comes back through another.

#ifndef MGPU_SIM_CHECK_KERNEL_RELAY_H_
#define MGPU_SIM_CHECK_KERNEL_RELAY_H_

#include <atomic>
#include <cstdint>
#include <mutex>

#include "sim/check/kernel/clock.h"
#include "sim/check/kernel/event.h"
#include "sim/memory/buffer.h"

namespace mgpu::sim::kernel {

// The host or another launch may read one block's flag and then write the flag
// that a second block waits for. Which flags they read is not known here, so
// what follows a flag that they can have written follows all that the launch
// has released. Threads' clocks hold just one bit for that, since copies of it
// would make every later release slow. Thread-safe.
class Relay {
 public:
  // Comes before the write to a buffer that releases `clock`.
  void Release(const Clock& clock) {
    const std::lock_guard lock(mutex_);
    released_.Join(clock);
    has_releases_ = !released_.empty();
  }

  // Other operations have run since the launch began, or may from now on.
  void NoteOverlap() { overlaps_ = true; }

  // Whether order can come from others with an atomic read of `buffer`.
  bool Reaches(const Buffer& buffer) const {
    return has_releases_ && (overlaps_ || buffer.host_visible());
  }

  // Whether the part that thread `actor` had in `event` has been released.
  bool Holds(const Event& event, uint32_t actor) {
    const std::lock_guard lock(mutex_);
    return released_.Knows(event, actor);
  }

 private:
  std::atomic<bool> overlaps_ = false;
  std::atomic<bool> has_releases_ = false;
  std::mutex mutex_;
  Clock released_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_RELAY_H_
