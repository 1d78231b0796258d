// Turns a kernel's PTX into the code that blocks run.

#ifndef MGPU_SIM_PTX_LOWER_COMPILE_H_
#define MGPU_SIM_PTX_LOWER_COMPILE_H_

#include <cstdint>
#include <memory>
#include <span>

#include "runtime/result.h"
#include "sim/machine/code.h"
#include "sim/ptx/lower/family.h"
#include "sim/ptx/parse/module.h"

namespace mgpu::sim::ptx {

// Decodes function `kernel` and every function that it can reach. `constants`
// is the module's `LayOutConstants`. Fails with kUnsupported or
// kInvalidArgument, and names the first instruction that it must refuse.
// Thread-safe.
Result<std::unique_ptr<Code>> CompileKernel(const Module& module,
                                            uint32_t kernel, const Chip& chip,
                                            const VectorOps& vectors,
                                            std::span<const Family> families,
                                            std::span<const Region> constants);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_LOWER_COMPILE_H_
