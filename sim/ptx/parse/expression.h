#ifndef MGPU_SIM_PTX_PARSE_EXPRESSION_H_
#define MGPU_SIM_PTX_PARSE_EXPRESSION_H_

#include <cstdint>
#include <string_view>

#include "sim/ptx/parse/lexer.h"
#include "sim/ptx/parse/module.h"

namespace mgpu::sim::ptx {

// PTX's one predefined constant.
inline constexpr std::string_view kWarpSizeName = "WARP_SZ";

// Parses and folds a constant expression. Returns a kInteger, kFloat32 or
// kFloat64 operand.
Operand ParseConstant(Lexer& lexer);

// The same for one that must be an integer.
uint64_t ParseIntegerConstant(Lexer& lexer);

// Parses the `+4` or `-4` that may follow a name. Returns 0 if there is none.
uint64_t ParseOffset(Lexer& lexer);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_PARSE_EXPRESSION_H_
