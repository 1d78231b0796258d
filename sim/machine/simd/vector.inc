// Vectors, and the few things that the compilers' vector types cannot say.

constexpr size_t kVectorBytes = MGPU_VECTOR_BYTES;
constexpr Simd kLevel = kVectorBytes == 64   ? Simd::kAvx512
                        : kVectorBytes == 32 ? Simd::kAvx2
                                             : Simd::kPortable;

template <typename T>
constexpr size_t kLanesOf = kVectorBytes / sizeof(T);

template <typename T, size_t kLanes>
struct VectorOf {
  typedef T Type __attribute__((vector_size(kLanes * sizeof(T))));
};
template <typename T, size_t kLanes = kLanesOf<T>>
using Vec = typename VectorOf<T, kLanes>::Type;

template <typename V>
using ScalarOf = std::remove_cvref_t<decltype(std::declval<V>()[0])>;
template <typename V>
constexpr size_t kCount = sizeof(V) / sizeof(ScalarOf<V>);
// The unsigned integer with the size of a register's lane.
template <typename T>
using Word = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <typename V>
MGPU_INLINE V Load(const void* from) {
  V vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

template <typename V>
MGPU_INLINE void Store(void* to, V vector) {
  std::memcpy(to, &vector, sizeof vector);
}

template <typename To, typename From>
MGPU_INLINE To BitCast(From from) {
  return __builtin_bit_cast(To, from);
}

// The same bits, and the same number, in lanes of type `T`.
template <typename T, typename V>
MGPU_INLINE auto As(V vector) {
  return BitCast<Vec<T, kCount<V>>>(vector);
}
template <typename T, typename V>
MGPU_INLINE Vec<T, kCount<V>> To(V vector) {
  using Result = Vec<T, kCount<V>>;
#ifdef MGPU_INTRINSIC
  // GCC widens each half of a vector by itself.
  using S = ScalarOf<V>;
  if constexpr (sizeof(Result) == kVectorBytes &&
                2 * sizeof(V) == kVectorBytes) {
    using Half = Vec<long long, kLanesOf<long long> / 2>;
    [[maybe_unused]] const auto half = BitCast<Half>(vector);
    if constexpr (std::is_same_v<S, float> && std::is_same_v<T, double>) {
      return MGPU_INTRINSIC(cvtps_pd)(vector);
    } else if constexpr (std::is_same_v<S, int32_t> &&
                         std::is_same_v<T, double>) {
      return MGPU_INTRINSIC(cvtepi32_pd)(half);
    } else if constexpr (std::is_same_v<S, int32_t>) {
      return BitCast<Result>(MGPU_INTRINSIC(cvtepi32_epi64)(half));
    } else if constexpr (std::is_same_v<S, uint32_t> && std::is_integral_v<T>) {
      return BitCast<Result>(MGPU_INTRINSIC(cvtepu32_epi64)(half));
    } else if constexpr (std::is_same_v<S, uint16_t> && std::is_integral_v<T>) {
      return BitCast<Result>(MGPU_INTRINSIC(cvtepu16_epi32)(half));
    }
  }
#endif
  return __builtin_convertvector(vector, Result);
}

template <typename V>
MGPU_INLINE V Splat(uint64_t bits) {
  using W = Word<ScalarOf<V>>;
  return BitCast<V>(Vec<W, kCount<V>>{} + static_cast<W>(bits));
}

template <typename T>
constexpr std::array<T, kChunkLanes> kIota = {0, 1, 2,  3,  4,  5,  6,  7,
                                              8, 9, 10, 11, 12, 13, 14, 15};

// One bit for each lane of a comparison's result, which is a whole vector or
// half of one.
template <typename V>
  requires(sizeof(V) == kVectorBytes)
MGPU_INLINE uint32_t Bits(V mask) {
#if MGPU_VECTOR_BYTES == 64
  const auto vector = BitCast<__m512i>(mask);
  return kCount<V> == 8 ? _mm512_movepi64_mask(vector)
                        : _mm512_movepi32_mask(vector);
#elif MGPU_VECTOR_BYTES == 32
  return kCount<V> == 4 ? _mm256_movemask_pd(BitCast<__m256d>(mask))
                        : _mm256_movemask_ps(BitCast<__m256>(mask));
#else
  uint32_t bits = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < kCount<V>; ++i) bits |= mask[i] & 1U << i;
  return bits;
#endif
}

template <typename V>
  requires(2 * sizeof(V) == kVectorBytes)
MGPU_INLINE uint32_t Bits(V mask) {
  return Bits(To<int64_t>(mask));
}

// Lane i of `a` where bit i is set, and else of `b`. They are whole vectors.
template <typename V>
MGPU_INLINE V Select(uint32_t bits, V a, V b) {
#if MGPU_VECTOR_BYTES == 64
  const auto x = BitCast<__m512i>(a);
  const auto y = BitCast<__m512i>(b);
  return BitCast<V>(kCount<V> == 8 ? _mm512_mask_blend_epi64(bits, y, x)
                                   : _mm512_mask_blend_epi32(bits, y, x));
#elif MGPU_VECTOR_BYTES == 32
  using Halves = Vec<uint32_t>;
  const Halves lanes =
      Load<Halves>(&kIota<uint32_t>) / (sizeof(ScalarOf<V>) / 4);
  return BitCast<V>(
      _mm256_blendv_ps(BitCast<__m256>(b), BitCast<__m256>(a),
                       BitCast<__m256>(Splat<Halves>(bits) << (31 - lanes))));
#else
  // Tested in halves, since the oldest vectors compare nothing wider.
  using Halves = Vec<uint32_t>;
  const Halves lanes =
      Load<Halves>(&kIota<uint32_t>) / (sizeof(ScalarOf<V>) / 4);
  const Halves tested = Splat<Halves>(1) << lanes;
  const auto chosen = BitCast<Halves>((tested & bits) == tested);
  return BitCast<V>((BitCast<Halves>(a) & chosen) |
                    (BitCast<Halves>(b) & ~chosen));
#endif
}

// Reads only `count` lanes, which are fewer than a vector has.
template <typename T>
MGPU_INLINE Vec<T> LoadFirst(const void* from, size_t count) {
  [[maybe_unused]] const size_t words = count * sizeof(T) / sizeof(uint32_t);
#if MGPU_VECTOR_BYTES == 64
  return BitCast<Vec<T>>(_mm512_maskz_loadu_epi32((1U << words) - 1, from));
#elif MGPU_VECTOR_BYTES == 32
  const auto mask =
      Load<Vec<int32_t>>(&kIota<int32_t>) < static_cast<int32_t>(words);
  return BitCast<Vec<T>>(_mm256_maskload_epi32(static_cast<const int*>(from),
                                               BitCast<__m256i>(mask)));
#else
  Vec<T> vector = {};
  for (size_t i = 0; i < count; ++i)
    vector[i] = Load<T>(static_cast<const T*>(from) + i);
  return vector;
#endif
}

// Copies the lanes `mask` of a chunk, and touches no other on either side.
template <typename T>
MGPU_INLINE void CopyLanes(uintptr_t to, uintptr_t from, uint32_t mask) {
  constexpr uint32_t kAll = (1U << kLanesOf<T>)-1;
#pragma GCC unroll 8
  for (size_t at = 0; at < kChunkLanes * sizeof(T); at += kVectorBytes) {
    auto* target = reinterpret_cast<std::byte*>(to + at);
    const auto* source = reinterpret_cast<const std::byte*>(from + at);
    const uint32_t bits = mask >> at / sizeof(T) & kAll;
    if (bits == kAll) {
      Store(target, Load<Vec<T>>(source));
      continue;
    }
#if MGPU_VECTOR_BYTES == 64
    if constexpr (sizeof(T) == 8) {
      _mm512_mask_storeu_epi64(target, bits,
                               _mm512_maskz_loadu_epi64(bits, source));
    } else {
      _mm512_mask_storeu_epi32(target, bits,
                               _mm512_maskz_loadu_epi32(bits, source));
    }
#else
    for (uint32_t i : SetBits(bits)) {
      std::memcpy(target + i * sizeof(T), source + i * sizeof(T), sizeof(T));
    }
#endif
  }
}

template <typename V>
MGPU_INLINE V FusedMultiplyAdd(V a, V b, V c) {
  [[maybe_unused]] constexpr bool kSingle = sizeof(ScalarOf<V>) == 4;
#if MGPU_VECTOR_BYTES == 64
  if constexpr (kSingle) return _mm512_fmadd_ps(a, b, c);
  if constexpr (!kSingle) return _mm512_fmadd_pd(a, b, c);
#elif MGPU_VECTOR_BYTES == 32
  if constexpr (kSingle) return _mm256_fmadd_ps(a, b, c);
  if constexpr (!kSingle) return _mm256_fmadd_pd(a, b, c);
#else
  for (size_t i = 0; i < kCount<V>; ++i) c[i] = std::fma(a[i], b[i], c[i]);
  return c;
#endif
}

template <typename V>
MGPU_INLINE V SquareRoot(V a) {
  [[maybe_unused]] constexpr bool kSingle = sizeof(ScalarOf<V>) == 4;
#if MGPU_VECTOR_BYTES == 64
  if constexpr (kSingle) return _mm512_sqrt_ps(a);
  if constexpr (!kSingle) return _mm512_sqrt_pd(a);
#elif MGPU_VECTOR_BYTES == 32
  if constexpr (kSingle) return _mm256_sqrt_ps(a);
  if constexpr (!kSingle) return _mm256_sqrt_pd(a);
#else
  for (size_t i = 0; i < kCount<V>; ++i) a[i] = std::sqrt(a[i]);
  return a;
#endif
}
