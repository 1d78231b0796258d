// Loads that a compiler has made wider than the program's.
//
// LLVM 22 merges the loads of three floats into one of four. The fourth may be
// unwritten, another thread's, or past the end of the buffer. On a GPU that is
// harmless, so such bytes are not loaded here.

#ifndef MGPU_SIM_PTX_ISA_SIMT_PADDED_LOAD_H_
#define MGPU_SIM_PTX_ISA_SIMT_PADDED_LOAD_H_

#include <cstdint>
#include <span>

#include "sim/machine/address.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/lower/function_builder.h"
#include "sim/ptx/parse/module.h"

namespace mgpu::sim::ptx {

// Emits a plain load of `elements`, which `targets` names, at `base + bias`. If
// the function uses only some of the bytes, it loads those and the first.
void EmitUsedLoad(FunctionBuilder& builder, AddressSpace space, Value base,
                  uint64_t bias, const Operand& targets,
                  std::span<const Value> elements);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_SIMT_PADDED_LOAD_H_
