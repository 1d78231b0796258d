// What a kernel's directives, such as `.reqntid`, demand of its launches.

#ifndef MGPU_SIM_PTX_LAUNCH_BOUNDS_H_
#define MGPU_SIM_PTX_LAUNCH_BOUNDS_H_

#include "runtime/backend.h"
#include "runtime/result.h"
#include "sim/kernel/chip.h"
#include "sim/ptx/parse/module.h"

namespace mgpu::sim::ptx {

// Refuses the launches that a driver would. Returns `config` with the cluster
// size that the kernel requires, if it has none.
Result<LaunchConfig> ApplyLaunchBounds(const Chip& chip, const Function& kernel,
                                       LaunchConfig config);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_LAUNCH_BOUNDS_H_
