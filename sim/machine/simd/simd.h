// Chooses vector instructions at run time.
//
// The `.inc` files here are compiled once for each set of instructions.

#ifndef MGPU_SIM_MACHINE_SIMD_SIMD_H_
#define MGPU_SIM_MACHINE_SIMD_SIMD_H_

#include "runtime/options.h"
#include "runtime/result.h"
#include "sim/machine/vector_ops.h"

namespace mgpu::sim {

// kAuto gives the widest that this processor has. Fails with kUnsupported for a
// set that it lacks. The result lives for ever. Thread-safe.
Result<const VectorOps*> FindVectorOps(Simd choice);

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_SIMD_SIMD_H_
