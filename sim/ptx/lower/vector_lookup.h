// Which of the machine's vector operations a PTX instruction is.

#ifndef MGPU_SIM_PTX_LOWER_VECTOR_LOOKUP_H_
#define MGPU_SIM_PTX_LOWER_VECTOR_LOOKUP_H_

#include <string_view>
#include <unordered_map>

#include "sim/machine/vector_ops.h"

namespace mgpu::sim::ptx {

class FunctionBuilder;

// By a spelling without its `.ftz` and its types, such as "add.rn".
const std::unordered_map<std::string_view, VectorOpcode>& VectorOpcodes();

// Returns null if there is none. It does not check that PTX has the spelling.
const VectorOp* FindVectorOp(const VectorOps& vectors,
                             std::string_view spelling);

// Lets the vector version of `spelling` run the last node, which is a
// `ScalarCall`, if there is one that fits its registers.
void Vectorize(FunctionBuilder& builder, std::string_view spelling);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_LOWER_VECTOR_LOOKUP_H_
