// Predicates: how they are made, combined and used.

using MaskPart = Vec<uint64_t>;

MGPU_INLINE MaskPart PartOf(const LaneMask& mask, size_t at) {
  return Load<MaskPart>(reinterpret_cast<const std::byte*>(&mask) + at);
}

MGPU_INLINE void SetPart(LaneMask& mask, size_t at, MaskPart part) {
  Store(reinterpret_cast<std::byte*>(&mask) + at, part);
}

// Part of the set of the lanes from `first` on.
MGPU_INLINE MaskPart LanesFrom(int32_t first, size_t at) {
  using Words = Vec<int32_t>;
  const Words skipped = first - (Load<Words>(&kIota<int32_t>) * 32 +
                                 static_cast<int32_t>(8 * at));
  const auto shift = As<uint32_t>((skipped > 0) & skipped & 31);
  return BitCast<MaskPart>(As<uint32_t>(skipped < 32) << shift);
}

// Repeats the first `period` lanes, which are whole chunks, up to lane `end`.
MGPU_INLINE void RepeatLanes(LaneMask& mask, size_t period, size_t end) {
  constexpr size_t kPieceBytes = 32;
  if (period % (8 * kPieceBytes) == 0) {
    auto* bytes = reinterpret_cast<std::byte*>(&mask);
    for (size_t at = period / 8; at < end / 8; at += kPieceBytes) {
      std::memcpy(bytes + at, bytes + at - period / 8, kPieceBytes);
    }
    return;
  }
  for (size_t at = period; at < end; at += kChunkLanes) {
    mask.set_chunk(at / kChunkLanes, mask.chunk((at - period) / kChunkLanes));
  }
}

// As `LaneMask::Chunks`.
MGPU_INLINE uint64_t ChunksOf(const LaneMask& lanes) {
#if MGPU_VECTOR_BYTES == 64
  const auto* halves = reinterpret_cast<const std::byte*>(&lanes);
  const auto low = Load<__m512i>(halves);
  const auto high = Load<__m512i>(halves + kVectorBytes);
  return _mm512_test_epi16_mask(low, low) |
         uint64_t{_mm512_test_epi16_mask(high, high)} << 32;
#elif MGPU_VECTOR_BYTES == 32
  uint64_t idle = 0;
#pragma GCC unroll 2
  for (size_t at = 0; at < sizeof(LaneMask); at += 2 * kVectorBytes) {
    const auto low = BitCast<Vec<int16_t>>(PartOf(lanes, at)) == 0;
    const auto high =
        BitCast<Vec<int16_t>>(PartOf(lanes, at + kVectorBytes)) == 0;
    const __m256i bytes = _mm256_permute4x64_epi64(
        _mm256_packs_epi16(BitCast<__m256i>(low), BitCast<__m256i>(high)),
        0xD8);
    idle |= uint64_t{static_cast<uint32_t>(_mm256_movemask_epi8(bytes))}
            << at / 2;
  }
  return ~idle;
#else
  return lanes.Chunks();
#endif
}

template <bool kBack>
[[gnu::noinline]] const Op* BranchByLane(Block& block, const Op* op) {
  Flow& flow = block.flow();
  const LaneMask& predicate = block[op->a].mask();
  // Those that stay active take the path with the lower op.
  const uint64_t flip = kBack ? -op->immediate : op->immediate - 1;
  alignas(kVectorBytes) LaneMask staying;
  alignas(kVectorBytes) LaneMask leaving;
#pragma GCC unroll 8
  for (size_t at = 0; at < sizeof(LaneMask); at += kVectorBytes) {
    const MaskPart stays = PartOf(predicate, at) ^ flip;
    SetPart(staying, at, PartOf(flow.active(), at) & stays);
    SetPart(leaving, at, PartOf(flow.active(), at) & ~stays);
  }
  const Op* later = kBack ? op + 1 : op->target;
  const uint64_t staying_chunks = ChunksOf(staying);
  if (staying_chunks == 0) return later;
  if (const uint64_t leaving_chunks = ChunksOf(leaving); leaving_chunks != 0) {
    flow.Split(staying, staying_chunks, leaving, leaving_chunks, later);
  }
  return kBack ? flow.Repeat(op) : op + 1;
}

template <bool kBack>
const Op* Branch(Block& block, const Op* op) {
  const Register& predicate = block[op->a];
  if (predicate.form != Form::kUniform) return BranchByLane<kBack>(block, op);
  if ((predicate.affine.base & 1) == op->immediate) return op + 1;
  return kBack ? block.flow().Repeat(op) : op->target;
}

// `Operation::Apply` works on bits. With one source, it gets that one twice.
template <typename Operation, bool kUnary = false>
const Op* CombinePredicates(Block& block, const Op* op) {
  const RegisterSlot second = kUnary ? op->a : op->b;
  const Register& a = block[op->a];
  const Register& b = block[second];
  if ((a.form | b.form) == Form::kUniform) {
    return SetKnown<bool>(block, op,
                          {Operation::Apply(a.affine.base, b.affine.base) & 1});
  }
  const LaneMask& x = block.ReadPredicate(op->a);
  const LaneMask& y = block.ReadPredicate(second);
  const Output<LaneMask> output(block, op);
#pragma GCC unroll 8
  for (size_t at = 0; at < sizeof(LaneMask); at += kVectorBytes) {
    SetPart(*output.lanes(), at,
            Operation::Apply(PartOf(x, at), PartOf(y, at)));
  }
  return output.Commit(block, op);
}

struct First {
  static MGPU_INLINE auto Apply(auto a, auto /*b*/) { return a; }
};
struct NotFirst {
  static MGPU_INLINE auto Apply(auto a, auto /*b*/) { return ~a; }
};

template <typename T>
const Op* Choose(Block& block, const Op* op) {
  const Register& condition = block[op->c];
  if (condition.form == Form::kUniform) {
    return CopyFrom<T>(block, op,
                       (condition.affine.base & 1) != 0 ? op->a : op->b);
  }
  if (LacksLanes(block[op->a]) || LacksLanes(block[op->b])) {
    return FillInputs(block, op, Choose<T>);
  }
  InputRoom room[2];
  const Input<T> a(block[op->a], room[0]);
  const Input<T> b(block[op->b], room[1]);
  const Output<T> output(block, op);
  const LaneMask& mask = condition.mask();
  for (size_t chunk : SetBits(block.flow().active_chunks())) {
    const uint32_t bits = mask.chunk(chunk);
#pragma GCC unroll 8
    for (size_t i = 0; i < kChunkLanes; i += kLanesOf<T>) {
      const size_t first = chunk * kChunkLanes;
      Store(output.lanes() + first + i,
            Select(bits >> i, a.From(first).At(i), b.From(first).At(i)));
    }
  }
  return output.Commit(block, op);
}

// Each of these works on numbers and on vectors.
struct Equal {
  static MGPU_INLINE auto Apply(auto a, auto b) { return a == b; }
};
struct Unequal {
  static MGPU_INLINE auto Apply(auto a, auto b) { return a != b; }
};
struct Less {
  static MGPU_INLINE auto Apply(auto a, auto b) { return a < b; }
};
struct AtMost {
  static MGPU_INLINE auto Apply(auto a, auto b) { return a <= b; }
};
struct Greater {
  static MGPU_INLINE auto Apply(auto a, auto b) { return a > b; }
};
struct AtLeast {
  static MGPU_INLINE auto Apply(auto a, auto b) { return a >= b; }
};

// A comparison of `T`s, which is uniform if the ranges of its sides decide it.
template <typename Test, typename T>
struct Compare : Test {
  static MGPU_INLINE bool Known(const Index3& last, Affine& result,
                                const Affine& a, const Affine& b) {
    if (IsUniform(a) && IsUniform(b)) {
      result = {Test::Apply(static_cast<T>(a.base), static_cast<T>(b.base))};
      return true;
    }
    Range range;
    if (!RangeOfDifference<T>(a, b, last, range)) return false;
    const bool holds = Test::Apply(range.min, 0);
    result = {holds};
    return Test::Apply(range.max, 0) == holds &&
           Test::Apply(std::clamp<int64_t>(0, range.min, range.max), 0) ==
               holds;
  }

  // Where the difference steps by 1, the lanes before its 0 all agree, and so
  // do those after it.
  static MGPU_INLINE bool KnownMask(const BlockShape& shape, LaneMask& mask,
                                    const Affine& a, const Affine& b) {
    Affine exact_a;
    Affine exact_b;
    Range range;
    if (!Exactly<T>(a, shape.last, exact_a, range) ||
        !Exactly<T>(b, shape.last, exact_b, range)) {
      return false;
    }
    const Affine difference = exact_a - exact_b;
    const auto step = static_cast<int64_t>(shape.LinearStep(difference));
    // If only x counts, every row is like the first.
    const uint32_t row = shape.size.x;
    const bool repeats =
        row % kChunkLanes == 0 && (difference.y | difference.z) == 0;
    if (!(repeats || shape.IsLinear(difference)) || (step != 1 && step != -1))
      return false;
    const auto zero = static_cast<int32_t>(std::clamp<int64_t>(
        -static_cast<int64_t>(difference.base) * step, -1, kMaxLanes));
    const uint64_t before = -uint64_t{Test::Apply(-step, 0)};
    const uint64_t at_zero = -uint64_t{Test::Apply(0, 0)};
    const uint64_t after = -uint64_t{Test::Apply(step, 0)};
    for (size_t at = 0, lanes = repeats ? row : shape.lanes; 8 * at < lanes;
         at += kVectorBytes) {
      SetPart(mask, at,
              before ^ (LanesFrom(zero, at) & (before ^ at_zero)) ^
                  (LanesFrom(zero + 1, at) & (at_zero ^ after)));
    }
    if (repeats) RepeatLanes(mask, row, shape.lanes);
    return true;
  }
};

// The opposite of a comparison of floats, which holds for a NaN.
template <typename Test>
struct Unless {
  static MGPU_INLINE auto Apply(auto a, auto b) { return ~Test::Apply(a, b); }
};
struct LessOrGreater {
  static MGPU_INLINE auto Apply(auto a, auto b) { return (a < b) | (a > b); }
};
struct Ordered {
  static MGPU_INLINE auto Apply(auto a, auto b) { return (a < b) | (a >= b); }
};
