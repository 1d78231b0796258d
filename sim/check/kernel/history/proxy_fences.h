// Tells whether a proxy fence lies between two accesses: after the generic one,
// and before the one through another proxy. Any thread may make the fence.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_PROXY_FENCES_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_PROXY_FENCES_H_

#include <cstdint>
#include <deque>
#include <mutex>

#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/kernel/synchronization/thread_clock.h"
#include "sim/check/kernel/synchronization/thread_order.h"
#include "sim/kernel/lanes.h"

namespace mgpu::sim::kernel {

// The fences of one sort that one cluster has made.
class ProxyFences {
 public:
  void Clear();
  // Returns what came before the fence.
  const ThreadClock& Add(ThreadOrder& order, const LaneMask& lanes);
  // Whether `generic` is before what `thread` does next, with no fence between.
  // What is not even ordered is a plain race.
  bool Lacking(const Conflict::Party& generic, const ThreadOrder& order,
               uint32_t thread) const;

 private:
  struct Fence {
    AccessRecord event = {};
    LaneMask lanes;
    ThreadClock after;
  };

  std::deque<Fence> fences_;  // The latest first.
  ThreadClock forgotten_;     // What came before those that were dropped.
};

// What came before any fence of one sort, in any cluster. Thread-safe.
class FencedAccesses {
 public:
  void Add(const ThreadClock& clock) {
    const std::lock_guard lock(mutex_);
    clock_.Join(clock);
  }
  bool Has(const Conflict::Party& access) {
    const std::lock_guard lock(mutex_);
    return clock_.Knows(access.event, access.thread);
  }

 private:
  std::mutex mutex_;
  ThreadClock clock_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HISTORY_PROXY_FENCES_H_
