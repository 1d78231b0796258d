// A lock for a few instructions' work.

#ifndef MGPU_RUNTIME_DRIVER_SPIN_LOCK_H_
#define MGPU_RUNTIME_DRIVER_SPIN_LOCK_H_

#include <atomic>
#include <chrono>
#include <thread>

namespace mgpu::driver {

// It takes one atomic exchange where `std::mutex` takes two and two calls, a
// tenth of what a driver needs to make an event.
class SpinLock {
 public:
  void lock() {
    while (held_.exchange(true, std::memory_order_acquire)) Wait();
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  // It sleeps in the end, since the holder may need this thread's core.
  [[gnu::cold]] void Wait() const {
    constexpr int kSpins = 1000;
    for (int tries = 0; held_.load(std::memory_order_relaxed); ++tries) {
      if (tries > kSpins)
        std::this_thread::sleep_for(std::chrono::microseconds(1));
    }
  }

  std::atomic<bool> held_ = false;
};

}  // namespace mgpu::driver

#endif  // MGPU_RUNTIME_DRIVER_SPIN_LOCK_H_
