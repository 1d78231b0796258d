// The simulator's one lock.

#ifndef MGPU_SIM_STREAM_FAIR_LOCK_H_
#define MGPU_SIM_STREAM_FAIR_LOCK_H_

#include <atomic>
#include <cstdint>
#include <mutex>
#include <thread>

namespace mgpu::sim {

// A mutex that knows its holder, and that a long holder can hand on. With a
// plain one, a thread that unlocks and locks again usually wins.
class FairLock {
 public:
  void Acquire() {
    if (!mutex_.try_lock()) {
      ++contenders_;
      mutex_.lock();
      --contenders_;
      ++handoffs_;
    }
    holder_.store(std::this_thread::get_id(), std::memory_order_relaxed);
  }

  void Release() {
    holder_.store({}, std::memory_order_relaxed);
    mutex_.unlock();
  }

  bool HeldByThisThread() const {
    return holder_.load(std::memory_order_relaxed) ==
           std::this_thread::get_id();
  }

  bool Contended() const { return contenders_ != 0; }

  // For the holder of a contended lock: lets one contender have it first.
  void Yield() {
    const uint64_t handoffs = handoffs_;
    Release();
    while (handoffs_ == handoffs) std::this_thread::yield();
    Acquire();
  }

 private:
  std::mutex mutex_;
  std::atomic<std::thread::id> holder_;
  std::atomic<int> contenders_ = 0;
  std::atomic<uint64_t> handoffs_ = 0;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_STREAM_FAIR_LOCK_H_
