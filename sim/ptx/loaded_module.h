// One load of a program: its variables on a device, and its kernels.

#ifndef MGPU_SIM_PTX_LOADED_MODULE_H_
#define MGPU_SIM_PTX_LOADED_MODULE_H_

#include <memory>

#include "runtime/result.h"
#include "sim/kernel/module.h"
#include "sim/machine/machine.h"
#include "sim/memory/memory.h"
#include "sim/ptx/program.h"

namespace mgpu::sim::ptx {

// Makes a kModuleData buffer for each global variable, and gives every byte its
// initial value. The buffers last until the module, its functions and their
// launches are gone; `machine` and `memory` outlive those. Fails with
// kOutOfMemory, or with kInvalidArgument if constant memory is too large.
Result<std::unique_ptr<sim::Module>> LoadProgram(
    std::shared_ptr<const Program> program, Machine& machine, Memory& memory,
    int device);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_LOADED_MODULE_H_
