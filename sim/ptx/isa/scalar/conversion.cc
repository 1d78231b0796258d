#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/machine/op.h"
#include "sim/numeric/float.h"
#include "sim/ptx/isa/families.h"
#include "sim/ptx/isa/scalar/float_mode.h"
#include "sim/ptx/isa/scalar/lane.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/lower/family.h"
#include "sim/ptx/parse/type.h"

namespace mgpu::sim::ptx {
namespace scalar {
namespace {

using numeric::FloatFormat;
using numeric::Real;
using numeric::Rounding;

struct ConversionMode {
  // .ftz concerns .f32 alone, on either side.
  FloatMode source() const {
    return {.type = from, .ftz = ftz && from == kF32};
  }
  FloatMode target() const {
    return {to, rounding, ftz && to == kF32, sat, relu};
  }

  Type to;
  Type from;
  Rounding rounding;
  bool to_integral;
  bool ftz;
  bool sat;
  bool relu;
  bool satfinite;
};

uint64_t Copy(const X& x) { return x.a; }

uint64_t SaturateInteger(const X& x) {
  const auto mode = Unpack<ConversionMode>(x);
  return Integer::Of(mode.to).Saturate(Integer::Of(mode.from).Read(x.a));
}

uint64_t IntegerToFloat(const X& x) {
  const auto mode = Unpack<ConversionMode>(x);
  const bool negative = Integer::Of(mode.from).Read(x.a) < 0;
  return mode.target().Round(
      numeric::FromInteger(negative ? -x.a : x.a, negative));
}

uint64_t FloatToInteger(const X& x) {
  const auto mode = Unpack<ConversionMode>(x);
  const Integer to = Integer::Of(mode.to);
  const Real value = RoundToIntegral(
      Decode(FormatOf(mode.from), mode.source().Input(x.a)), mode.rounding);
  if (value.IsNan()) {
    // The unit that handles 64 bits gives the lone sign bit.
    return mode.from == kF64 || to.bits == 64 ? uint64_t{1} << (to.bits - 1)
                                              : 0;
  }
  const __int128_t magnitude = SaturatedMagnitude(value);
  return to.Saturate(value.negative ? -magnitude : magnitude);
}

// A conversion to or from .f64 keeps a NaN's sign and payload, and quiets it.
uint64_t ConvertNan(const ConversionMode& mode, uint64_t bits) {
  const FloatFormat to = FormatOf(mode.to);
  const FloatFormat from = FormatOf(mode.from);
  if (mode.to != kF64 && mode.from != kF64) return to.nan();
  if (mode.source().ftz) bits = from.nan();
  const uint64_t fraction = bits << (64 - from.fraction_bits);
  return (from.IsNegative(bits) ? to.sign() : 0) | to.infinity() |
         to.min_normal() / 2 | fraction >> (64 - to.fraction_bits);
}

uint64_t ConvertElement(const ConversionMode& mode, uint64_t bits) {
  const FloatFormat to = FormatOf(mode.to);
  Real value = Decode(FormatOf(mode.from), mode.source().Input(bits));
  if (value.IsNan()) return mode.target().Clamp(ConvertNan(mode, bits));
  if (mode.to_integral) value = RoundToIntegral(value, mode.rounding);
  const uint64_t result = mode.target().Round(value);
  if (!mode.satfinite || to.Magnitude(result) <= to.max_finite()) return result;
  return mode.target().Clamp((value.negative ? to.sign() : 0) |
                             to.max_finite());
}

uint64_t FloatToFloat(const X& x) {
  return ConvertElement(Unpack<ConversionMode>(x), x.a);
}

uint64_t Bf16ToFloat(const X& x) { return x.a << 16; }

uint64_t FloatToTf32(const X& x) {
  const auto mode = Unpack<ConversionMode>(x);
  if (mode.rounding != Rounding::kNearestAway || !numeric::kF32.IsNan(x.a)) {
    return FloatToFloat(x) << numeric::kTf32Shift;
  }
  // .rna is integer arithmetic, which cuts a NaN short, and for .satfinite
  // steps it down as it does an infinity.
  return ((x.a >> numeric::kTf32Shift) - (mode.satfinite ? 1 : 0))
         << numeric::kTf32Shift;
}

// `a` goes to the upper element.
uint64_t FloatsToPacked(const X& x) {
  const auto mode = Unpack<ConversionMode>(x);
  return ConvertElement(mode, x.a) << FormatOf(mode.to).bits() |
         ConvertElement(mode, x.b);
}

uint64_t PackedToPacked(const X& x) {
  const int bits = FormatOf(Unpack<ConversionMode>(x).from).bits();
  return FloatsToPacked(
      {.a = x.a >> bits, .b = x.a & LowBits(bits), .config = x.config});
}

void TakeModifiers(Decoder& d, ConversionMode& mode) {
  const bool narrows = IsFloat(mode.to) &&
                       (!IsFloat(mode.from) ||
                        FormatOf(mode.to).bits() < FormatOf(mode.from).bits());
  std::optional<Rounding> rounding;
  if (IsFloat(mode.from) && (!IsFloat(mode.to) || mode.to == mode.from)) {
    rounding = TakeIntegerRounding(d);
    mode.to_integral = rounding.has_value();
  } else if (IsFloat(mode.to)) {
    rounding = mode.to == kTf32 && d.Take("rna") ? Rounding::kNearestAway
                                                 : TakeRounding(d);
  }
  if (!rounding && (narrows || (IsFloat(mode.from) && !IsFloat(mode.to)))) {
    d.Malformed("a rounding mode that suits the types is required");
  }
  mode.rounding = rounding.value_or(Rounding::kNearestEven);
  mode.ftz = (mode.to == kF32 || mode.from == kF32) && d.Take("ftz");
  if (mode.to == kF16) mode.ftz = false;  // The GPU ignores it.
  mode.sat = d.Take("sat");
  if (IsFloat(mode.to) && IsFloat(mode.from)) {
    mode.relu = d.Take("relu");
    mode.satfinite = d.Take("satfinite");
  }
}

LaneFunction ChooseFunction(const ConversionMode& mode) {
  if (!IsFloat(mode.from)) {
    if (IsFloat(mode.to)) return IntegerToFloat;
    return mode.sat ? SaturateInteger : Copy;
  }
  if (!IsFloat(mode.to)) return FloatToInteger;
  if (mode.to == kTf32) return FloatToTf32;
  if (IsPacked(mode.from)) return PackedToPacked;
  if (IsPacked(mode.to)) return FloatsToPacked;
  // These only move bits, a NaN's too.
  if (!mode.to_integral && !mode.ftz && !mode.sat) {
    if (mode.from == kBf16 && mode.to == kF32) return Bf16ToFloat;
    if (mode.from == mode.to && SizeOf(mode.to) >= 4) return Copy;
  }
  return FloatToFloat;
}

Type RequireSourceType(Decoder& d, Type to) {
  if (to == kTf32 || to == kBf16x2) return d.RequireType({kF32});
  if (to == kF16x2) return d.RequireType({kF32, kE4m3x2, kE5m2x2});
  if (IsPacked(to)) return d.RequireType({kF32, kF16x2});
  return d.RequireType(
      {kU8, kS8, kU16, kS16, kU32, kS32, kU64, kS64, kF16, kBf16, kF32, kF64});
}

void DecodeCvt(Decoder& d) {
  ConversionMode mode{.to =
                          d.RequireType({kU8, kS8, kU16, kS16, kU32, kS32, kU64,
                                         kS64, kF16, kBf16, kF32, kF64, kTf32,
                                         kF16x2, kBf16x2, kE4m3x2, kE5m2x2})};
  mode.from = RequireSourceType(d, mode.to);
  TakeModifiers(d, mode);
  const LaneFunction function = ChooseFunction(mode);
  const size_t sources = function == FloatsToPacked ? 2 : 1;
  EmitTyped(d, function, mode.to, std::vector(sources, mode.from), Pack(mode));
}

// Shifts `a`, then `b`, into `c` from below.
uint64_t PackIntegers(const X& x) {
  const auto to = Unpack<Integer>(x);
  uint64_t result = x.c;
  for (const uint64_t value : {x.a, x.b}) {
    result = result << to.bits |
             (to.Saturate(static_cast<int64_t>(value)) & LowBits(to.bits));
  }
  return result;
}

void DecodeCvtPack(Decoder& d) {
  d.Require("sat");
  const size_t choice =
      d.RequireOneOf({"u16", "s16", "u8", "s8", "u4", "s4", "u2", "s2"});
  const Integer to{static_cast<uint8_t>(16 >> choice / 2), choice % 2 == 1};
  d.Require("s32");
  if (to.bits != 16) d.Require("b32");
  d.EmitScalar(PackIntegers, d.Target(0, kU32),
               {d.Source(1, kS32), d.Source(2, kS32),
                to.bits == 16 ? d.Constant(0, kB32) : d.Source(3, kB32)},
               Pack(to));
}

constexpr Opcode kOpcodes[] = {
    {"cvt",
     "between all integers and floats; to .tf32, packed halves, .e4m3x2 and "
     ".e5m2x2; roundings, .ftz, .sat, .relu, .satfinite",
     DecodeCvt},
    {"cvt.pack", "to 2, 4, 8 and 16 bits", DecodeCvtPack},
};

}  // namespace
}  // namespace scalar

Family ConversionFamily() { return {"Conversion", scalar::kOpcodes}; }

}  // namespace mgpu::sim::ptx
