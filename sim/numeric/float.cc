#include "sim/numeric/float.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

namespace mgpu::numeric {
namespace {

constexpr Real kNan{.kind = Real::Class::kNan};

Real Infinity(bool negative) {
  return {.negative = negative, .kind = Real::Class::kInfinite};
}

int BitWidth(Uint128 x) {
  const auto high = static_cast<uint64_t>(x >> 64);
  return high != 0 ? 128 - std::countl_zero(high)
                   : 64 - std::countl_zero(static_cast<uint64_t>(x));
}

// Returns `x` with a significand of exactly `width` bits, at least its own.
Real Widen(Real x, int width) {
  const int shift = width - BitWidth(x.significand);
  x.significand <<= shift;
  x.exponent -= shift;
  return x;
}

Uint128 ShiftRightSticky(Uint128 x, int shift) {
  if (shift >= 128) return x != 0 ? 1 : 0;
  const Uint128 kept = x >> shift;
  return kept << shift != x ? kept | 1 : kept;
}

// Whether every inexact result of this sign moves away from zero.
bool RoundsOutward(Rounding rounding, bool negative) {
  return rounding == (negative ? Rounding::kDown : Rounding::kUp);
}

// Returns |x| / 2^unit, rounded to an integer.
Uint128 RoundToUnits(const Real& x, int unit, Rounding rounding) {
  const int shift = unit - x.exponent;
  if (shift <= 0) return x.significand << -shift;
  // Two extra bits remain: the half, and whether anything is below it.
  const Uint128 extended = shift == 1
                               ? x.significand << 1
                               : ShiftRightSticky(x.significand, shift - 2);
  const Uint128 kept = extended >> 2;
  const auto rest = static_cast<unsigned>(extended & 3);
  bool up = rest != 0 && RoundsOutward(rounding, x.negative);
  if (rounding == Rounding::kNearestEven) up = rest + (kept & 1) > 2;
  if (rounding == Rounding::kNearestAway) up = rest >= 2;
  return up ? kept + 1 : kept;
}

uint64_t EncodeInfinity(FloatFormat format, uint64_t sign) {
  return format.has_infinity ? sign | format.infinity() : format.nan();
}

}  // namespace

Real Decode(FloatFormat format, uint64_t bits) {
  const bool negative = format.IsNegative(bits);
  if (format.IsNan(bits)) return kNan;
  if (format.IsInfinite(bits)) return Infinity(negative);
  const auto biased =
      static_cast<int>(format.Magnitude(bits) >> format.fraction_bits);
  const uint64_t fraction = bits & (format.min_normal() - 1);
  return {
      .significand = biased == 0 ? fraction : fraction | format.min_normal(),
      .exponent = std::max(biased, 1) - format.bias() - format.fraction_bits,
      .negative = negative};
}

Real FromInteger(uint64_t magnitude, bool negative) {
  return {.significand = magnitude, .negative = negative};
}

uint64_t Encode(FloatFormat format, const Real& x, Rounding rounding) {
  const uint64_t sign = x.negative ? format.sign() : 0;
  if (x.IsNan()) return format.nan();
  if (x.IsInfinite()) return EncodeInfinity(format, sign);
  if (x.IsZero()) return sign;

  const int min_exponent = 1 - format.bias();
  const int exponent =
      std::max(x.exponent + BitWidth(x.significand) - 1, min_exponent);
  // The leading bit adds one to the exponent field, and so does a carry.
  const Uint128 magnitude =
      (static_cast<Uint128>(exponent - min_exponent) << format.fraction_bits) +
      RoundToUnits(x, exponent - format.fraction_bits, rounding);
  if (magnitude <= format.max_finite()) {
    return sign | static_cast<uint64_t>(magnitude);
  }
  const bool to_infinity = rounding == Rounding::kNearestEven ||
                           rounding == Rounding::kNearestAway ||
                           RoundsOutward(rounding, x.negative);
  return to_infinity ? EncodeInfinity(format, sign)
                     : sign | format.max_finite();
}

Real Product(const Real& a, const Real& b) {
  const bool negative = a.negative != b.negative;
  if (a.IsNan() || b.IsNan()) return kNan;
  if (a.IsInfinite() || b.IsInfinite()) {
    return a.IsZero() || b.IsZero() ? kNan : Infinity(negative);
  }
  return {.significand = a.significand * b.significand,
          .exponent = a.exponent + b.exponent,
          .negative = negative};
}

Real Sum(const Real& a, const Real& b, Rounding rounding) {
  const bool subtract = a.negative != b.negative;
  const Real cancelled{.negative = rounding == Rounding::kDown};
  if (a.IsNan() || b.IsNan()) return kNan;
  if (a.IsInfinite()) return b.IsInfinite() && subtract ? kNan : a;
  if (b.IsInfinite()) return b;
  if (b.IsZero()) return a.IsZero() && subtract ? cancelled : a;
  if (a.IsZero()) return b;

  // A product has 106 bits, so bits are lost only when the operands are too far
  // apart to cancel.
  Real large = Widen(a, 126);
  Real small = Widen(b, 126);
  if (std::pair(large.exponent, large.significand) <
      std::pair(small.exponent, small.significand)) {
    std::swap(large, small);
  }
  const Uint128 aligned =
      ShiftRightSticky(small.significand, large.exponent - small.exponent);
  large.significand =
      subtract ? large.significand - aligned : large.significand + aligned;
  return large.IsZero() ? cancelled : large;
}

Real Quotient(const Real& a, const Real& b) {
  const bool negative = a.negative != b.negative;
  if (a.IsNan() || b.IsNan() || (a.IsZero() && b.IsZero()) ||
      (a.IsInfinite() && b.IsInfinite())) {
    return kNan;
  }
  if (a.IsInfinite() || b.IsZero()) return Infinity(negative);
  if (a.IsZero() || b.IsInfinite()) return {.negative = negative};

  const Real dividend = Widen(a, 126);
  const Real divisor = Widen(b, 64);
  const Uint128 quotient = dividend.significand / divisor.significand;
  const bool exact = quotient * divisor.significand == dividend.significand;
  return {.significand = exact ? quotient : quotient | 1,
          .exponent = dividend.exponent - divisor.exponent,
          .negative = negative};
}

Real SquareRoot(const Real& x) {
  if (x.IsZero()) return x;
  if (x.IsNan() || x.negative) return kNan;
  if (x.IsInfinite()) return x;

  Real square = Widen(x, 119);
  if (square.exponent % 2 != 0) square = Widen(square, 120);
  // Newton's iteration, from above.
  Uint128 root = Uint128{1} << 60;
  while (root * root > square.significand) {
    root = (root + square.significand / root) / 2;
  }
  return {.significand = root * root == square.significand ? root : root | 1,
          .exponent = square.exponent / 2};
}

Real RoundToIntegral(const Real& x, Rounding rounding) {
  if (x.kind != Real::Class::kFinite || x.exponent >= 0) return x;
  return {.significand = RoundToUnits(x, 0, rounding), .negative = x.negative};
}

uint64_t SaturatedMagnitude(const Real& x) {
  if (x.IsZero()) return 0;
  if (x.kind != Real::Class::kFinite ||
      x.exponent + BitWidth(x.significand) > 64) {
    return UINT64_MAX;
  }
  return static_cast<uint64_t>(RoundToUnits(x, 0, Rounding::kTowardZero));
}

uint64_t Convert(FloatFormat to, FloatFormat from, uint64_t bits,
                 Rounding rounding) {
  // From one normal number to another, the fields only shift.
  const auto biased =
      static_cast<int>(from.Magnitude(bits) >> from.fraction_bits);
  const int rebiased = biased - from.bias() + to.bias();
  if (rounding != Rounding::kNearestEven || std::min(biased, rebiased) < 1 ||
      biased > 2 * from.bias() || rebiased >= 2 * to.bias()) {
    return Encode(to, Decode(from, bits), rounding);
  }
  uint64_t fraction = bits & (from.min_normal() - 1);
  const int shift = from.fraction_bits - to.fraction_bits;
  if (shift <= 0) {
    fraction <<= -shift;
  } else {
    fraction += (uint64_t{1} << (shift - 1)) - 1 + (fraction >> shift & 1);
    fraction >>= shift;
  }
  return (from.IsNegative(bits) ? to.sign() : 0) + rebiased * to.min_normal() +
         fraction;
}

double ToDouble(FloatFormat format, uint64_t bits) {
  return std::bit_cast<double>(Convert(kF64, format, bits));
}

uint64_t FromDouble(FloatFormat format, double value, Rounding rounding) {
  return Convert(format, kF64, std::bit_cast<uint64_t>(value), rounding);
}

}  // namespace mgpu::numeric
