// Answers many questions of order about one block's threads, while none of them
// synchronizes.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_HORIZON_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_HORIZON_H_

#include <array>
#include <cstdint>

#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/kernel/synchronization/thread_order.h"
#include "sim/kernel/lanes.h"

namespace mgpu::sim::kernel {

class Horizon {
 public:
  explicit Horizon(const ThreadOrder& order) : order_(order) {}

  // Whether all that the block's threads from `first` to `last` did at `time`
  // is before what `thread` does next.
  bool Before(Time time, uint32_t first, uint32_t last, uint32_t thread) {
    const WaveWidth width = order_.width();
    bool known = viewers_.Has(thread);
    for (uint32_t wave = width.WaveOf(first);
         known && wave <= width.WaveOf(last); ++wave) {
      known = time < times_[wave];
    }
    return known || LookUp(time, first, last, thread);
  }

 private:
  bool LookUp(Time time, uint32_t first, uint32_t last, uint32_t thread);

  const ThreadOrder& order_;
  // The `ThreadOrder::ClockTimeOf` these waves for these threads, and else 0.
  LaneMask viewers_;
  uint64_t waves_ = 0;
  std::array<Time, kMaxWaves + 1> times_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HISTORY_HORIZON_H_
