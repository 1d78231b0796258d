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

// The sum of x^n / `divisors[n]`.
template <typename V, size_t kTerms>
MGPU_INLINE V Series(V x, const double (&divisors)[kTerms]) {
  V sum = V{} + 1 / divisors[kTerms - 1];
#pragma GCC unroll 16
  for (size_t n = kTerms - 1; n > 0; --n) {
    const V term = V{} + 1 / divisors[n - 1];
    sum = kLevel == Simd::kPortable ? sum * x + term
                                    : FusedMultiplyAdd(sum, x, term);
  }
  return sum;
}

struct ReciprocalRoot {
  static MGPU_INLINE auto Apply(auto x) { return Estimate(x); }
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
    const V series = Series(rest, {1., 1., 2., 6., 24., 120., 720., 5040.,
                                   40320., 362880., 3628800.});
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
    const V series = Series(s * s, {1., 3., 5., 7., 9., 11., 13., 15.});
    return ((x > 0) & (x < HUGE_VAL))
               ? exponent + 2 * std::numbers::log2e * s * series
               : Splat<V>(~uint64_t{0});
  }
};

struct Exponential {
  static MGPU_INLINE auto Estimate(auto x) {
    return PowerOfTwo::Estimate(x * std::numbers::log2e);
  }
};

struct NaturalLogarithm {
  static MGPU_INLINE auto Estimate(auto x) {
    return BinaryLogarithm::Estimate(x) * std::numbers::ln2;
  }
};

struct HyperbolicTangent {
  template <typename V>
  static MGPU_INLINE V Estimate(V x) {
    const V power = Exponential::Estimate(x + x);
    // Near 0 the difference would cancel.
    return x * x < 0x1p-20 ? x * (1 - x * x * (1.0 / 3))
                           : (power - 1) / (power + 1);
  }
};

// sin x, or with `kQuarterTurn` cos x.
template <bool kQuarterTurn>
struct Sine {
  template <typename V>
  static MGPU_INLINE V Estimate(V x) {
    // Pi in two parts. The first is so short that its multiples are exact.
    constexpr double kHigh = 0x1.921FB54p1;
    constexpr double kLow = 0x1.10B4611A62633p-29;
    constexpr double kShift = kQuarterTurn ? 0.5 : 0;
    constexpr double kLarge = 0x1.8p52;
    const V whole = (x * std::numbers::inv_pi + kShift) + kLarge;
    const V half_turns = (whole - kLarge) - kShift;
    const V rest = (x - half_turns * kHigh) - half_turns * kLow;
    const V series =
        Series(-rest * rest, {1., 6., 120., 5040., 362880., 39916800.,
                              6227020800., 1307674368000., 355687428096000.});
    const auto bits = As<uint64_t>(rest * series) ^ As<uint64_t>(whole) << 63;
    // Too little may be left of a large angle.
    return ((x * x < 0x1p40) & (rest * rest >= x * x * 0x1p-72))
               ? As<double>(bits)
               : Splat<V>(~uint64_t{0});
  }
};
