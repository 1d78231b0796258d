// What GPUs only approximate. The scalar functions give the nearest result.

struct ApproximateRatio : Rounded<Ratio> {
  // The reciprocal of such a divisor is taken to be 0.
  static MGPU_INLINE auto IsOdd(auto /*result*/, auto /*a*/, auto b) {
    return (As<uint32_t>(b) & 0x7FFF'FFFF) > 0x7E80'0000;
  }
};

// `Function::Estimate` maps doubles to doubles, with a relative error below
// 2^-40 or else a NaN. That nearly always settles which float is the nearest.
template <typename Function>
struct Nearest : InDoubles, MayGiveUp {
  template <typename V>
  static MGPU_INLINE V Apply(V a) {
    constexpr double kMargin = 0x1p-38;
    const auto estimate = Function::Estimate(To<double>(a));
    const V inner = To<float>(estimate * (1 - kMargin));
    const V outer = To<float>(estimate * (1 + kMargin));
    return inner == outer ? inner : Splat<V>(kUnsure);
  }
};

struct ReciprocalRoot {
  static MGPU_INLINE auto Estimate(auto x) { return 1 / SquareRoot(x); }
};

struct PowerOfTwo {
  template <typename V>
  static MGPU_INLINE V Estimate(V x) {
    // Beyond these, a float is 0 or infinite.
    x = x < -200 ? V{} - 200 : x > 200 ? V{} + 200 : x;
    // The sum has no fraction, and its low bits are the nearest whole number.
    constexpr double kLarge = 0x1.8p52;
    const V whole = x + kLarge;
    const V rest = (x - (whole - kLarge)) * std::numbers::ln2;
    V series = V{} + 1;
#pragma GCC unroll 10
    for (int n = 10; n > 0; --n) series = 1 + rest * (1.0 / n) * series;
    return series * As<double>((As<uint64_t>(whole) + 1023) << 52);
  }
};

struct BinaryLogarithm {
  template <typename V>
  static MGPU_INLINE V Estimate(V x) {
    // x = 2^exponent * m, where m is from the root of 1/2 to that of 2.
    constexpr auto kLeast = std::bit_cast<uint64_t>(std::numbers::sqrt2 / 2);
    const auto scale = (As<uint64_t>(x) - kLeast) & uint64_t{0xFFF} << 52;
    const V exponent = To<double>(To<int32_t>(scale >> 32) >> 20);
    const V m = As<double>(As<uint64_t>(x) - scale);
    // ln m = 2 artanh s
    const V s = (m - 1) / (m + 1);
    V series = {};
#pragma GCC unroll 8
    for (int n = 15; n > 0; n -= 2) series = 1.0 / n + s * s * series;
    return ((x > 0) & (x < HUGE_VAL))
               ? exponent + 2 * std::numbers::log2e * s * series
               : Splat<V>(~uint64_t{0});
  }
};
