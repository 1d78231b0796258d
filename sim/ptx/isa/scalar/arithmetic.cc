#include "sim/ptx/isa/scalar/arithmetic.h"

#include <algorithm>
#include <optional>
#include <string_view>

#include "sim/ptx/isa/families.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/lower/family.h"
#include "sim/ptx/parse/type.h"

namespace mgpu::sim::ptx {
namespace scalar {
namespace {

bool IsFloatType(std::string_view modifier) {
  const std::optional<Type> type = ParseType(modifier);
  return type && IsFloat(*type);
}

template <void (*ForIntegers)(Decoder&), void (*ForFloats)(Decoder&)>
void ByType(Decoder& d) {
  if (std::ranges::any_of(d.instruction().modifiers, IsFloatType)) {
    ForFloats(d);
  } else {
    ForIntegers(d);
  }
}

constexpr std::string_view kExtremes =
    "integers, .u16x2, .s16x2, .relu; floats, .ftz, .NaN, .xorsign.abs";
constexpr std::string_view kCarrying = "32 and 64 bits, .cc";

constexpr Opcode kOpcodes[] = {
    {"add",
     "integers, .u16x2, .s16x2, .sat, .cc; floats, roundings, .ftz, .sat",
     ByType<DecodeIntegerAddSub, DecodeFloatAddSubMul>},
    {"sub", "integers, .sat, .cc; floats, roundings, .ftz, .sat",
     ByType<DecodeIntegerAddSub, DecodeFloatAddSubMul>},
    {"addc", kCarrying, DecodeIntegerAddSub},
    {"subc", kCarrying, DecodeIntegerAddSub},
    {"mul", "integers, .lo, .hi, .wide; floats, roundings, .ftz, .sat",
     ByType<DecodeIntegerMulMad, DecodeFloatAddSubMul>},
    {"mad", "integers, .lo, .hi, .wide, .sat, .cc; floats, as fma",
     ByType<DecodeIntegerMulMad, DecodeFma>},
    {"madc", "32 and 64 bits, .lo, .hi, .cc", DecodeIntegerMulMad},
    {"fma", "floats, roundings, .ftz, .sat, .relu", DecodeFma},
    {"mul24", ".lo, .hi", DecodeIntegerMulMad},
    {"mad24", ".lo, .hi, .sat", DecodeIntegerMulMad},
    {"div", "integers; .f32, .f64, roundings, .approx, .full, .ftz",
     ByType<DecodeIntegerDivRem, DecodeFloatDiv>},
    {"rem", "integers", DecodeIntegerDivRem},
    {"rcp", ".f32, .f64, roundings, .approx, .ftz", DecodeRcpSqrt},
    {"sqrt", ".f32, .f64, roundings, .approx, .ftz", DecodeRcpSqrt},
    {"min", kExtremes, ByType<DecodeIntegerMinMax, DecodeFloatMinMax>},
    {"max", kExtremes, ByType<DecodeIntegerMinMax, DecodeFloatMinMax>},
    {"abs", "signed integers; floats, .ftz",
     ByType<DecodeIntegerAbsNeg, DecodeFloatAbsNeg>},
    {"neg", "signed integers; floats, .ftz",
     ByType<DecodeIntegerAbsNeg, DecodeFloatAbsNeg>},
    {"copysign", ".f32, .f64", DecodeCopysign},
    {"sad", "integers", DecodeSad},
    {"dp2a", ".lo, .hi, signed and unsigned", DecodeDotProduct},
    {"dp4a", "signed and unsigned", DecodeDotProduct},
};

}  // namespace
}  // namespace scalar

Family ArithmeticFamily() { return {"Arithmetic", scalar::kOpcodes}; }

}  // namespace mgpu::sim::ptx
