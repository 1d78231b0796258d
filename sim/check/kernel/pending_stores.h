// Lets a worker wait until the stores that others have recorded are in memory.

#ifndef MGPU_SIM_CHECK_KERNEL_PENDING_STORES_H_
#define MGPU_SIM_CHECK_KERNEL_PENDING_STORES_H_

#include <atomic>
#include <cstdint>
#include <thread>
#include <vector>

namespace mgpu::sim::kernel {

// A store is recorded before it is made. So a worker that finds another's store
// in a history cannot yet tell from memory whether both store the same value.
class PendingStores {
 public:
  explicit PendingStores(uint32_t workers)
      : slots_(workers > 1 ? workers : 0) {}

  // These two come in turn: before a store is recorded, and after it is made.
  void Enter(uint32_t worker) { Step(worker); }
  void Leave(uint32_t worker) { Step(worker); }

  // Returns true once every other worker has left the store that it was in. Of
  // two that wait for each other, one gets false instead.
  bool AwaitOthers(uint32_t worker) {
    if (slots_.empty()) return true;
    slots_[worker].waiting = true;
    bool passed = true;
    for (uint32_t other = 0; passed && other < slots_.size(); ++other) {
      const Slot& slot = slots_[other];
      const uint64_t seen = slot.steps;
      while (passed && other != worker && seen % 2 == 1 && slot.steps == seen) {
        passed = other > worker || !slot.waiting;
        std::this_thread::yield();
      }
    }
    slots_[worker].waiting = false;
    return passed;
  }

 private:
  struct alignas(64) Slot {
    std::atomic<uint64_t> steps = 0;  // Odd within a store.
    std::atomic<bool> waiting = false;
  };

  void Step(uint32_t worker) {
    if (slots_.empty()) return;
    std::atomic<uint64_t>& steps = slots_[worker].steps;
    steps.store(steps.load(std::memory_order_relaxed) + 1,
                std::memory_order_release);
  }

  std::vector<Slot> slots_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_PENDING_STORES_H_
