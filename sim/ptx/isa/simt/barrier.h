// What the compiler must know of barriers.

#ifndef MGPU_SIM_PTX_ISA_SIMT_BARRIER_H_
#define MGPU_SIM_PTX_ISA_SIMT_BARRIER_H_

#include "sim/machine/passes/ir.h"

namespace mgpu::sim::ptx {

// Whether it is `__syncthreads()`: barrier 0, for all the live threads.
bool IsBlockBarrier(const Node& node);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_SIMT_BARRIER_H_
