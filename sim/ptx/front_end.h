// The front end for PTX, as text or in a fatbin.

#ifndef MGPU_SIM_PTX_FRONT_END_H_
#define MGPU_SIM_PTX_FRONT_END_H_

#include <memory>

#include "sim/kernel/module.h"
#include "sim/machine/machine.h"
#include "sim/memory/memory.h"
#include "sim/ptx/chip_choice.h"

namespace mgpu::sim::ptx {

// PTX has no magic number, so this recognizes every image, and refuses other
// formats by name when it loads them. `machine` and `memory` outlive it.
std::unique_ptr<FrontEnd> MakePtxFrontEnd(const ChipChoice& chips,
                                          Machine& machine, Memory& memory);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_FRONT_END_H_
