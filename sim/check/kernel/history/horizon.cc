#include "sim/check/kernel/history/horizon.h"

#include <algorithm>

namespace mgpu::sim::kernel {

bool Horizon::LookUp(Time time, uint32_t first, uint32_t last,
                     uint32_t thread) {
  const AccessRecord event(order_.block(), time, 0, Mode::kRead, false);
  if (!viewers_.Has(thread)) {
    viewers_ = order_.SharingClock(thread);
    times_ = {};
    waves_ = 0;
  }
  const WaveWidth width = order_.width();
  for (uint32_t wave = width.WaveOf(first); wave <= width.WaveOf(last);
       ++wave) {
    if ((waves_ >> wave & 1) == 0) {
      waves_ |= uint64_t{1} << wave;
      times_[wave] = order_.ClockTimeOf(wave, thread);
    }
    if (time < times_[wave]) continue;
    const uint32_t end = std::min(last + 1, width.FirstLane(wave + 1));
    for (uint32_t actor = std::max(first, width.FirstLane(wave)); actor < end;
         ++actor) {
      if (!order_.Before(event, actor, thread)) return false;
    }
  }
  return true;
}

}  // namespace mgpu::sim::kernel
