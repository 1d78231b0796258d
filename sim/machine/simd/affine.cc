#include "sim/machine/simd/affine.h"

#include <bit>
#include <cstdint>

namespace mgpu::sim {
namespace {

class Divisor {
 public:
  explicit Divisor(int64_t value)
      : value_(value),
        shift_((value & (value - 1)) == 0 ? std::countr_zero<uint64_t>(value)
                                          : -1) {}

  int64_t Floor(int64_t n) const {
    if (shift_ >= 0) return n >> shift_;
    return n / value_ - (n % value_ < 0 ? 1 : 0);
  }
  // A coefficient goes to the quotient whole, or not at all.
  uint64_t Step(uint64_t step) const {
    const uint64_t quotient = Floor(static_cast<int64_t>(step));
    return quotient * value_ == step ? quotient : 0;
  }

 private:
  int64_t value_;
  int shift_;
};

// `a` modulo 2^count.
bool LowBits(const Affine& a, int count, int bits, const Index3& last,
             Affine& low) {
  constexpr int kMaxCount = 56;
  low = a;
  if (count >= bits) return true;
  if (count > kMaxCount || !HasSmallSteps(a)) return false;
  const int64_t modulus = int64_t{1} << count;
  low.base &= modulus - 1;
  Affine high;
  return Divide(Affine(low), modulus, last, high, low);
}

// `a & mask`, where the mask is one run of ones.
bool Mask(const Affine& a, uint64_t mask, int bits, const Index3& last,
          Affine& masked) {
  if (bits == 32) mask = static_cast<uint32_t>(mask);
  masked = {};
  if (mask == 0) return true;
  const int begin = std::countr_zero(mask);
  const int end = std::bit_width(mask);
  Affine below;
  if (std::countr_one(mask >> begin) != end - begin ||
      !LowBits(a, end, bits, last, masked) ||
      (begin != 0 && !LowBits(a, begin, bits, last, below))) {
    return false;
  }
  masked = masked - below;
  return true;
}

// Whether every bit of `low` is below every bit of `high`.
bool IsBelow(const Affine& low, const Affine& high, const Index3& last) {
  Affine exact;
  Range range;
  return Exactly<uint64_t>(low, last, exact, range) &&
         static_cast<int>(std::bit_width<uint64_t>(range.max)) <=
             std::countr_zero(high.base | high.x | high.y | high.z);
}

}  // namespace

bool Divide(const Affine& exact, int64_t divisor, const Index3& last,
            Affine& quotient, Affine& remainder) {
  const Divisor by(divisor);
  quotient = {0, by.Step(exact.x), by.Step(exact.y), by.Step(exact.z)};
  remainder = exact - quotient * divisor;
  const Range spread = Spread(remainder, last);
  quotient.base = by.Floor(static_cast<int64_t>(exact.base) + spread.min);
  remainder.base -= quotient.base * divisor;
  return static_cast<int64_t>(remainder.base) + spread.max < divisor;
}

bool CommonBits(const Affine& a, const Affine& b, int bits, const Index3& last,
                Affine& common) {
  const Affine x = bits == 32 ? Extend<uint32_t>(a) : a;
  const Affine y = bits == 32 ? Extend<uint32_t>(b) : b;
  common = {};
  if (IsBelow(x, y, last) || IsBelow(y, x, last)) return true;
  if (IsUniform(y)) return Mask(x, y.base, bits, last, common);
  return IsUniform(x) && Mask(y, x.base, bits, last, common);
}

}  // namespace mgpu::sim
