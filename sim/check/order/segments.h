// Cuts a kernel's accesses into segments: before, between and after its uses of
// flags. Each segment has a vector clock of its own.

#ifndef MGPU_SIM_CHECK_ORDER_SEGMENTS_H_
#define MGPU_SIM_CHECK_ORDER_SEGMENTS_H_

#include "sim/check/shadow/footprint.h"

namespace mgpu::sim::order {

// Each moves plain accesses out of `footprint` and returns them. Bytes that
// another instruction may have touched in the same way stay.

// Those that came before the kernel read any flag, if it read one.
Footprint TakeBeforeFlagReads(Footprint& footprint);
// Those that came after it released its last flag, if it released one.
Footprint TakeAfterReleases(Footprint& footprint);

}  // namespace mgpu::sim::order

#endif  // MGPU_SIM_CHECK_ORDER_SEGMENTS_H_
