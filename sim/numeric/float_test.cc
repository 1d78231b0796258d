#include "sim/numeric/float.h"

#include <gtest/gtest.h>

#include <bit>
#include <cfenv>
#include <cmath>
#include <cstdint>
#include <random>
#include <utility>

namespace mgpu::numeric {
namespace {

using enum Rounding;

// Mostly near a power of two, with an exponent near 0 or near an end.
uint64_t RandomBits(FloatFormat f, std::mt19937_64& random) {
  const uint64_t centers[] = {0, f.one(), f.one() / 2, f.infinity()};
  uint64_t bits = centers[random() % 4];
  bits += (random() % 64 - 32) * f.min_normal() * (random() % 2);
  const uint64_t noise = random() >> (64 - f.fraction_bits);
  bits += (noise >> random() % 64) * (random() % 2 == 0 ? 1 : -1);
  return f.Magnitude(bits) | random() % 2 * f.sign();
}

// The host's processor is the model.
template <typename T, typename Bits>
void CompareWithHost(FloatFormat f, Rounding mode) {
  std::mt19937_64 random(static_cast<int>(mode));
  for (int i = 0; i < 20000; ++i) {
    const auto a = static_cast<Bits>(RandomBits(f, random));
    const auto b = static_cast<Bits>(RandomBits(f, random));
    const volatile T x = std::bit_cast<T>(a);
    const volatile T y = std::bit_cast<T>(b);
    // Every other addend all but cancels the product.
    const auto c = i % 2 == 0 ? static_cast<Bits>(RandomBits(f, random))
                              : std::bit_cast<Bits>(-x * y);
    const Real p = Decode(f, a);
    const Real q = Decode(f, b);
    const auto wide = static_cast<int64_t>(random() >> random() % 64);
    const std::pair<Real, T> results[] = {
        {Sum(p, q, mode), x + y},
        {Product(p, q), x * y},
        {Quotient(p, q), x / y},
        {SquareRoot(p), std::sqrt(x)},
        {Sum(Product(p, q), Decode(f, c), mode),
         std::fma(x, y, std::bit_cast<T>(c))},
        {RoundToIntegral(p, mode), std::nearbyint(x)},
        {FromInteger(std::abs(wide), wide < 0), static_cast<T>(wide)},
    };
    for (const auto& result : results) {
      const auto& [exact, host] = result;
      ASSERT_EQ(Encode(f, exact, mode),
                std::isnan(host) ? f.nan() : std::bit_cast<Bits>(host))
          << "operation " << &result - results << std::hex << " on " << a << " "
          << b << " " << c;
    }
  }
}

TEST(FloatTest, AgreesWithTheHostInEveryRoundingMode) {
  for (const auto& [mode, host] :
       {std::pair(kTowardZero, FE_TOWARDZERO), std::pair(kDown, FE_DOWNWARD),
        std::pair(kUp, FE_UPWARD), std::pair(kNearestEven, FE_TONEAREST)}) {
    SCOPED_TRACE(static_cast<int>(mode));
    std::fesetround(host);
    CompareWithHost<float, uint32_t>(kF32, mode);
    CompareWithHost<double, uint64_t>(kF64, mode);
  }
}

TEST(FloatTest, SmallFormatsRoundToTheirNeighbors) {
  for (const FloatFormat f : {kE4m3, kE5m2, kF16, kBf16}) {
    for (uint64_t bits = 0; bits < f.max_finite(); ++bits) {
      const double low = ToDouble(f, bits);
      const double tie = (low + ToDouble(f, bits + 1)) / 2;
      ASSERT_EQ(FromDouble(f, low, kUp), bits);
      ASSERT_EQ(FromDouble(f, tie), bits + bits % 2);
      ASSERT_EQ(FromDouble(f, tie, kNearestAway), bits + 1);
      ASSERT_EQ(FromDouble(f, -tie, kTowardZero), f.sign() | bits);
    }
  }
}

TEST(FloatTest, KnowsEachFormatsRange) {
  EXPECT_EQ(ToDouble(kE4m3, kE4m3.max_finite()), 448);
  EXPECT_EQ(ToDouble(kE5m2, kE5m2.max_finite()), 57344);
  EXPECT_EQ(ToDouble(kF16, kF16.max_finite()), 65504);
  EXPECT_EQ(ToDouble(kF16, 1), 0x1p-24);
  EXPECT_EQ(FromDouble(kF16, 65520), kF16.infinity());
  EXPECT_EQ(FromDouble(kE4m3, 480), kE4m3.nan());
}

TEST(FloatTest, MagnitudeSaturates) {
  const auto magnitude = [](double x) {
    return SaturatedMagnitude(Decode(kF64, std::bit_cast<uint64_t>(x)));
  };
  EXPECT_EQ(magnitude(-5), 5);
  EXPECT_EQ(magnitude(0x1p63), uint64_t{1} << 63);
  EXPECT_EQ(magnitude(0x1p64), UINT64_MAX);
  EXPECT_EQ(magnitude(INFINITY), UINT64_MAX);
}

}  // namespace
}  // namespace mgpu::numeric
