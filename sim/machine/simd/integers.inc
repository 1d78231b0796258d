// Integer operations. Those that wrap take unsigned lanes.

// The product of two affine values, if one of them is uniform.
MGPU_INLINE bool Product(const Affine& a, const Affine& b, Affine& result) {
  if (IsUniform(b)) {
    result = a * b.base;
    return true;
  }
  result = b * a.base;
  return IsUniform(a);
}

struct Add {
  static MGPU_INLINE auto Apply(auto a, auto b) { return a + b; }
  static MGPU_INLINE bool Known(const Index3& /*last*/, Affine& result,
                                const Affine& a, const Affine& b) {
    result = a + b;
    return true;
  }
};

struct Subtract {
  static MGPU_INLINE auto Apply(auto a, auto b) { return a - b; }
  static MGPU_INLINE bool Known(const Index3& /*last*/, Affine& result,
                                const Affine& a, const Affine& b) {
    result = a - b;
    return true;
  }
};

// `kFrom - a`: a negation from 0, a complement from -1.
template <int kFrom>
struct SubtractFrom {
  static MGPU_INLINE auto Apply(auto a) {
    return Splat<decltype(a)>(kFrom) - a;
  }
  static MGPU_INLINE bool Known(const Index3& /*last*/, Affine& result,
                                const Affine& a) {
    result = Affine{static_cast<uint64_t>(kFrom)} - a;
    return true;
  }
};

struct Multiply {
  static MGPU_INLINE auto Apply(auto a, auto b) { return a * b; }
  static MGPU_INLINE bool Known(const Index3& /*last*/, Affine& result,
                                const Affine& a, const Affine& b) {
    return Product(a, b, result);
  }
};

template <typename T>
struct Widen {
  static MGPU_INLINE auto Apply(auto a) { return To<uint64_t>(a); }
  static MGPU_INLINE bool Known(const Index3& last, Affine& result,
                                const Affine& a) {
    Range range;
    return Exactly<T>(a, last, result, range);
  }
};

// The low bits of a lane, extended as a `T`, in a lane of type `Result`.
template <typename T, typename Result>
struct Cut {
  static MGPU_INLINE auto Apply(auto a) {
    using Lane = std::conditional_t<std::is_signed_v<T>,
                                    std::make_signed_t<Result>, Result>;
    constexpr int kUnused = 8 * (sizeof(Result) - sizeof(T));
    return As<Lane>(To<Result>(a) << kUnused) >> kUnused;
  }
  static MGPU_INLINE bool Known(const Index3& last, Affine& result,
                                const Affine& a) {
    result = Extend<uint64_t>(a);
    return sizeof(T) == sizeof(Result) || Widen<T>::Known(last, result, a);
  }
};

template <typename T>
struct MultiplyWide {
  static MGPU_INLINE auto Apply(auto a, auto b) {
#ifdef MGPU_INTRINSIC
    const auto x = As<long long>(To<uint64_t>(a));
    const auto y = As<long long>(To<uint64_t>(b));
    return BitCast<Vec<uint64_t>>(std::is_signed_v<T>
                                      ? MGPU_INTRINSIC(mul_epi32)(x, y)
                                      : MGPU_INTRINSIC(mul_epu32)(x, y));
#else
    return To<uint64_t>(a) * To<uint64_t>(b);
#endif
  }
  static MGPU_INLINE bool Known(const Index3& last, Affine& result,
                                const Affine& a, const Affine& b) {
    const bool swap = !IsUniform(b);
    if ((swap && !IsUniform(a)) || !Widen<T>::Known(last, result, swap ? b : a))
      return false;
    result = result * static_cast<T>((swap ? a : b).base);
    return true;
  }
};

template <typename Multiplication>
struct ThenAdd {
  static MGPU_INLINE auto Apply(auto a, auto b, auto c) {
    return Multiplication::Apply(a, b) + c;
  }
  static MGPU_INLINE bool Known(const Index3& last, Affine& result,
                                const Affine& a, const Affine& b,
                                const Affine& c) {
    if (!Multiplication::Known(last, result, a, b)) return false;
    result = result + c;
    return true;
  }
};

struct MultiplyHigh {
  static MGPU_INLINE auto Apply(auto a, auto b) {
    using T = ScalarOf<decltype(a)>;
    using W = Word<T>;
    constexpr int kHalf = 4 * sizeof(T);
    constexpr W kLow = (W{1} << kHalf) - 1;
    const auto x = As<W>(a);
    const auto y = As<W>(b);
    const auto middle =
        (x >> kHalf) * (y & kLow) + ((x & kLow) * (y & kLow) >> kHalf);
    const auto other = (x & kLow) * (y >> kHalf) + (middle & kLow);
    auto high =
        (x >> kHalf) * (y >> kHalf) + (middle >> kHalf) + (other >> kHalf);
    if constexpr (std::is_signed_v<T>)
      high -= (As<W>(a < 0) & y) + (As<W>(b < 0) & x);
    return high;
  }
};

// A double holds a quotient of 32-bit numbers closely enough.
template <typename T, bool kRemainder>
struct Quotient : InDoubles {
  using Small = std::conditional_t<sizeof(T) == 4, T, int32_t>;

  // The quotient must fit in an int32_t.
  static MGPU_INLINE auto IsOdd(auto /*result*/, auto a, auto b) {
    if constexpr (sizeof(T) == 8) {
      return ((a | b | (b - 1)) >> 31) != 0;
    } else {
      return (b == 0) |
             ((a >> 31 != 0) & (b == (std::is_signed_v<T> ? ~0U : 1)));
    }
  }
  static MGPU_INLINE auto Apply(auto a, auto b) {
    const auto divisor = IsOdd(a, a, b) ? Splat<decltype(b)>(2) : b;
    const auto whole =
        To<int32_t>(To<double>(To<Small>(a)) / To<double>(To<Small>(divisor)));
    const auto quotient = To<Word<T>>(whole);
    if constexpr (kRemainder) return a - quotient * b;
    return quotient;
  }
  static MGPU_INLINE bool Known(const Index3& last, Affine& result,
                                const Affine& a, const Affine& b) {
    const auto divisor = static_cast<int64_t>(static_cast<T>(b.base));
    Affine exact;
    Affine unused;
    Range range;
    return IsUniform(b) && divisor > 0 && Exactly<T>(a, last, exact, range) &&
           range.min >= 0 &&
           Divide(exact, divisor, last, kRemainder ? unused : result,
                  kRemainder ? result : unused);
  }
};

template <typename T>
struct ShiftLeft {
  static constexpr uint32_t kBits = 8 * sizeof(T);
  static MGPU_INLINE auto Apply(auto a, auto b) {
    const auto amount = To<T>(b);
    return (a << (amount & (kBits - 1))) & As<T>(amount < kBits);
  }
  static MGPU_INLINE bool Known(const Index3& /*last*/, Affine& result,
                                const Affine& a, const Affine& b) {
    const auto amount = static_cast<uint32_t>(b.base);
    if (!IsUniform(b) || amount >= kBits) return false;
    result = {a.base << amount, a.x << amount, a.y << amount, a.z << amount};
    return true;
  }
};

template <typename T>
struct ShiftRight {
  static constexpr uint32_t kBits = 8 * sizeof(T);
  static MGPU_INLINE auto Apply(auto a, auto b) {
    const auto amount = To<Word<T>>(b);
    const auto too_far = As<T>(amount >= kBits);
    const auto shifted = a >> ((As<T>(amount) | too_far) & (kBits - 1));
    if constexpr (std::is_signed_v<T>) return shifted;
    return shifted & ~too_far;
  }
  static MGPU_INLINE bool Known(const Index3& last, Affine& result,
                                const Affine& a, const Affine& b) {
    const auto amount = static_cast<uint32_t>(b.base);
    if (IsUniform(a) && IsUniform(b) && amount < kBits) {
      result = {static_cast<uint64_t>(static_cast<T>(a.base) >> amount)};
      return true;
    }
    Affine exact;
    Affine quotient;  // Not `result`, which can then stay in registers.
    Affine remainder;
    Range range;
    if (!IsUniform(b) || amount >= kBits - 2 ||
        !Exactly<T>(a, last, exact, range) ||
        !Divide(exact, int64_t{1} << amount, last, quotient, remainder)) {
      return false;
    }
    result = Extend<uint64_t>(quotient);
    return true;
  }
};

// Rotations are made of these.
template <bool kLeft>
struct FunnelShift {
  static MGPU_INLINE auto Apply(auto low, auto high, auto amount) {
    const auto n = amount & 31;
    return kLeft ? high << n | low >> 1 >> (31 - n)
                 : low >> n | high << 1 << (31 - n);
  }
};

template <typename T>
struct ExtractField {
  static MGPU_INLINE auto IsOdd(auto /*result*/, auto /*a*/, auto start,
                                auto length) {
    return To<T>(start | length) > 0xFF;
  }
  static MGPU_INLINE auto Apply(auto a, auto start, auto length) {
    const auto ones = Splat<decltype(a)>(~uint64_t{0});
    return ShiftRight<T>::Apply(a, start) & ~ShiftLeft<T>::Apply(ones, length);
  }
};

struct And {
  static constexpr int kSums = 0;
  static constexpr int kCommons = 1;
  static MGPU_INLINE auto Apply(auto a, auto b) { return a & b; }
};
struct Or {
  static constexpr int kSums = 1;
  static constexpr int kCommons = -1;
  static MGPU_INLINE auto Apply(auto a, auto b) { return a | b; }
};
struct Xor {
  static constexpr int kSums = 1;
  static constexpr int kCommons = -2;
  static MGPU_INLINE auto Apply(auto a, auto b) { return a ^ b; }
};

// Each is so many times `a + b`, plus so many times `a & b`.
template <typename Logic, typename T>
struct Bitwise : Logic {
  static MGPU_INLINE bool Known(const Index3& last, Affine& result,
                                const Affine& a, const Affine& b) {
    if (IsUniform(a) && IsUniform(b)) {
      result = {Logic::Apply(a.base, b.base)};
      return true;
    }
    Affine common;
    if (!CommonBits(a, b, 8 * sizeof(T), last, common)) return false;
    result = (a + b) * Logic::kSums + common * Logic::kCommons;
    return true;
  }
};

template <typename T, bool kLeast>
struct Extreme {
  static MGPU_INLINE auto Apply(auto a, auto b) {
    return kLeast ? (a < b ? a : b) : (a < b ? b : a);
  }
  static MGPU_INLINE bool Known(const Index3& last, Affine& result,
                                const Affine& a, const Affine& b) {
    Range range;
    if (!RangeOfDifference<T>(a, b, last, range)) return false;
    result = (range.max <= 0) == kLeast ? a : b;
    return range.max <= 0 || range.min >= 0;
  }
};

struct Magnitude {
  static MGPU_INLINE auto Apply(auto a) {
    using T = ScalarOf<decltype(a)>;
    return As<std::make_signed_t<T>>(a) < 0 ? -a : a;
  }
};

// An operation on 16-bit `T`s, as one on 32-bit lanes.
template <typename Operation, typename T>
struct OnHalves {
  static MGPU_INLINE auto Apply(auto... sources) {
    return Operation::Apply(Cut<T, uint32_t>::Apply(sources)...);
  }
};

template <typename T>
struct ShiftHalfRight {
  static MGPU_INLINE auto Apply(auto a, auto b) {
    const auto whole = Cut<T, uint32_t>::Apply(a);
    return ShiftRight<ScalarOf<decltype(whole)>>::Apply(whole, b);
  }
};

struct UpperHalfOfProduct {
  static MGPU_INLINE auto Apply(auto a, auto b) { return a * b >> 16; }
};

struct CountOnes {
  static MGPU_INLINE auto Apply(auto a) {
    a -= a >> 1 & 0x5555'5555;
    a = (a & 0x3333'3333) + (a >> 2 & 0x3333'3333);
    return ((a + (a >> 4)) & 0x0F0F'0F0F) * 0x0101'0101 >> 24;
  }
};

struct CountLeadingZeros {
  static MGPU_INLINE auto Apply(auto a) {
#pragma GCC unroll 5
    for (int i = 0; i < 5; ++i) a |= a >> (1 << i);
    return CountOnes::Apply(~a);
  }
};

struct ReverseBits {
  static MGPU_INLINE auto Apply(auto a) {
#pragma GCC unroll 5
    for (int i = 0; i < 5; ++i) {
      const uint32_t low = UINT32_MAX / ((1U << (1 << i)) + 1);
      a = (a & low) << (1 << i) | (a >> (1 << i) & low);
    }
    return a;
  }
};

struct PermuteBytes {
  static MGPU_INLINE auto Apply(auto low, auto high, auto selectors) {
    decltype(low) result = {};
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i, selectors >>= 4) {
      const auto byte =
          ((selectors & 4) != 0 ? high : low) >> (selectors & 3) * 8 & 0xFF;
      result |= ((selectors & 8) != 0 ? (byte >> 7) * 0xFF : byte) << 8 * i;
    }
    return result;
  }
};
