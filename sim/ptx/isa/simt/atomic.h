// What the handlers of atomics share.

#ifndef MGPU_SIM_PTX_ISA_SIMT_ATOMIC_H_
#define MGPU_SIM_PTX_ISA_SIMT_ATOMIC_H_

#include <cstdint>
#include <vector>

#include "sim/kernel/observer.h"
#include "sim/machine/op.h"

namespace mgpu::sim::ptx {

// Faults the block for an atomic whose address is in a thread's own memory.
void FailInLocalMemory(Block& block, const Op& op, uint32_t lane);

// Empties `steps`, and points `access` to it if the observer needs them.
void AskForSteps(Block& block, Access& access, std::vector<AtomicStep>& steps);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_SIMT_ATOMIC_H_
