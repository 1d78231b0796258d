// Operands that find the corners of an instruction.

#ifndef MGPU_TOOLS_DIFF_OPERANDS_H_
#define MGPU_TOOLS_DIFF_OPERANDS_H_

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "sim/ptx/parse/type.h"

namespace mgpu::tools::diff {

// A kind of operand is the name of a PTX type, or one of these:
//   count  a .u32 shift amount or bit position, in range or not
//   lane   a .u32 from 0 to 31
//   step   an .s32 from -32 to 32
//   angle  an .f32 for which sin.approx has an error bound

// The type in which a kind lies in memory and in a register. Predicates and
// bytes take 16 bits.
sim::ptx::Type StorageOf(std::string_view kind);

// Returns `rows` values for each kind. The first rows hold every pair of the
// first two kinds' edge values, and the rest are random. A lone operand of 16
// bits takes every value, if there are enough rows. A seed gives the same
// values on every machine.
std::vector<std::vector<uint64_t>> MakeOperands(
    std::span<const std::string_view> kinds, uint32_t rows, uint64_t seed);

}  // namespace mgpu::tools::diff

#endif  // MGPU_TOOLS_DIFF_OPERANDS_H_
