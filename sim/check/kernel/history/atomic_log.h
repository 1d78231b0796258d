// A buffer's atomics, from the first that reads a value on, for as long as its
// other accesses keep to one side of them. Until then none of them can race.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_ATOMIC_LOG_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_ATOMIC_LOG_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>

#include "sim/check/kernel/history/access_log.h"
#include "sim/check/kernel/history/pattern.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/shadow/arena.h"
#include "sim/check/shadow/line.h"

namespace mgpu::sim::kernel {

// An atomic hides the writes that it has observed, so all workers share one
// log, which keeps their order. Thread-safe.
class AtomicLog {
 public:
  // Returns whether it has taken the access.
  bool Add(const AccessRecord& event, const Pattern& pattern, size_t capacity,
           Arena& arena);

  // Whether the log has given up these bytes for good.
  bool HasCeded(ByteRange bytes) const {
    return ceded_begin_.load(std::memory_order_acquire) <= bytes.begin &&
           bytes.end <= ceded_end_.load(std::memory_order_acquire);
  }
  // Gives them up. If it has accesses there, it calls `move(log)` and gives up
  // the whole buffer.
  void Cede(ByteRange bytes, const std::function<void(const AccessLog&)>& move);

 private:
  ByteRange ceded() const { return {ceded_begin_, ceded_end_}; }

  // It only grows, and under `mutex_`.
  std::atomic<uint64_t> ceded_begin_ = UINT64_MAX;
  std::atomic<uint64_t> ceded_end_ = 0;

  alignas(64) std::mutex mutex_;
  ByteRange hull_;
  uint8_t size_ = 0;  // The `Manner::size` of them all.
  std::atomic<size_t> bytes_ = 0;
  AccessLog log_{bytes_};
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HISTORY_ATOMIC_LOG_H_
