// Arithmetic on values that are affine in the thread index.
//
// Sums and products hold modulo any width and need no care. All else holds only
// if no lane's value wraps, which `Exactly` proves for a whole block at once.
// `last` is the block's largest thread index. A function that cannot give the
// result for every lane returns false.

#ifndef MGPU_SIM_MACHINE_SIMD_AFFINE_H_
#define MGPU_SIM_MACHINE_SIMD_AFFINE_H_

#include <algorithm>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "sim/kernel/lanes.h"

namespace mgpu::sim {

inline Affine operator+(const Affine& a, const Affine& b) {
  return {a.base + b.base, a.x + b.x, a.y + b.y, a.z + b.z};
}
inline Affine operator-(const Affine& a, const Affine& b) {
  return {a.base - b.base, a.x - b.x, a.y - b.y, a.z - b.z};
}
inline Affine operator*(const Affine& a, uint64_t factor) {
  return {a.base * factor, a.x * factor, a.y * factor, a.z * factor};
}

// Whether all lanes have one value, in the width of `T`.
template <typename T = uint64_t>
bool IsUniform(const Affine& a) {
  return static_cast<T>(a.x | a.y | a.z) == 0;
}

struct Range {
  int64_t min = 0;
  int64_t max = 0;
};

// Whether the coefficients are so small that a `Spread` cannot overflow.
inline bool HasSmallSteps(const Affine& a) {
  constexpr uint64_t kLimit = uint64_t{1} << 48;
  return ((a.x + kLimit) | (a.y + kLimit) | (a.z + kLimit)) < 2 * kLimit;
}

// The range of `a - a.base`, which must have small steps.
inline Range Spread(const Affine& a, const Index3& last) {
  const auto x = static_cast<int64_t>(a.x * last.x);
  const auto y = static_cast<int64_t>(a.y * last.y);
  const auto z = static_cast<int64_t>(a.z * last.z);
  const int64_t min = (x & x >> 63) + (y & y >> 63) + (z & z >> 63);
  return {min, x + y + z - min};
}

// Extends the base as a `T`, and the coefficients with their signs. With 64
// bits it copies term by term: a wide load would wait for the narrow stores
// before it.
template <typename T>
Affine Extend(const Affine& a) {
  using Step = std::make_signed_t<T>;
  return {static_cast<uint64_t>(static_cast<T>(a.base)),
          static_cast<uint64_t>(static_cast<Step>(a.x)),
          static_cast<uint64_t>(static_cast<Step>(a.y)),
          static_cast<uint64_t>(static_cast<Step>(a.z))};
}

// Gives the numbers that the lanes of `a` are as `T`s, and their range.
template <typename T>
[[gnu::always_inline]] inline bool Exactly(const Affine& a, const Index3& last,
                                           Affine& exact, Range& range) {
  constexpr uint64_t kLimit = uint64_t{1} << 60;
  exact = Extend<T>(a);
  if (sizeof(T) == 8 && !(HasSmallSteps(a) && a.base + kLimit < 2 * kLimit)) {
    return false;
  }
  const Range spread = IsUniform(a) ? Range() : Spread(exact, last);
  const auto base = static_cast<int64_t>(exact.base);
  range = {base + spread.min, base + spread.max};
  return range.min >= static_cast<int64_t>(std::numeric_limits<T>::min()) &&
         (sizeof(T) == 8 ||
          range.max <= static_cast<int64_t>(std::numeric_limits<T>::max()));
}

// The range of `a - b`, taken as `T`s.
template <typename T>
[[gnu::always_inline]] inline bool RangeOfDifference(const Affine& a,
                                                     const Affine& b,
                                                     const Index3& last,
                                                     Range& range) {
  Affine exact_a;
  Affine exact_b;
  Range range_b;
  if (!Exactly<T>(a, last, exact_a, range) ||
      !Exactly<T>(b, last, exact_b, range_b)) {
    return false;
  }
  range = {range.min - range_b.max, range.max - range_b.min};
  return true;
}

// Divides exact numbers by a positive `divisor`, rounding down.
bool Divide(const Affine& exact, int64_t divisor, const Index3& last,
            Affine& quotient, Affine& remainder);

// `a & b`, in a register of `bits` bits.
bool CommonBits(const Affine& a, const Affine& b, int bits, const Index3& last,
                Affine& common);

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_SIMD_AFFINE_H_
