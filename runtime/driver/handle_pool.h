// Streams or events that the program has destroyed and the driver has not.

#ifndef MGPU_RUNTIME_DRIVER_HANDLE_POOL_H_
#define MGPU_RUNTIME_DRIVER_HANDLE_POOL_H_

#include <cstddef>
#include <deque>
#include <mutex>
#include <vector>

namespace mgpu::driver {

// A queue for each device. The oldest handle goes first: it is the likeliest to
// be idle, and the newest stay recognizably stale for longer. Thread-safe.
template <typename Handle>
class HandlePool {
 public:
  explicit HandlePool(size_t capacity) : capacity_(capacity) {}

  // Keeps `handle`, busy or not. False if the device's queue is full.
  bool Put(size_t device, Handle handle) {
    const std::lock_guard lock(mutex_);
    if (device >= queues_.size()) queues_.resize(device + 1);
    if (queues_[device].size() >= capacity_) return false;
    queues_[device].push_back(handle);
    return true;
  }

  // Gives the oldest handle if `is_idle` says so, else null. Asking costs a
  // driver call, so a busy handle goes to the back and no other is tried.
  template <typename IsIdle>
  Handle Take(size_t device, IsIdle is_idle) {
    std::unique_lock lock(mutex_);
    if (device >= queues_.size() || queues_[device].empty()) return nullptr;
    const Handle handle = queues_[device].front();
    queues_[device].pop_front();
    lock.unlock();
    if (is_idle(handle)) return handle;
    lock.lock();
    queues_[device].push_back(handle);
    return nullptr;
  }

 private:
  const size_t capacity_;
  std::mutex mutex_;
  std::vector<std::deque<Handle>> queues_;
};

}  // namespace mgpu::driver

#endif  // MGPU_RUNTIME_DRIVER_HANDLE_POOL_H_
