// How functions call each other.
//
// Every function has registers of its own. Arguments, results and the return
// address pass through transfer registers, so a call is some copies and a jump,
// and values that are uniform or affine stay so.

#ifndef MGPU_SIM_PTX_ISA_SIMT_CALL_H_
#define MGPU_SIM_PTX_ISA_SIMT_CALL_H_

#include <cstdint>

#include "sim/ptx/lower/function_builder.h"
#include "sim/ptx/parse/module.h"

namespace mgpu::sim::ptx {

// Emits what a function does before its first instruction.
void EmitPrologue(FunctionBuilder& builder);

// Equal for functions that pass their values in the same way. Never 0.
uint32_t Signature(const Prototype& prototype);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_SIMT_CALL_H_
