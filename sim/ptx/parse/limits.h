// What the parser refuses. docs/reference/limits.md lists these for users.

#ifndef MGPU_SIM_PTX_PARSE_LIMITS_H_
#define MGPU_SIM_PTX_PARSE_LIMITS_H_

#include <cstdint>

namespace mgpu::sim::ptx {

// Of scopes, parentheses and unary operators, and array dimensions.
inline constexpr uint32_t kMaxNesting = 256;

// Per instruction.
inline constexpr uint64_t kMaxInstructionOperands = uint64_t{1} << 16;

// Per function.
inline constexpr uint64_t kMaxDeclaredRegisters = uint64_t{1} << 22;

// Per module.
inline constexpr uint64_t kMaxStatements = uint64_t{1} << 23;
inline constexpr uint64_t kMaxOperands = uint64_t{1} << 25;
inline constexpr uint64_t kMaxDeclarations = uint64_t{1} << 21;
inline constexpr uint64_t kMaxInitializerBytes = uint64_t{256} << 20;
// Declared by functions, or passed by calls. Each word becomes a register.
inline constexpr uint64_t kMaxParameterBytes = uint64_t{64} << 20;

// Per variable.
inline constexpr uint64_t kMaxVariableBytes = uint64_t{1} << 40;
inline constexpr uint64_t kMaxAlignment = uint64_t{1} << 24;

// Per range such as `.local .b8 name<100>`: the count times the name.
inline constexpr uint64_t kMaxRangeNameBytes = 16384;

// Per `.file`.
inline constexpr uint64_t kMaxPathBytes = 4096;

// Per kernel, as on the GPU.
inline constexpr uint64_t kMaxKernelParameterBytes = 32764;

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_PARSE_LIMITS_H_
