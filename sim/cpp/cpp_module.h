// The module of a C++ kernel (mgpu/cpp_kernel.h).

#ifndef MGPU_SIM_CPP_CPP_MODULE_H_
#define MGPU_SIM_CPP_CPP_MODULE_H_

#include <memory>

#include "sim/kernel/module.h"

namespace mgpu::sim {

// Whether `image`, which may be any pointer, is a `CppKernelImage`.
bool IsCppKernel(const void* image);

// Takes the image's closure.
std::unique_ptr<Module> LoadCppKernel(const void* image);

}  // namespace mgpu::sim

#endif  // MGPU_SIM_CPP_CPP_MODULE_H_
