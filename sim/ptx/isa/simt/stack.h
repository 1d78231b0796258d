// A thread's stack, which holds `alloca`s and the frames of recursive calls.

#ifndef MGPU_SIM_PTX_ISA_SIMT_STACK_H_
#define MGPU_SIM_PTX_ISA_SIMT_STACK_H_

#include <cstdint>

#include "sim/ptx/lower/function_builder.h"

namespace mgpu::sim::ptx {

// Pointers are local addresses. All values are .u64.
void EmitAlloca(FunctionBuilder& builder, Value pointer, Value size,
                uint64_t alignment);
void EmitStackSave(FunctionBuilder& builder, Value mark);
void EmitStackRestore(FunctionBuilder& builder, Value mark);

// Around a call that may recur: the live registers go where no address reaches.
void EmitRegisterSave(FunctionBuilder& builder);
void EmitRegisterRestore(FunctionBuilder& builder);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_SIMT_STACK_H_
