// A spin lock for pages of shadow memory.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_PAGE_LOCK_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_PAGE_LOCK_H_

#include <atomic>
#include <thread>

namespace mgpu::sim::kernel {

// Holds the lock of one page at a time.
class PageLock {
 public:
  PageLock() = default;
  PageLock(const PageLock&) = delete;
  PageLock& operator=(const PageLock&) = delete;
  ~PageLock() { Release(); }

  void MoveTo(std::atomic<bool>& locked) {
    Release();
    while (locked.exchange(true, std::memory_order_acquire)) {
      for (int spins = 0; locked.load(std::memory_order_relaxed); ++spins) {
        if (spins > kSpinsBeforeYield) std::this_thread::yield();
      }
    }
    held_ = &locked;
  }

 private:
  static constexpr int kSpinsBeforeYield = 1000;

  void Release() {
    if (held_ != nullptr) held_->store(false, std::memory_order_release);
  }

  std::atomic<bool>* held_ = nullptr;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HISTORY_PAGE_LOCK_H_
