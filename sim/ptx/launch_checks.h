// Refuses the launches that a driver would.

#ifndef MGPU_SIM_PTX_LAUNCH_CHECKS_H_
#define MGPU_SIM_PTX_LAUNCH_CHECKS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "runtime/backend.h"
#include "runtime/result.h"
#include "sim/machine/code.h"
#include "sim/machine/launch_context.h"
#include "sim/ptx/parse/module.h"

namespace mgpu::sim::exec {

// Checks `config`, and returns a context that has the code and the sizes.
Result<LaunchContext> ShapeLaunch(const ptx::Function& kernel, const Code& code,
                                  const LaunchConfig& config);

// Returns the arguments, laid out as the kernel's parameters are.
Result<std::vector<std::byte>> CopyArguments(const ptx::Module& module,
                                             const ptx::Function& kernel,
                                             const LaunchConfig& config);

// How many of the launch's clusters a GPU holds at once, at most.
uint64_t ResidentClusters(const LaunchContext& launch);

}  // namespace mgpu::sim::exec

#endif  // MGPU_SIM_PTX_LAUNCH_CHECKS_H_
