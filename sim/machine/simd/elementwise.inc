// Runs an operation in every active lane.
//
// An operation is a struct with these static functions:
//   Apply(sources...)  Computes a vector of results.
//   Known(last, result, affines...)
//                      Optional. Computes an affine result, or returns false.
//   KnownMask(shape, mask, affines...)
//                      Optional, for a test that `Known` does not decide.
//                      Computes all lanes at once, or returns false.
//   IsOdd(result, sources...)
//                      Optional. Marks the lanes that `Apply` may have got
//                      wrong, which the op's scalar function then computes.

// A base for operations that compute in doubles. They get only as many lanes as
// a vector has of those: GCC makes poor code of wider vectors, and GCC 12
// crashes on some.
struct InDoubles {};

template <typename T>
void Fill(const BlockShape& shape, const Affine& value, T* lanes) {
  using V = Vec<T>;
  using Indices = Vec<uint32_t, kLanesOf<T>>;
  const V base = Splat<V>(value.base);
  const auto x = static_cast<T>(value.x);
  const auto y = static_cast<T>(value.y);
  const auto z = static_cast<T>(value.z);
  const size_t count = shape.padded_lanes;
  if (shape.IsLinear(value)) {
    const auto step = static_cast<T>(shape.LinearStep(value));
    V next = base + Load<V>(&kIota<T>) * step;
    for (size_t i = 0; i < count; i += kLanesOf<T>) {
      Store(lanes + i, next);
      next += static_cast<T>(step * kLanesOf<T>);
    }
    return;
  }
  for (size_t i = 0; i < count; i += kLanesOf<T>) {
    V sum = base + To<T>(Load<Indices>(&shape.tid_x[i])) * x +
            To<T>(Load<Indices>(&shape.tid_y[i])) * y;
    if (z != 0) sum += To<T>(Load<Indices>(&shape.tid_z[i])) * z;
    Store(lanes + i, sum);
  }
}

void FillAnyWidth(const BlockShape& shape, const Affine& value, Width width,
                  void* lanes) {
  if (width == Width::k64)
    return Fill(shape, value, static_cast<uint64_t*>(lanes));
  Fill(shape, value, static_cast<uint32_t*>(lanes));
}

// Gives the op's output the active lanes of `values`, and keeps its others.
template <typename T>
[[gnu::noinline]] const Op* Blend(Block& block, const Op* op,
                                  const void* values) {
  Register& target = block.Filled(op->d);
  T* to = target.lanes_as<T>();
  const T* from = static_cast<const T*>(values);
  const LaneMask& active = block.active();
  for (uint32_t chunk : SetBits(block.flow().active_chunks())) {
    const uint32_t mask = active.chunk(chunk);
#pragma GCC unroll 8
    for (size_t i = 0; i < kChunkLanes; i += kLanesOf<T>) {
      const size_t lane = chunk * kChunkLanes + i;
      Store(to + lane, Select(mask >> i, Load<Vec<T>>(from + lane),
                              Load<Vec<T>>(to + lane)));
    }
  }
  target.SetVarying();
  return op + 1;
}

template <typename T>
[[gnu::noinline]] const Op* BlendAffine(Block& block, const Op* op,
                                        uint64_t base, uint64_t x, uint64_t y,
                                        uint64_t z) {
  const Affine value = {base, x, y, z};
  const Register& target = block[op->d];
  if (target.form != Form::kVarying &&
      Extend<T>(target.affine) == Extend<T>(value)) {
    return op + 1;
  }
  T* lanes = reinterpret_cast<T*>(block.scratch().values.data());
  Fill(block.shape(), value, lanes);
  return Blend<T>(block, op, lanes);
}

[[gnu::noinline]] const Op* BlendPredicate(Block& block, const Op* op,
                                           bool value) {
  block.WriteUniform(op->d, value);
  return op + 1;
}

// Gives the op's output, whose lanes are `T`s or bools, an affine value.
template <typename T>
MGPU_INLINE const Op* SetKnown(Block& block, const Op* op,
                               const Affine& value) {
  Register& target = block[op->d];
  if (block.MustKeep(target)) [[unlikely]] {
    if constexpr (std::is_same_v<T, bool>)
      return BlendPredicate(block, op, value.base);
    return BlendAffine<Word<T>>(block, op, value.base, value.x, value.y,
                                value.z);
  }
  target.SetKnown(IsUniform(value) ? Form::kUniform : Form::kAffine, value);
  return op + 1;
}

// A loop takes this many lanes at a step: a chunk, or two if it is one vector.
template <size_t kLanesOfVector>
constexpr size_t kStepLanes = std::max<size_t>(kChunkLanes, 2 * kLanesOfVector);

struct alignas(kVectorBytes) InputRoom {
  std::array<std::byte, kChunkLanes * sizeof(uint64_t)> bytes;
};

MGPU_INLINE bool LacksLanes(const Register& reg) {
  return !reg.filled && reg.form != Form::kUniform;
}

// Reads a register that does not `LacksLanes` through one kind of load: a
// uniform one is a single step's lanes, from which it never advances.
template <typename T>
class Input {
 public:
  MGPU_INLINE Input(const Register& reg, InputRoom& room) {
    if (reg.form == Form::kUniform) {
#pragma GCC unroll 8
      for (size_t i = 0; i < kStepLanes<kLanesOf<T>>; i += kLanesOf<T>) {
        Store(&room.bytes[i * sizeof(T)], Splat<Vec<T>>(reg.affine.base));
      }
      lanes_ = reinterpret_cast<const T*>(&room);
      mask_ = 0;
    } else {
      lanes_ = reg.lanes_as<T>();
    }
  }

  // A copy whose step starts at lane `first`.
  MGPU_INLINE Input From(size_t first) const {
    Input input = *this;
    input.Advance(first);
    return input;
  }
  MGPU_INLINE void Advance(size_t lanes) { lanes_ += lanes & mask_; }
  // The step's lanes from `i` on.
  template <size_t kLanes = kLanesOf<T>>
  MGPU_INLINE Vec<T, kLanes> At(size_t i) const {
    return Load<Vec<T, kLanes>>(lanes_ + i);
  }

 private:
  const T* lanes_;
  size_t mask_ = ~size_t{0};
};

// Gives the op's inputs the lanes that they lack, and goes on with `then`.
[[gnu::noinline]] const Op* FillInputs(Block& block, const Op* op,
                                       Handler then) {
  for (RegisterSlot slot : op->inputs) {
    if (LacksLanes(block[slot])) block.Fill(block[slot]);
  }
  return then(block, op);
}

// Where an op computes its lanes: in place, unless idle lanes need the old
// ones.
template <typename T>
class Output {
 public:
  MGPU_INLINE Output(Block& block, const Op* op)
      : target_(block[op->d]),
        blends_(block.MustKeep(target_)),
        lanes_(blends_ ? block.scratch().values.data() : target_.lanes) {}

  MGPU_INLINE T* lanes() const { return static_cast<T*>(lanes_); }

  MGPU_INLINE const Op* Commit(Block& block, const Op* op) const {
    if (!blends_) {
      target_.SetVarying();
    } else if constexpr (std::is_same_v<T, LaneMask>) {
      block.WritePredicate(op->d, *lanes());
    } else {
      return Blend<Word<T>>(block, op, lanes_);
    }
    return op + 1;
  }

 private:
  Register& target_;
  bool blends_;
  void* lanes_;
};

template <typename T>
constexpr char kWidthLetter = std::is_same_v<T, bool> ? 'p'
                              : sizeof(T) == 8        ? 'd'
                                                      : 'w';

// The handler for `Result Operation(Sources...)`. A bool result is a predicate.
template <typename Operation, typename Result, typename... Sources>
class Elementwise {
 public:
  static constexpr char kWidths[] = {kWidthLetter<Result>,
                                     kWidthLetter<Sources>..., '\0'};

  static const Op* Run(Block& block, const Op* op) {
    return Run(block, op, kIndices);
  }

 private:
  static constexpr auto kIndices = std::index_sequence_for<Sources...>();
  static constexpr size_t kLanes =
      std::is_base_of_v<InDoubles, Operation>
          ? kLanesOf<double>
          : kVectorBytes / std::max({sizeof(Result), sizeof(Sources)...});
  static constexpr size_t kStep = kStepLanes<kLanes>;
  static constexpr size_t kVectors = kStep / kLanes;
  static constexpr bool kIsTest = std::is_same_v<Result, bool>;
  using Lanes = std::conditional_t<kIsTest, LaneMask, Result>;
  // The bits that a step's lanes have in a `LaneMask`.
  using StepMask = std::conditional_t<kStep == 32, uint32_t, uint16_t>;

  template <size_t kIndex>
  static MGPU_INLINE RegisterSlot Source(const Op* op) {
    return kIndex == 0 ? op->a : kIndex == 1 ? op->b : op->c;
  }

  template <size_t... kIndex>
  static MGPU_INLINE const Op* Run(Block& block, const Op* op,
                                   std::index_sequence<kIndex...> /*indices*/) {
    const Form form = (Form::kUniform | ... | block[Source<kIndex>(op)].form);
    if (form == Form::kVarying) return RunLanes<kIndex...>(block, op);
    if (form == Form::kAffine) return RunAffine<kIndex...>(block, op);
    if constexpr (requires { &Operation::Known; }) {
      // With coefficients that the compiler knows to be 0, little is left.
      Affine result;
      if (Operation::Known(block.shape().last, result,
                           Affine{block[Source<kIndex>(op)].affine.base}...)) {
        return SetKnown<Result>(block, op, {result.base});
      }
    }
    return RunOnce<kIndex...>(block, op);
  }

  template <size_t... kIndex>
  [[gnu::noinline]] static const Op* RunAffine(Block& block, const Op* op) {
    if constexpr (requires { &Operation::Known; }) {
      Affine result;
      if (Operation::Known(block.shape().last, result,
                           block[Source<kIndex>(op)].affine...)) {
        return SetKnown<Result>(block, op, result);
      }
    }
    if constexpr (requires { &Operation::KnownMask; }) {
      const Output<LaneMask> output(block, op);
      if (Operation::KnownMask(block.shape(), *output.lanes(),
                               block[Source<kIndex>(op)].affine...)) {
        return output.Commit(block, op);
      }
    }
    return RunLanes<kIndex...>(block, op);
  }

  // Adds the odd lanes to `odd`, from bit `shift` on.
  static MGPU_INLINE auto Apply(uint32_t& odd, size_t shift,
                                Vec<Sources, kLanes>... sources) {
    const auto result = Operation::Apply(sources...);
    if constexpr (requires { Operation::IsOdd(result, sources...); }) {
      odd |= Bits(Operation::IsOdd(result, sources...)) << shift;
    }
    return result;
  }

  template <size_t... kIndex>
  [[gnu::noinline]] static const Op* RunOnce(Block& block, const Op* op) {
    uint32_t odd = 0;
    const auto result = Apply(
        odd, 0,
        Splat<Vec<Sources, kLanes>>(block[Source<kIndex>(op)].affine.base)...);
    if (odd != 0) return RunScalarCall(block, op);
    const uint64_t value = As<Word<ScalarOf<decltype(result)>>>(result)[0];
    return SetKnown<Result>(block, op, {kIsTest ? value & 1 : value});
  }

  template <size_t... kIndex>
  [[gnu::noinline]] static const Op* RunLanes(Block& block, const Op* op) {
    if ((LacksLanes(block[Source<kIndex>(op)]) || ...)) {
      return FillInputs(block, op, RunLanes<kIndex...>);
    }
    InputRoom room[sizeof...(Sources)];
    return RunChunks(
        block, op, Input<Sources>(block[Source<kIndex>(op)], room[kIndex])...);
  }

  static MGPU_INLINE const Op* RunChunks(Block& block, const Op* op,
                                         Input<Sources>... inputs) {
    const Output<Lanes> output(block, op);
    uint64_t chunks = block.flow().active_chunks();
    if (kStep > kChunkLanes) {
      chunks = ((chunks | chunks >> 1) & 0x5555'5555'5555'5555) * 3;
    }
    // Active chunks mostly lie side by side, and a run of them needs no search.
    while (chunks != 0) {
      const uint64_t carried = chunks + (chunks & -chunks);
      const size_t first = std::countr_zero(chunks) * kChunkLanes;
      RunSteps(block, op, first, std::countr_zero(carried) * kChunkLanes,
               output.lanes(), inputs.From(first)...);
      chunks &= carried;
    }
    return output.Commit(block, op);
  }

  static MGPU_INLINE void RunSteps(Block& block, const Op* op, size_t first,
                                   size_t end, Lanes* lanes,
                                   Input<Sources>... inputs) {
    const LaneMask& active = block.active();
    do {
      uint32_t odd = 0;
      decltype(Apply(odd, 0,
                     inputs.template At<kLanes>(0)...)) results[kVectors];
#pragma GCC unroll 8
      for (size_t i = 0; i < kVectors; ++i) {
        results[i] =
            Apply(odd, i * kLanes, inputs.template At<kLanes>(i * kLanes)...);
      }
      (inputs.Advance(kStep), ...);
      if (odd != 0 &&
          (odd & Load<StepMask>(reinterpret_cast<const std::byte*>(&active) +
                                first / 8)) != 0) [[unlikely]] {
        const size_t chunk = first / kChunkLanes;
        for (size_t c = chunk; c < chunk + kStep / kChunkLanes; ++c) {
          RunScalarChunk(block, *op, c, active.chunk(c), lanes);
        }
        continue;
      }
      uint32_t bits = 0;
#pragma GCC unroll 8
      for (size_t i = 0; i < kVectors; ++i) {
        if constexpr (kIsTest) {
          bits |= Bits(results[i]) << i * kLanes;
        } else {
          Store(lanes + first + i * kLanes, results[i]);
        }
      }
      if constexpr (kIsTest) {
        Store<StepMask>(reinterpret_cast<std::byte*>(lanes) + first / 8, bits);
      }
    } while ((first += kStep) != end);
  }
};

// Gives the op's output the value of `source`.
template <typename T>
MGPU_INLINE const Op* CopyFrom(Block& block, const Op* op,
                               RegisterSlot source) {
  const Register& from = block[source];
  if (from.form != Form::kVarying) {
    return SetKnown<T>(block, op, Extend<uint64_t>(from.affine));
  }
  Register& target = block[op->d];
  if (block.MustKeep(target)) return Blend<T>(block, op, from.lanes);
  const T* old = from.lanes_as<T>();
  T* lanes = target.lanes_as<T>();
  for (size_t chunk : SetBits(block.flow().active_chunks())) {
    CopyLanes<T>(reinterpret_cast<uintptr_t>(lanes + chunk * kChunkLanes),
                 reinterpret_cast<uintptr_t>(old + chunk * kChunkLanes),
                 kWholeChunk);
  }
  target.SetVarying();
  return op + 1;
}

template <typename T>
const Op* Copy(Block& block, const Op* op) {
  return CopyFrom<T>(block, op, op->a);
}

MGPU_INLINE void PermuteWaves(uint64_t waves, size_t width,
                              const uint32_t* sources, const uint32_t* from,
                              uint32_t* to) {
  for (uint32_t wave : SetBits(waves)) {
    const size_t first = wave * width;
#if MGPU_VECTOR_BYTES == 64
    if (width == 2 * kChunkLanes) {
      const auto low = Load<__m512i>(from + first);
      const auto high = Load<__m512i>(from + first + kChunkLanes);
      for (size_t i = 0; i < width; i += kChunkLanes) {
        Store(to + first + i,
              _mm512_permutex2var_epi32(low, Load<__m512i>(sources + i), high));
      }
      continue;
    }
#endif
    uint32_t old[64];
    std::memcpy(old, from + first, width * sizeof(uint32_t));
    for (size_t i = 0; i < width; ++i) to[first + i] = old[sources[i]];
  }
}

// The commonest width gets a loop of its own.
void Permute(uint64_t waves, std::span<const uint32_t> sources,
             const uint32_t* from, uint32_t* to) {
  if (sources.size() == 32)
    return PermuteWaves(waves, 32, sources.data(), from, to);
  PermuteWaves(waves, sources.size(), sources.data(), from, to);
}
