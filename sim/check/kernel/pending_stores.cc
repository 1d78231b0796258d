#include "sim/check/kernel/pending_stores.h"

#include <thread>

namespace mgpu::sim::kernel {

bool PendingStores::AwaitOthers(uint32_t worker) {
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

}  // namespace mgpu::sim::kernel
