// Streams or events that the program has destroyed and the driver has not.

#ifndef MGPU_RUNTIME_DRIVER_HANDLE_POOL_H_
#define MGPU_RUNTIME_DRIVER_HANDLE_POOL_H_

#include <atomic>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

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

  // Threads that race may each put one handle more.
  bool HasRoom() const { return size_.load(kRelaxed) < capacity_; }
  // Keeps `handle`, busy or not.
  void Put(int device, void* handle);
  // Gives a handle that is as good as new, or null. Asks about one at most.
  void* Take(int device);

  // Asks about one handle, once after each `Put`.
  void Prepare() {
    if (unprepared_device_.load(kRelaxed) != kNone) [[unlikely]] {
      PrepareOne();
    }
  }

 private:
  static constexpr int kNone = -1;
  static constexpr auto kRelaxed = std::memory_order_relaxed;

  struct Queues {
    std::deque<void*> unchecked;
    std::deque<void*> ready;
  };

  void PrepareOne();
  // Takes the oldest unchecked handle out if it is fit, else moves it to the
  // back. It lets go of `lock`, and has it again only if it returns null.
  void* RenewOldest(int device, std::unique_lock<std::mutex>& lock);
  void Count(int change) {
    size_.store(size_.load(kRelaxed) + change, kRelaxed);
  }

  const size_t capacity_;
  const std::function<bool(void*, int)> renew_;
  // Both change only under `mutex_`, and spare a caller the lock.
  std::atomic<size_t> size_ = 0;
  std::atomic<int> unprepared_device_ = kNone;
  std::mutex mutex_;
  std::vector<Queues> devices_;
};

}  // namespace mgpu::driver

#endif  // MGPU_RUNTIME_DRIVER_HANDLE_POOL_H_
