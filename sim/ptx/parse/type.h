// PTX's scalar types and state spaces.

#ifndef MGPU_SIM_PTX_PARSE_TYPE_H_
#define MGPU_SIM_PTX_PARSE_TYPE_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "sim/numeric/float.h"

namespace mgpu::sim::ptx {

// clang-format off
enum class Type : uint8_t {
  kPred,
  kB8, kB16, kB32, kB64, kB128,
  kU8, kU16, kU32, kU64,
  kS8, kS16, kS32, kS64,
  kF16, kF16x2, kBf16, kBf16x2, kTf32, kF32, kF64,
  kE4m3x2, kE5m2x2, kU16x2, kS16x2,
  kOpaque,  // .texref, .samplerref and .surfref.
};
// clang-format on

// Names are written without their dot: "u32".
std::optional<Type> ParseType(std::string_view name);
std::string_view Name(Type type);

// The size in bytes. A predicate counts as one.
uint32_t SizeOf(Type type);

bool IsBits(Type type);    // .b8 to .b128
bool IsSigned(Type type);  // .s8 to .s64, .s16x2
bool IsFloat(Type type);   // Every floating-point type, packed or not.

// Whether it holds two elements.
constexpr bool IsPacked(Type type) {
  return type == Type::kF16x2 || type == Type::kBf16x2 ||
         type == Type::kE4m3x2 || type == Type::kE5m2x2 ||
         type == Type::kU16x2 || type == Type::kS16x2;
}

// The format of a floating-point type's elements.
constexpr numeric::FloatFormat FormatOf(Type type) {
  switch (type) {
    case Type::kF16:
    case Type::kF16x2:
      return numeric::kF16;
    case Type::kBf16:
    case Type::kBf16x2:
      return numeric::kBf16;
    case Type::kE4m3x2:
      return numeric::kE4m3;
    case Type::kE5m2x2:
      return numeric::kE5m2;
    case Type::kTf32:
      return numeric::kTf32;
    case Type::kF64:
      return numeric::kF64;
    default:
      return numeric::kF32;
  }
}

enum class Space : uint8_t { kReg, kParam, kLocal, kShared, kConst, kGlobal };

std::optional<Space> ParseSpace(std::string_view name);
std::string_view Name(Space space);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_PARSE_TYPE_H_
