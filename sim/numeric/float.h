// Binary floating point in integer arithmetic: any format, any rounding mode,
// and no use of the host's floating-point state.
//
// An operation is spelled as decode, compute exactly, round once:
//   Encode(kF16, Sum(Product(Decode(kF16, a), Decode(kF16, b)),
//                    Decode(kF16, c), mode), mode)

#ifndef MGPU_SIM_NUMERIC_FLOAT_H_
#define MGPU_SIM_NUMERIC_FLOAT_H_

#include <compare>
#include <cstdint>

namespace mgpu::numeric {

using Uint128 = __uint128_t;

// A value's bits are the low `bits()` of a uint64_t. The rest must be zero.
struct FloatFormat {
  int exponent_bits;
  int fraction_bits;
  // Without infinities, the top exponent holds numbers, and only its last
  // fraction is a NaN.
  bool has_infinity = true;

  bool operator==(const FloatFormat&) const = default;

  constexpr int bits() const { return 1 + exponent_bits + fraction_bits; }
  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }

  // Bit patterns. All but `sign` are positive.
  constexpr uint64_t sign() const { return uint64_t{1} << (bits() - 1); }
  constexpr uint64_t min_normal() const { return uint64_t{1} << fraction_bits; }
  constexpr uint64_t one() const {
    return static_cast<uint64_t>(bias()) << fraction_bits;
  }
  constexpr uint64_t max_finite() const {
    return has_infinity ? infinity() - 1 : nan() - 1;
  }
  constexpr uint64_t infinity() const { return sign() - min_normal(); }
  constexpr uint64_t nan() const { return sign() - 1; }  // NVIDIA's: all ones.

  constexpr uint64_t Magnitude(uint64_t x) const { return x & (sign() - 1); }
  constexpr bool IsNegative(uint64_t x) const { return (x & sign()) != 0; }
  constexpr bool IsNan(uint64_t x) const {
    return Magnitude(x) > (has_infinity ? infinity() : max_finite());
  }
  constexpr bool IsInfinite(uint64_t x) const {
    return has_infinity && Magnitude(x) == infinity();
  }
  constexpr bool IsSubnormal(uint64_t x) const {
    return Magnitude(x) != 0 && Magnitude(x) < min_normal();
  }
  // Replaces a subnormal by the zero of its sign.
  constexpr uint64_t Flush(uint64_t x) const {
    return Magnitude(x) < min_normal() ? x & sign() : x;
  }
  // IEEE order: the zeros are equal, and a NaN is unordered.
  constexpr std::partial_ordering Compare(uint64_t a, uint64_t b) const {
    if (IsNan(a) || IsNan(b)) return std::partial_ordering::unordered;
    const auto key = [this](uint64_t x) {
      const auto magnitude = static_cast<int64_t>(Magnitude(x));
      return IsNegative(x) ? -magnitude : magnitude;
    };
    return key(a) <=> key(b);
  }
};

inline constexpr FloatFormat kE4m3{4, 3, false};
inline constexpr FloatFormat kE5m2{5, 2};
inline constexpr FloatFormat kF16{5, 10};
inline constexpr FloatFormat kBf16{8, 7};
inline constexpr FloatFormat kTf32{8, 10};
inline constexpr FloatFormat kF32{8, 23};
inline constexpr FloatFormat kF64{11, 52};

// A register holds a tf32 in its high 19 bits.
inline constexpr int kTf32Shift = 13;

enum class Rounding : uint8_t {
  kNearestEven,
  kTowardZero,
  kDown,
  kUp,
  kNearestAway,
};

// A number that belongs to no format. If finite, it is significand * 2^exponent
// with the given sign, and the significand is below 2^127.
struct Real {
  enum class Class : uint8_t { kFinite, kInfinite, kNan };

  bool IsZero() const { return kind == Class::kFinite && significand == 0; }
  bool IsInfinite() const { return kind == Class::kInfinite; }
  bool IsNan() const { return kind == Class::kNan; }

  Uint128 significand = 0;
  int exponent = 0;
  bool negative = false;
  Class kind = Class::kFinite;
};

Real Decode(FloatFormat format, uint64_t bits);
Real FromInteger(uint64_t magnitude, bool negative);

// Rounds to `format`, with gradual underflow. Every NaN becomes format.nan(),
// and so does what would be an infinity in a format that has none.
uint64_t Encode(FloatFormat format, const Real& x, Rounding rounding);

// Exact, for significands of up to 63 bits.
Real Product(const Real& a, const Real& b);

// These are exact or end in a sticky bit, so that one Encode to any format
// rounds them correctly. They take decoded values; Sum takes products too, and
// needs `rounding` for the sign of a sum that cancels.
Real Sum(const Real& a, const Real& b, Rounding rounding);
Real Quotient(const Real& a, const Real& b);
Real SquareRoot(const Real& x);

// Returns the integer that `x` rounds to. A zero keeps the sign of `x`.
Real RoundToIntegral(const Real& x, Rounding rounding);

// Returns the magnitude of an integral `x`, or UINT64_MAX if it is larger.
uint64_t SaturatedMagnitude(const Real& x);

uint64_t Convert(FloatFormat to, FloatFormat from, uint64_t bits,
                 Rounding rounding = Rounding::kNearestEven);

// Exact for every format.
double ToDouble(FloatFormat format, uint64_t bits);
uint64_t FromDouble(FloatFormat format, double value,
                    Rounding rounding = Rounding::kNearestEven);

}  // namespace mgpu::numeric

#endif  // MGPU_SIM_NUMERIC_FLOAT_H_
