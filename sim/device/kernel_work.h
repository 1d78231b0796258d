// A launch as a stream's work.

#ifndef MGPU_SIM_DEVICE_KERNEL_WORK_H_
#define MGPU_SIM_DEVICE_KERNEL_WORK_H_

#include <memory>

#include "runtime/backend.h"
#include "runtime/finding.h"
#include "runtime/result.h"
#include "sim/kernel/module.h"
#include "sim/memory/memory.h"
#include "sim/stream/work.h"

namespace mgpu::sim {

// Fails as `function.Prepare` does. A fault while the kernel runs goes to
// `findings`, and ends the work.
Result<std::unique_ptr<Work>> PlanLaunch(const Function& function,
                                         const LaunchConfig& config,
                                         Memory& memory, FindingSink& findings);

}  // namespace mgpu::sim

#endif  // MGPU_SIM_DEVICE_KERNEL_WORK_H_
