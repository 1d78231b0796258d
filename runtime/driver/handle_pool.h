// Streams or events that the program has destroyed and the driver has not.

#ifndef MGPU_RUNTIME_DRIVER_HANDLE_POOL_H_
#define MGPU_RUNTIME_DRIVER_HANDLE_POOL_H_

#include <atomic>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "runtime/driver/spin_lock.h"

namespace mgpu::driver {

// Only the driver knows whether a handle is fit for reuse, since other code may
// have used it too. Asking takes time, so `Prepare` lets a caller that is about
// to wait anyway ask ahead of the next `Take`. The oldest handle goes first: it
// is the likeliest to be idle, and the newest stay recognizably stale for
// longer. Thread-safe; no lock is held while the driver is asked.
class HandlePool {
 public:
  // `capacity` is for all devices together. `renew` says whether a handle of a
  // device is now as good as new.
  HandlePool(size_t capacity, std::function<bool(void*, int)> renew)
      : capacity_(capacity), renew_(std::move(renew)) {}

  // Threads that race may each find the same room.
  bool HasRoom(size_t handles = 1) const {
    return size_.load(kRelaxed) + handles <= capacity_;
  }
  // Keeps `handle`, busy or not.
  void Put(int device, void* handle);
  // How often `Put` has been called.
  size_t puts() const { return puts_.load(kRelaxed); }
  // Keeps handles that nobody has used.
  template <typename Handle>
  void PutUnused(int device, std::span<Handle> handles) {
    if (handles.empty()) return;
    const std::lock_guard lock(lock_);
    std::deque<void*>& ready = QueuesOf(device).ready;
    ready.insert(ready.end(), handles.begin(), handles.end());
    Count(handles.size());
  }
  // Gives a handle that is as good as new, or null. Asks about one at most.
  void* Take(int device);

  // Asks about one handle, once after each `Put`.
  void Prepare() {
    if (!IsPrepared()) PrepareOne();
  }
  bool IsPrepared() const { return unprepared_device_.load(kRelaxed) == kNone; }

 private:
  static constexpr int kNone = -1;
  static constexpr auto kRelaxed = std::memory_order_relaxed;

  struct Queues {
    std::deque<void*> unchecked;
    std::deque<void*> ready;
  };

  Queues& QueuesOf(int device);
  void PrepareOne();
  // Takes the oldest unchecked handle out if it is fit, else moves it to the
  // back. It lets go of `lock`, and has it again only if it returns null.
  void* RenewOldest(int device, std::unique_lock<SpinLock>& lock);
  void Count(int change) {
    size_.store(size_.load(kRelaxed) + change, kRelaxed);
  }

  const size_t capacity_;
  const std::function<bool(void*, int)> renew_;
  // These change only under `lock_`, and spare a caller the lock.
  std::atomic<size_t> size_ = 0;
  std::atomic<size_t> puts_ = 0;
  std::atomic<int> unprepared_device_ = kNone;
  SpinLock lock_;
  std::vector<Queues> devices_;
};

}  // namespace mgpu::driver

#endif  // MGPU_RUNTIME_DRIVER_HANDLE_POOL_H_
