// wgmma owns its sums and its A registers until the wait for its group, and
// needs a wgmma.fence after other instructions have used them.

#ifndef MGPU_SIM_PTX_ISA_MATRIX_REGISTER_WATCH_H_
#define MGPU_SIM_PTX_ISA_MATRIX_REGISTER_WATCH_H_

#include <functional>

#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/parse/module.h"

namespace mgpu::sim::ptx {

// A `Family::watch`, which tells observers of each `RegisterHazard`. It leaves
// alone a function that has no wgmma instruction.
std::function<void(Decoder&)> WatchWgmmaRegisters(const Function& function);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_MATRIX_REGISTER_WATCH_H_
