// Which bytes of a function's registers can have an effect.

#ifndef MGPU_SIM_PTX_LOWER_USED_BYTES_H_
#define MGPU_SIM_PTX_LOWER_USED_BYTES_H_

#include <cstdint>
#include <vector>

#include "sim/ptx/parse/module.h"

namespace mgpu::sim::ptx {

// For each register, bit i is clear only if the function computes the same
// whatever byte i of that register holds.
std::vector<uint8_t> FindUsedBytes(const Module& module,
                                   const Function& function);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_LOWER_USED_BYTES_H_
