// The chapter "Memory Consistency Model" of the PTX manual, one function for
// each definition. It shares no code with the checker, and is fit for short
// traces.
//
// It leaves out proxies, accesses that overlap in part, and Fence-SC order.
// That order is settled at run time, so it may fall the other way in the next
// run.

#ifndef MGPU_SIM_CHECK_KERNEL_TESTING_PTX_MODEL_H_
#define MGPU_SIM_CHECK_KERNEL_TESTING_PTX_MODEL_H_

#include <cstdint>
#include <vector>

#include "sim/kernel/observer.h"

namespace mgpu::sim::kernel {

// One operation of one thread.
struct Step {
  enum class Kind : uint8_t {
    kLoad,
    kStore,
    kUpdate,
    kReduce,  // An update that is no read operation, and so acquires nothing.
    kFence,
    kBlockBarrier,  // Of all the threads of its block.
    // An mbarrier is a location that arrivals update and waits read.
    kArrive,
    kWait,
  };
  static constexpr uint32_t kBlockThreads = 2;
  static constexpr uint32_t kClusterBlocks = 2;

  uint32_t block() const { return thread / kBlockThreads; }
  uint32_t cluster() const { return block() / kClusterBlocks; }
  bool on_mbarrier() const { return kind >= Kind::kArrive; }
  bool reads() const {
    return kind == Kind::kLoad || kind == Kind::kUpdate || kind == Kind::kWait;
  }
  bool writes() const {
    return kind == Kind::kStore || kind == Kind::kUpdate ||
           kind == Kind::kReduce || kind == Kind::kArrive;
  }

  Kind kind = Kind::kLoad;
  uint32_t thread = 0;    // Numbered through the whole grid.
  uint32_t location = 0;  // A word, or the block that owns the mbarrier.
  bool strong = false;
  Ordering ordering = {.acquire = false, .release = false};
};

// One execution: each read gets the latest write before it.
using Trace = std::vector<Step>;

bool HasDataRace(const Trace& trace);

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_TESTING_PTX_MODEL_H_
