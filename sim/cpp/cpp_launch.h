// Runs the threads of a C++ kernel.

#ifndef MGPU_SIM_CPP_CPP_LAUNCH_H_
#define MGPU_SIM_CPP_CPP_LAUNCH_H_

#include <memory>

#include "mgpu/cpp_kernel.h"
#include "runtime/backend.h"
#include "runtime/result.h"
#include "sim/kernel/chip.h"
#include "sim/kernel/launch.h"

namespace mgpu::sim {

// As `Function::Prepare`. All that `kernel` points to outlives the launch.
Result<std::unique_ptr<Launch>> PrepareCppLaunch(const Chip& chip,
                                                 const CppKernelImage& kernel,
                                                 const LaunchConfig& config);

}  // namespace mgpu::sim

#endif  // MGPU_SIM_CPP_CPP_LAUNCH_H_
