// Atomics of 8 or 16 bits that a compiler has made into atomics on a word.
//
// LLVM rounds the address down to a multiple of four, and then uses `and`,
// `or`, `xor`, or a load and a loop of `cas`, so as to leave the other bytes as
// they are. Those may be unwritten, another thread's, or past the end of the
// buffer.

#ifndef MGPU_SIM_PTX_ISA_SIMT_WIDENED_ATOMIC_H_
#define MGPU_SIM_PTX_ISA_SIMT_WIDENED_ATOMIC_H_

#include "sim/machine/passes/ir.h"
#include "sim/ptx/lower/kernel_builder.h"

namespace mgpu::sim::ptx {

// Has such instructions checked and observed as accesses of the byte, half or
// word that has the address before rounding and all that the operands can
// change. They still read the word, as far as it exists.
// Comes after copies are removed.
void NarrowWidenedAtomics(KernelBuilder& kernel, FunctionIr& function);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_SIMT_WIDENED_ATOMIC_H_
