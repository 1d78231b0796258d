// Refuses the launches that no kernel could make on a chip.

#ifndef MGPU_SIM_KERNEL_LAUNCH_LIMITS_H_
#define MGPU_SIM_KERNEL_LAUNCH_LIMITS_H_

#include <cstdint>
#include <string>

#include "runtime/backend.h"
#include "runtime/result.h"
#include "sim/kernel/chip.h"
#include "sim/kernel/lanes.h"

namespace mgpu::sim {

// Checks the sizes of the grid, the block, the cluster and the dynamic shared
// memory. Fails with kInvalidArgument.
Status CheckLaunchLimits(const Chip& chip, const LaunchConfig& config);

// The advice for a refusal that another chip might not make.
std::string AdviceOnChip(const Chip& chip);

// Such as "4 x 2 x 1".
std::string DescribeSize(const Dim3& size);

// For a size that has passed the check.
inline Index3 ToIndex3(const Dim3& size) {
  return {static_cast<uint32_t>(size.x), static_cast<uint32_t>(size.y),
          static_cast<uint32_t>(size.z)};
}

}  // namespace mgpu::sim

#endif  // MGPU_SIM_KERNEL_LAUNCH_LIMITS_H_
