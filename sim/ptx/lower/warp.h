// PTX's waves. Its instructions have their width built in.

#ifndef MGPU_SIM_PTX_LOWER_WARP_H_
#define MGPU_SIM_PTX_LOWER_WARP_H_

#include <cstdint>

#include "sim/kernel/lanes.h"

namespace mgpu::sim::ptx {

inline constexpr uint32_t kWarpLanes = 32;
inline constexpr uint32_t kMaxWarps = kMaxLanes / kWarpLanes;
inline constexpr uint32_t kWholeWarp = 0xFFFF'FFFF;
inline constexpr WaveWidth kWarps(kWarpLanes);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_LOWER_WARP_H_
