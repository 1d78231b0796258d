// The front end for C++ functions as kernels (mgpu/cpp_kernel.h).

#ifndef MGPU_SIM_CPP_FRONT_END_H_
#define MGPU_SIM_CPP_FRONT_END_H_

#include <memory>

#include "sim/kernel/chip.h"
#include "sim/kernel/module.h"

namespace mgpu::sim {

// Loading a `CppKernelImage` takes its closure. Launches have the limits of
// `chip`.
std::unique_ptr<FrontEnd> MakeCppFrontEnd(const Chip& chip);

}  // namespace mgpu::sim

#endif  // MGPU_SIM_CPP_FRONT_END_H_
