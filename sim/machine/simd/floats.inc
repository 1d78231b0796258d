// Operations on floats and doubles whose results IEEE 754 fixes.

template <typename V>
MGPU_INLINE auto IsNan(V a) {
  return Unequal::Apply(a, a);
}

template <typename V>
MGPU_INLINE auto SignBits() {
  using T = ScalarOf<V>;
  return Splat<Vec<Word<T>, kCount<V>>>(uint64_t{1} << (8 * sizeof(T) - 1));
}

// In single precision every NaN is the same one. In double precision they carry
// payloads, by rules that are left to the scalar function.
template <typename Operation>
struct Rounded {
  static MGPU_INLINE auto Apply(auto... sources) {
    const auto result = Operation::Apply(sources...);
    using V = std::remove_const_t<decltype(result)>;
    if constexpr (sizeof(ScalarOf<V>) == 8) return result;
    return IsNan(result) ? Splat<V>(0x7FFF'FFFF) : result;
  }
  template <typename V>
    requires(sizeof(ScalarOf<V>) == 8)
  static MGPU_INLINE auto IsOdd(V result, auto... /*sources*/) {
    return IsNan(result);
  }
};

struct Ratio {
  static MGPU_INLINE auto Apply(auto a, auto b) { return a / b; }
};
struct Reciprocal {
  static MGPU_INLINE auto Apply(auto a) { return 1 / a; }
};
struct Root {
  static MGPU_INLINE auto Apply(auto a) { return SquareRoot(a); }
};
struct Fused {
  static MGPU_INLINE auto Apply(auto a, auto b, auto c) {
    return FusedMultiplyAdd(a, b, c);
  }
};

// A base for operations that leave a NaN source to the scalar function.
struct OnNumbers {
  static MGPU_INLINE auto IsOdd(auto /*result*/, auto... sources) {
    return (IsNan(sources) | ...);
  }
};

template <bool kClearSign>
struct ChangeSign {
  template <typename V>
  static MGPU_INLINE auto Apply(V a) {
    const auto bits = As<Word<ScalarOf<V>>>(a);
    return BitCast<V>(kClearSign ? bits & ~SignBits<V>()
                                 : bits ^ SignBits<V>());
  }
};

struct CopySign {
  template <typename V>
  static MGPU_INLINE auto Apply(V a, V b) {
    return (a & SignBits<V>()) | (b & ~SignBits<V>());
  }
};

// -0 is less than +0.
template <bool kLeast>
struct FloatExtreme : OnNumbers {
  template <typename V>
  static MGPU_INLINE auto Apply(V a, V b) {
    const auto x = As<Word<ScalarOf<V>>>(a);
    const auto y = As<Word<ScalarOf<V>>>(b);
    return a == b  ? (kLeast ? x | y : x & y)
           : a < b ? (kLeast ? x : y)
                   : (kLeast ? y : x);
  }
};

template <typename T>
struct ToFloat {
  static MGPU_INLINE auto Apply(auto a) { return To<T>(a); }
};

template <typename T>
struct ChangePrecision : ToFloat<T> {
  static MGPU_INLINE auto IsOdd(auto result, auto a) {
    if constexpr (sizeof(T) == 8) {
      return IsNan(result);
    } else {
      return IsNan(a);
    }
  }
};

// Toward zero, where the result fits a 32-bit `T` and is not its lowest value.
template <typename T>
struct Truncate {
  template <typename V>
  static MGPU_INLINE auto Fits(V a) {
    constexpr auto kLimit = static_cast<ScalarOf<V>>(uint64_t{1} << 31);
    return (a < kLimit) & (a > (std::is_signed_v<T> ? -kLimit : -1));
  }
  static MGPU_INLINE auto IsOdd(auto /*result*/, auto a) { return ~Fits(a); }
  template <typename V>
  static MGPU_INLINE auto Apply(V a) {
    return To<int32_t>(Fits(a) ? a : V{});
  }
};

enum class Direction { kNearest, kDown, kUp, kTowardZero };

// Rounds to a whole number by adding one so large that it has no fraction.
template <Direction kDirection>
struct RoundToWhole : OnNumbers {
  template <typename V>
  static MGPU_INLINE auto Apply(V a) {
    using T = ScalarOf<V>;
    constexpr T kLarge = sizeof(T) == 4 ? 0x1p23 : 0x1p52;
    const auto sign = As<Word<T>>(a) & SignBits<V>();
    const V size = As<T>(As<Word<T>>(a) ^ sign);
    V whole = size < kLarge ? (size + kLarge) - kLarge : size;
    const V below = whole > size ? whole - 1 : whole;
    const V above = whole < size ? whole + 1 : whole;
    if (kDirection == Direction::kTowardZero) whole = below;
    if (kDirection == Direction::kDown) whole = a < 0 ? above : below;
    if (kDirection == Direction::kUp) whole = a < 0 ? below : above;
    return As<Word<T>>(whole) | sign;
  }
};

template <Direction kDirection>
struct RoundToInteger {
  template <typename V>
  static MGPU_INLINE V Whole(V a) {
    return As<ScalarOf<V>>(RoundToWhole<kDirection>::Apply(a));
  }
  static MGPU_INLINE auto IsOdd(auto result, auto a) {
    return Truncate<int32_t>::IsOdd(result, Whole(a));
  }
  static MGPU_INLINE auto Apply(auto a) {
    return Truncate<int32_t>::Apply(Whole(a));
  }
};

struct Saturate {
  template <typename V>
  static MGPU_INLINE auto Apply(V a) {
    return a > 0 ? (a < 1 ? a : V{} + 1) : V{};
  }
};

// A base for operations whose result is a NaN where they are unsure of it.
struct MayGiveUp {
  static constexpr uint32_t kUnsure = 0x7FFF'FFFF;
  static MGPU_INLINE auto IsOdd(auto result, auto... /*sources*/) {
    return IsNan(result);
  }
};

// Whether `sum` is `a + b` with nothing rounded off.
MGPU_INLINE auto IsExactSum(auto sum, auto a, auto b) {
  return (sum - a == b) & (sum - b == a);
}

// A multiply-add that rounds down or toward zero, as math libraries use. The
// product is exact.
template <Direction kDirection>
struct Directed : InDoubles, MayGiveUp {
  template <typename V>
  static MGPU_INLINE V Apply(V a, V b, V c) {
    const auto product = To<double>(a) * To<double>(b);
    const auto sum = product + To<double>(c);
    // The bits that a normal float lacks.
    constexpr uint64_t kExtra = (1 << 29) - 1;
    auto bits = As<uint64_t>(sum);
    const auto sure =
        (((bits & kExtra) != 0) | IsExactSum(sum, product, To<double>(c))) &
        (sum * sum > 0x1p-250) & (sum * sum < 0x1p250);
    if (kDirection == Direction::kDown) bits += As<uint64_t>(sum < 0) & kExtra;
    // All ones are a NaN.
    return To<float>(As<double>((bits & ~kExtra) | ~As<uint64_t>(sure)));
  }
  template <typename V>
  static MGPU_INLINE V Apply(V a, V b) {
    return Apply(a, V{} + 1, b);
  }
};

// An operation on floats that leaves to the scalar function the lanes that
// flushing subnormal numbers may change. So it serves with or without that.
struct MayFlush {};
template <typename Operation>
struct Flushing : Operation, MayFlush {
  static MGPU_INLINE auto IsOdd(auto result, auto... sources) {
    auto odd = (IsTiny(sources) | ...);
    if constexpr (std::is_floating_point_v<ScalarOf<decltype(result)>>) {
      odd |= IsTiny(result);
    }
    if constexpr (requires { Operation::IsOdd(result, sources...); }) {
      odd |= Operation::IsOdd(result, sources...);
    }
    return odd;
  }
  // Subnormal, or the least normal number, which a subnormal one may round to.
  static MGPU_INLINE auto IsTiny(auto a) {
    return (As<uint32_t>(a) & 0x7FFF'FFFF) - 1 < 0x0080'0000;
  }
};
