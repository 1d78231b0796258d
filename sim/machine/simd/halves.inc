// Floats of 16 bits, which are computed as floats of 32.

struct FromHalf {
  static MGPU_INLINE auto IsOdd(auto /*result*/, auto a) {
    return (a & 0x7C00) == 0x7C00;
  }
  static MGPU_INLINE auto Apply(auto a) {
#ifdef MGPU_INTRINSIC
    using Packed = Vec<long long, kLanesOf<long long> / 2>;
    return BitCast<decltype(a)>(
        MGPU_INTRINSIC(cvtph_ps)(BitCast<Packed>(To<uint16_t>(a))));
#else
    const auto size = a & 0x7FFF;
    const auto subnormal =
        As<uint32_t>(To<float>(As<int32_t>(size)) * 0x1p-24F);
    return (size < 0x400 ? subnormal : (size << 13) + ((127 - 15) << 23)) |
           (a & 0x8000) << 16;
#endif
  }
};

struct ToHalf {
  static MGPU_INLINE auto IsOdd(auto /*result*/, auto a) {
    return (a & 0x7FFF'FFFF) >= (127 + 16) << 23;
  }
  static MGPU_INLINE auto Apply(auto a) {
#ifdef MGPU_INTRINSIC
    return To<uint32_t>(BitCast<Vec<uint16_t, kLanesOf<float>>>(
        MGPU_INTRINSIC(cvtps_ph)(As<float>(a), _MM_FROUND_TO_NEAREST_INT)));
#else
    const auto size = a & 0x7FFF'FFFF;
    // Beside 0.5, a float's last bit is worth as much as a subnormal half's.
    const auto subnormal = As<uint32_t>(As<float>(size) + 0.5F) & 0xFFFF;
    const auto normal =
        (size - ((127 - 15) << 23) + 0xFFF + (size >> 13 & 1)) >> 13;
    return (size < (127 - 14) << 23 ? subnormal : normal) | (a >> 16 & 0x8000);
#endif
  }
};

struct FromBrain {
  static MGPU_INLINE auto IsOdd(auto /*result*/, auto a) {
    return (a & 0x7FFF) > 0x7F80;
  }
  static MGPU_INLINE auto Apply(auto a) { return a << 16; }
};

struct ToBrain {
  static MGPU_INLINE auto IsOdd(auto /*result*/, auto a) {
    return (a & 0x7FFF'FFFF) > 0x7F80'0000;
  }
  static MGPU_INLINE auto Apply(auto a) {
    return (a + 0x7FFF + (a >> 16 & 1)) >> 16;
  }
};

// Each format names the sources whose products a float may not hold exactly.
struct Half {
  using From = FromHalf;
  using To = ToHalf;
  static MGPU_INLINE auto IsExtreme(auto a) { return From::IsOdd(a, a); }
};
struct Brain {
  using From = FromBrain;
  using To = ToBrain;
  static MGPU_INLINE auto IsExtreme(auto a) {
    const auto size = a & 0x7FFF;
    return (size != 0) & (size - ((127 - 60) << 7) >= 120 << 7);
  }
};

// A float has so many more bits that a sum or a product may be rounded twice.
template <typename Operation, typename Format>
struct OnShortFloats {
  static MGPU_INLINE auto IsOdd(auto result, auto... sources) {
    return (Format::To::IsOdd(result, Wide(sources...)) | ... |
            Format::IsExtreme(sources));
  }
  static MGPU_INLINE auto Apply(auto... sources) {
    return Format::To::Apply(Wide(sources...));
  }
  static MGPU_INLINE auto Wide(auto... sources) {
    return As<uint32_t>(
        Operation::Apply(As<float>(Format::From::Apply(sources))...));
  }
};

// A multiply-add may not, where the first rounding lands on a tie of the
// second. It gives a NaN there.
struct FusedShort {
  template <typename V>
  static MGPU_INLINE V Apply(V a, V b, V c) {
    const V sum = a * b + c;
    return ((As<uint32_t>(sum) & 0xFFF) != 0) | IsExactSum(sum, a * b, c)
               ? sum
               : Splat<V>(MayGiveUp::kUnsure);
  }
};

template <typename Test, typename Format>
struct CompareShortFloats {
  static MGPU_INLINE auto IsOdd(auto result, auto a, auto b) {
    return Format::From::IsOdd(result, a) | Format::From::IsOdd(result, b);
  }
  static MGPU_INLINE auto Apply(auto a, auto b) {
    return Test::Apply(As<float>(Format::From::Apply(a)),
                       As<float>(Format::From::Apply(b)));
  }
};

// Two floats become a pair, with `a` in its upper half.
template <typename Format>
struct ToPair {
  static MGPU_INLINE auto IsOdd(auto result, auto a, auto b) {
    return Format::To::IsOdd(result, a) | Format::To::IsOdd(result, b);
  }
  static MGPU_INLINE auto Apply(auto a, auto b) {
    return Format::To::Apply(a) << 16 | Format::To::Apply(b);
  }
};

template <typename Operation>
struct OnPairs {
  static MGPU_INLINE auto IsOdd(auto result, auto... sources) {
    return Operation::IsOdd(result, sources...) |
           Operation::IsOdd(result >> 16, (sources >> 16)...);
  }
  static MGPU_INLINE auto Apply(auto... sources) {
    return Operation::Apply(sources...) | Operation::Apply((sources >> 16)...)
                                              << 16;
  }
};
