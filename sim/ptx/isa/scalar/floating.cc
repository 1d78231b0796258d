#include <cstdint>
#include <optional>
#include <string_view>

#include "sim/machine/op.h"
#include "sim/numeric/float.h"
#include "sim/ptx/isa/scalar/arithmetic.h"
#include "sim/ptx/isa/scalar/float_mode.h"
#include "sim/ptx/isa/scalar/lane.h"
#include "sim/ptx/lower/decoder.h"

namespace mgpu::sim::ptx::scalar {
namespace {

using numeric::FloatFormat;
using numeric::Real;

// Rounds `exact`, whose operands follow as NanFrom takes them.
uint64_t Finish(FloatMode mode, const Real& exact, uint64_t first,
                uint64_t second = 0, uint64_t third = 0) {
  if (!exact.IsNan()) return mode.Round(exact);
  return mode.Clamp(NanFrom(mode, first, second, third));
}

uint64_t Add(FloatMode mode, uint64_t a, uint64_t b, uint64_t /*c*/) {
  const FloatFormat f = mode.format();
  return Finish(mode, Sum(Decode(f, a), Decode(f, b), mode.rounding), b, a);
}

uint64_t Sub(FloatMode mode, uint64_t a, uint64_t b, uint64_t c) {
  const FloatFormat f = mode.format();
  return Add(mode, a, f.IsNan(b) ? b : b ^ f.sign(), c);
}

uint64_t Mul(FloatMode mode, uint64_t a, uint64_t b, uint64_t /*c*/) {
  const FloatFormat f = mode.format();
  return Finish(mode, Product(Decode(f, a), Decode(f, b)), b, a);
}

uint64_t Fma(FloatMode mode, uint64_t a, uint64_t b, uint64_t c) {
  const FloatFormat f = mode.format();
  const Real product = Product(Decode(f, a), Decode(f, b));
  return Finish(mode, Sum(product, Decode(f, c), mode.rounding), b, c, a);
}

// The GPU reads the operands as .f16, computes in .f32, and rounds that to the
// nearest .f16.
uint64_t DirectedBf16Fma(FloatMode mode, uint64_t a, uint64_t b, uint64_t c) {
  const auto widen = [](uint64_t bits) {
    return Convert(numeric::kF32, numeric::kF16, bits);
  };
  mode.type = kF32;
  return Convert(numeric::kF16, numeric::kF32,
                 Fma(mode, widen(a), widen(b), widen(c)));
}

uint64_t Div(FloatMode mode, uint64_t a, uint64_t b, uint64_t /*c*/) {
  const FloatFormat f = mode.format();
  return Finish(mode, Quotient(Decode(f, a), Decode(f, b)), a, b);
}

uint64_t Rcp(FloatMode mode, uint64_t a, uint64_t /*b*/, uint64_t c) {
  return Div(mode, mode.format().one(), a, c);
}

uint64_t Sqrt(FloatMode mode, uint64_t a, uint64_t /*b*/, uint64_t /*c*/) {
  return Finish(mode, SquareRoot(Decode(mode.format(), a)), a);
}

// The approximate quotient is a times the reciprocal of b, which underflows to
// zero if b is above 2^126.
uint64_t DivApprox(FloatMode mode, uint64_t a, uint64_t b, uint64_t c) {
  constexpr uint64_t kLargestDivisor = 0x7E80'0000;
  const FloatFormat f = mode.format();
  if (f.IsNan(b) || f.Magnitude(b) <= kLargestDivisor) {
    return Div(mode, a, b, c);
  }
  return Mul(mode, a, b & f.sign(), c);
}

template <bool kMax>
uint64_t Extreme(FloatMode mode, uint64_t a, uint64_t b, uint64_t /*c*/) {
  const FloatFormat f = mode.format();
  const uint64_t sign = mode.xor_sign ? (a ^ b) & f.sign() : 0;
  if (mode.xor_sign) {
    a = f.Magnitude(a);
    b = f.Magnitude(b);
  }
  if (mode.prefer_nan ? f.IsNan(a) || f.IsNan(b) : f.IsNan(a) && f.IsNan(b)) {
    return NanFrom(mode, b, a);
  }
  if (f.IsNan(a)) return b | sign;
  if (f.IsNan(b)) return a | sign;
  // Of the zeros, the negative one is less.
  const bool less = f.IsNegative(a) != f.IsNegative(b) ? f.IsNegative(a)
                                                       : f.Compare(a, b) < 0;
  return (less == kMax ? b : a) | sign;
}

uint64_t Abs(FloatMode mode, uint64_t a, uint64_t /*b*/, uint64_t /*c*/) {
  const FloatFormat f = mode.format();
  return f.IsNan(a) ? NanFrom(mode, a) : f.Magnitude(a);
}

uint64_t Neg(FloatMode mode, uint64_t a, uint64_t /*b*/, uint64_t /*c*/) {
  const FloatFormat f = mode.format();
  return f.IsNan(a) ? NanFrom(mode, a) : a ^ f.sign();
}

uint64_t Copysign(FloatMode mode, uint64_t a, uint64_t b, uint64_t /*c*/) {
  const FloatFormat f = mode.format();
  return (a & f.sign()) | f.Magnitude(b);
}

// Takes the modifiers of add, sub, mul and fma.
FloatMode RequireRoundedMode(Decoder& d) {
  FloatMode mode = RequireFloatType(d);
  mode.rounding = TakeRounding(d).value_or(numeric::Rounding::kNearestEven);
  mode.sat =
      (mode.type == kF32 || mode.format() == numeric::kF16) && d.Take("sat");
  return mode;
}

// Takes the modifiers of div, rcp and sqrt. Their approximate forms get the
// nearest result, which is within every bound.
FloatMode RequireQuotientMode(Decoder& d, bool approximate) {
  FloatMode mode{.type = approximate ? d.RequireType({kF32})
                                     : d.RequireType({kF32, kF64})};
  // ptxas accepts rcp.rn.ftz.f64, and ignores the .ftz.
  mode.ftz = d.Take("ftz") && mode.type == kF32;
  if (approximate) return mode;
  const std::optional<numeric::Rounding> rounding = TakeRounding(d);
  if (!rounding) d.Malformed("a rounding mode is required");
  mode.rounding = rounding.value_or(mode.rounding);
  return mode;
}

}  // namespace

void DecodeFloatAddSubMul(Decoder& d) {
  const std::string_view opcode = d.instruction().opcode;
  LaneFunction function = Elementwise<Add>;
  if (opcode == "sub") function = Elementwise<Sub>;
  if (opcode == "mul") function = Elementwise<Mul>;
  const FloatMode mode = RequireRoundedMode(d);
  EmitUniform(d, function, mode.type, 2, Pack(mode));
}

void DecodeFma(Decoder& d) {
  FloatMode mode = RequireRoundedMode(d);
  mode.relu = mode.format().bits() == 16 && d.Take("relu");
  // PTX gives halves only .rn, and yet ptxas accepts the others for .bf16.
  constexpr auto kNearest = numeric::Rounding::kNearestEven;
  if (mode.type == kBf16x2) mode.rounding = kNearest;
  const bool misread = mode.type == kBf16 && mode.rounding != kNearest;
  EmitUniform(d, misread ? Elementwise<DirectedBf16Fma> : Elementwise<Fma>,
              mode.type, 3, Pack(mode));
}

void DecodeFloatDiv(Decoder& d) {
  const bool approx = d.Take("approx");
  const FloatMode mode = RequireQuotientMode(d, approx || d.Take("full"));
  EmitUniform(d, approx ? Elementwise<DivApprox> : Elementwise<Div>, mode.type,
              2, Pack(mode));
}

void DecodeRcpSqrt(Decoder& d) {
  const bool rcp = d.instruction().opcode == "rcp";
  const bool approx = d.Take("approx");
  if (rcp && approx && d.Take("f64")) {
    DecodeCoarseReciprocal(d);
    return;
  }
  const FloatMode mode = RequireQuotientMode(d, approx);
  EmitUniform(d, rcp ? Elementwise<Rcp> : Elementwise<Sqrt>, mode.type, 1,
              Pack(mode));
}

void DecodeFloatMinMax(Decoder& d) {
  FloatMode mode = RequireFloatType(d);
  mode.prefer_nan = mode.type != kF64 && d.Take("NaN");
  mode.xor_sign = mode.type != kF64 && d.Take("xorsign");
  if (mode.xor_sign) d.Require("abs");
  if (d.operand_count() == 4) d.Unsupported("three sources need sm_100");
  EmitUniform(d,
              d.instruction().opcode == "max" ? Elementwise<Extreme<true>>
                                              : Elementwise<Extreme<false>>,
              mode.type, 2, Pack(mode));
}

void DecodeFloatAbsNeg(Decoder& d) {
  const FloatMode mode = RequireFloatType(d);
  EmitUniform(
      d, d.instruction().opcode == "abs" ? Elementwise<Abs> : Elementwise<Neg>,
      mode.type, 1, Pack(mode));
}

void DecodeCopysign(Decoder& d) {
  const FloatMode mode{.type = d.RequireType({kF32, kF64})};
  EmitUniform(d, Elementwise<Copysign>, mode.type, 2, Pack(mode));
}

}  // namespace mgpu::sim::ptx::scalar
