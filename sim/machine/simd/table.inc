// The operations that have vector versions. Each must give just what a front
// end's scalar function gives, which vector_ops_test checks.

using enum LaneType;
using enum VectorOpcode;

using U16 = uint16_t;
using S16 = int16_t;
using U32 = uint32_t;
using S32 = int32_t;
using U64 = uint64_t;
using S64 = int64_t;

constexpr LaneType kI16 = kU16 | kS16;
constexpr LaneType kI32 = kU32 | kS32;
constexpr LaneType kI64 = kU64 | kS64;

// The handler for `Result Operation(Sources...)`.
template <typename Operation, typename Result, typename... Sources>
consteval VectorOp Entry(VectorOpcode opcode, LaneType types,
                         LaneType sources = kSame) {
  using Handlers = Elementwise<Operation, Result, Sources...>;
  return {Handlers::Run, Handlers::kWidths,
          opcode,        types,
          sources,       std::is_base_of_v<MayFlush, Operation>};
}

template <typename Operation, typename T>
consteval VectorOp Unary(auto... key) {
  return Entry<Operation, T, T>(key...);
}
template <typename Operation, typename T>
consteval VectorOp Binary(auto... key) {
  return Entry<Operation, T, T, T>(key...);
}
template <typename Operation, typename T>
consteval VectorOp Ternary(auto... key) {
  return Entry<Operation, T, T, T, T>(key...);
}
template <typename Operation, typename T>
consteval VectorOp Test(auto... key) {
  return Entry<Operation, bool, T, T>(key...);
}

// Operations on integers of either sign, in lanes of the unsigned `T`. Where
// the low bits of a result depend only on low bits, it serves `narrow` ones
// too.
template <typename T>
consteval auto SignlessOps(LaneType types, LaneType narrow = kSame) {
  using Signed = std::make_signed_t<T>;
  const LaneType all = types | narrow;
  return std::to_array({
      Binary<Add, T>(kAdd, all),
      Binary<Subtract, T>(kSubtract, all),
      Binary<Multiply, T>(kMultiply, all),
      Ternary<ThenAdd<Multiply>, T>(kMultiplyAdd, all),
      Unary<SubtractFrom<0>, T>(kNegate, all),
      Unary<SubtractFrom<-1>, T>(kNot, all),
      Binary<Bitwise<And, T>, T>(kAnd, all),
      Binary<Bitwise<Or, T>, T>(kOr, all),
      Binary<Bitwise<Xor, T>, T>(kXor, all),
      Entry<ShiftLeft<T>, T, T, U32>(kShiftLeft, all),
      Test<Compare<Equal, Signed>, Signed>(kEqual, types),
      Test<Compare<Unequal, Signed>, Signed>(kNotEqual, types),
  });
}

template <typename T>
consteval auto IntegerOps(LaneType type) {
  return std::to_array({
      Entry<ShiftRight<T>, T, T, U32>(kShiftRight, type),
      Binary<MultiplyHigh, T>(kMultiplyHigh, type),
      Binary<Quotient<T, false>, Word<T>>(kDivide, type),
      Binary<Quotient<T, true>, Word<T>>(kRemainder, type),
      Binary<Extreme<T, true>, T>(kMinimum, type),
      Binary<Extreme<T, false>, T>(kMaximum, type),
      Test<Compare<Less, T>, T>(kLess, type),
      Test<Compare<AtMost, T>, T>(kAtMost, type),
      Test<Compare<Greater, T>, T>(kGreater, type),
      Test<Compare<AtLeast, T>, T>(kAtLeast, type),
      Entry<ToFloat<float>, float, T>(kConvert, kF32, type),
      Entry<ToFloat<double>, double, T>(kConvert, kF64, type),
  });
}

template <typename T>
consteval auto FloatOps(LaneType type) {
  return std::to_array({
      Binary<Rounded<Add>, T>(kAdd, type),
      Binary<Rounded<Subtract>, T>(kSubtract, type),
      Binary<Rounded<Multiply>, T>(kMultiply, type),
      Ternary<Rounded<Fused>, T>(kMultiplyAdd, type),
      Binary<Rounded<Ratio>, T>(kDivide, type),
      Unary<Rounded<Reciprocal>, T>(kReciprocal, type),
      Unary<Rounded<Root>, T>(kSquareRoot, type),
      Unary<Rounded<ChangeSign<false>>, T>(kNegate, type),
      Unary<Rounded<ChangeSign<true>>, T>(kAbsolute, type),
      Binary<FloatExtreme<true>, T>(kMinimum, type),
      Binary<FloatExtreme<false>, T>(kMaximum, type),
      Binary<CopySign, Word<T>>(kCopySign, type),
  });
}

// `Wrap<Operation>` is what runs for each of these.
template <typename Operation>
using Plain = Operation;

template <typename T, template <typename> typename Wrap>
consteval auto FloatTests(LaneType type) {
  return std::to_array({
      Test<Wrap<Equal>, T>(kEqual, type),
      Test<Wrap<Unless<Equal>>, T>(kUnorderedOrNotEqual, type),
      Test<Wrap<LessOrGreater>, T>(kNotEqual, type),
      Test<Wrap<Unless<LessOrGreater>>, T>(kUnorderedOrEqual, type),
      Test<Wrap<Less>, T>(kLess, type),
      Test<Wrap<Unless<Less>>, T>(kUnorderedOrAtLeast, type),
      Test<Wrap<AtMost>, T>(kAtMost, type),
      Test<Wrap<Unless<AtMost>>, T>(kUnorderedOrGreater, type),
      Test<Wrap<Greater>, T>(kGreater, type),
      Test<Wrap<Unless<Greater>>, T>(kUnorderedOrAtMost, type),
      Test<Wrap<AtLeast>, T>(kAtLeast, type),
      Test<Wrap<Unless<AtLeast>>, T>(kUnorderedOrLess, type),
      Test<Wrap<Ordered>, T>(kOrdered, type),
      Test<Wrap<Unless<Ordered>>, T>(kUnordered, type),
  });
}

template <typename T, template <typename> typename Wrap>
consteval auto Roundings(LaneType type) {
  using enum Direction;
  return std::to_array({
      Unary<Wrap<RoundToWhole<kNearest>>, T>(kRoundEven, type),
      Unary<Wrap<RoundToWhole<kDown>>, T>(kFloor, type),
      Unary<Wrap<RoundToWhole<kUp>>, T>(kCeiling, type),
      Unary<Wrap<RoundToWhole<kTowardZero>>, T>(kTruncate, type),
      Entry<Wrap<RoundToInteger<kNearest>>, S32, T>(kRoundEven, kS32, type),
      Entry<Wrap<RoundToInteger<kDown>>, S32, T>(kFloor, kS32, type),
      Entry<Wrap<Truncate<S32>>, S32, T>(kTruncate, kS32, type),
      Entry<Wrap<Truncate<U32>>, U32, T>(kTruncate, kU32, type),
  });
}

// `Wrap` is `Plain`, or `OnPairs`.
template <typename Format, template <typename> typename Wrap>
consteval auto ShortFloatArithmetic(LaneType type) {
  return std::to_array({
      Binary<Wrap<OnShortFloats<Add, Format>>, U32>(kAdd, type),
      Binary<Wrap<OnShortFloats<Subtract, Format>>, U32>(kSubtract, type),
      Binary<Wrap<OnShortFloats<Multiply, Format>>, U32>(kMultiply, type),
      Ternary<Wrap<OnShortFloats<FusedShort, Format>>, U32>(kMultiplyAdd, type),
      Unary<Wrap<OnShortFloats<ChangeSign<false>, Format>>, U32>(kNegate, type),
      Unary<Wrap<OnShortFloats<ChangeSign<true>, Format>>, U32>(kAbsolute,
                                                                type),
      Binary<Wrap<OnShortFloats<FloatExtreme<true>, Format>>, U32>(kMinimum,
                                                                   type),
      Binary<Wrap<OnShortFloats<FloatExtreme<false>, Format>>, U32>(kMaximum,
                                                                    type),
  });
}

template <typename Format>
consteval auto ShortFloatOps(LaneType type, LaneType pair) {
  return std::to_array({
      Unary<typename Format::From, U32>(kConvert, kF32, type),
      Unary<typename Format::To, U32>(kConvert, type, kF32),
      Binary<ToPair<Format>, U32>(kConvert, pair, kF32),
      Test<CompareShortFloats<Equal, Format>, U32>(kEqual, type),
      Test<CompareShortFloats<Unequal, Format>, U32>(kUnorderedOrNotEqual,
                                                     type),
      Test<CompareShortFloats<Less, Format>, U32>(kLess, type),
      Test<CompareShortFloats<AtMost, Format>, U32>(kAtMost, type),
      Test<CompareShortFloats<Greater, Format>, U32>(kGreater, type),
      Test<CompareShortFloats<AtLeast, Format>, U32>(kAtLeast, type),
  });
}

// Of 16-bit integers, where the upper bits matter.
template <typename T>
consteval auto ShortIntegerOps(LaneType type) {
  return std::to_array({
      Test<OnHalves<Less, T>, U32>(kLess, type),
      Test<OnHalves<AtMost, T>, U32>(kAtMost, type),
      Test<OnHalves<Greater, T>, U32>(kGreater, type),
      Test<OnHalves<AtLeast, T>, U32>(kAtLeast, type),
      Binary<OnHalves<Extreme<T, true>, T>, U32>(kMinimum, type),
      Binary<OnHalves<Extreme<T, false>, T>, U32>(kMaximum, type),
      Binary<ShiftHalfRight<T>, U32>(kShiftRight, type),
      Binary<OnHalves<Multiply, T>, U32>(kMultiplyWide, type),
      Binary<OnHalves<UpperHalfOfProduct, T>, U32>(kMultiplyHigh, type),
      Entry<OnHalves<ToFloat<float>, T>, float, U32>(kConvert, kF32, type),
  });
}

constexpr auto kOtherOps = std::to_array<VectorOp>({
    // Copies and predicates.
    {Copy<U32>, "ww", kCopy, kI32},
    {Copy<U64>, "dd", kCopy, kI64},
    {CombinePredicates<First, true>, "pp", kCopy, kBool},
    {CombinePredicates<NotFirst, true>, "pp", kNot, kBool},
    {CombinePredicates<And>, "ppp", kAnd, kBool},
    {CombinePredicates<Or>, "ppp", kOr, kBool},
    {CombinePredicates<Xor>, "ppp", kXor, kBool},
    {Choose<U32>, "wwwp", kSelect, kI16 | kI32 | kF32},
    {Choose<U64>, "dddp", kSelect, kI64 | kF64},

    // Integers.
    Unary<Magnitude, U32>(kAbsolute, kS32),
    Unary<Magnitude, U64>(kAbsolute, kS64),
    Entry<ExtractField<U32>, U32, U32, U32, U32>(kExtractBits, kU32),
    Entry<ExtractField<U64>, U64, U64, U32, U32>(kExtractBits, kU64),
    Entry<MultiplyWide<U32>, U64, U32, U32>(kMultiplyWide, kU32),
    Entry<ThenAdd<MultiplyWide<U32>>, U64, U32, U32, U64>(kMultiplyAddWide,
                                                          kU32),
    Entry<MultiplyWide<S32>, U64, S32, S32>(kMultiplyWide, kS32),
    Entry<ThenAdd<MultiplyWide<S32>>, U64, S32, S32, U64>(kMultiplyAddWide,
                                                          kS32),
    Ternary<FunnelShift<true>, U32>(kFunnelShiftLeft, kU32),
    Ternary<FunnelShift<false>, U32>(kFunnelShiftRight, kU32),
    Unary<CountOnes, U32>(kCountOnes, kU32),
    Unary<CountLeadingZeros, U32>(kCountLeadingZeros, kU32),
    Unary<ReverseBits, U32>(kReverseBits, kU32),
    Ternary<PermuteBytes, U32>(kPermuteBytes, kU32),

    // Conversions between integers.
    Entry<Cut<U16, U64>, U64, U32>(kConvert, kU64, kU16),
    Entry<Cut<U16, U32>, U32, U64>(kConvert, kU16, kU64),
    Entry<Widen<U32>, U64, U32>(kConvert, kI64, kU32),
    Entry<Widen<S32>, U64, S32>(kConvert, kI64, kS32),
    Entry<Cut<U32, U32>, U32, U64>(kConvert, kI32, kI64),
    Unary<Cut<uint8_t, U32>, U32>(kConvert, kI16 | kI32, kU8),
    Unary<Cut<int8_t, U32>, U32>(kConvert, kS16 | kI32, kS8),
    Unary<Cut<uint16_t, U32>, U32>(kConvert, kI32, kU16),
    Unary<Cut<uint16_t, U32>, U32>(kConvert, kU16, kI32),
    Unary<Cut<int16_t, U32>, U32>(kConvert, kI32, kS16),
    Unary<Cut<int16_t, U32>, U32>(kConvert, kS16, kI32),

    Test<OnHalves<Equal, U16>, U32>(kEqual, kI16),
    Test<OnHalves<Unequal, U16>, U32>(kNotEqual, kI16),

    // Floats of one precision only.
    Entry<ChangePrecision<double>, double, float>(kConvert, kF64, kF32),
    Entry<ChangePrecision<float>, float, double>(kConvert, kF32, kF64),
    Unary<Rounded<ReciprocalRoot>, double>(kReciprocalRoot, kF64),

    // Single precision that may flush, or that is approximate.
    Binary<Flushing<Rounded<Add>>, float>(kAdd, kF32),
    Binary<Flushing<Rounded<Subtract>>, float>(kSubtract, kF32),
    Binary<Flushing<Rounded<Multiply>>, float>(kMultiply, kF32),
    Ternary<Flushing<Rounded<Fused>>, float>(kMultiplyAdd, kF32),
    Binary<Flushing<ApproximateRatio>, float>(kFastDivide, kF32),
    Binary<Flushing<ApproximateRatio>, float>(kDivide, kF32),
    Unary<Flushing<Rounded<Reciprocal>>, float>(kReciprocal, kF32),
    Unary<Flushing<Rounded<Root>>, float>(kSquareRoot, kF32),
    Binary<Flushing<FloatExtreme<true>>, float>(kMinimum, kF32),
    Binary<Flushing<FloatExtreme<false>>, float>(kMaximum, kF32),
    Unary<Flushing<Rounded<ChangeSign<false>>>, float>(kNegate, kF32),
    Unary<Flushing<Rounded<ChangeSign<true>>>, float>(kAbsolute, kF32),
    Unary<Flushing<Saturate>, float>(kSaturate, kF32),
    Ternary<Flushing<Directed<Direction::kDown>>, float>(kMultiplyAddDown,
                                                         kF32),
    Ternary<Flushing<Directed<Direction::kTowardZero>>, float>(
        kMultiplyAddTowardZero, kF32),
    Binary<Flushing<Directed<Direction::kTowardZero>>, float>(kAddTowardZero,
                                                              kF32),
    Unary<Flushing<Nearest<Exponential>>, float>(kExp, kF32),
    Unary<Flushing<Nearest<NaturalLogarithm>>, float>(kLog, kF32),
    Unary<Flushing<Nearest<Sine<false>>>, float>(kSine, kF32),
    Unary<Flushing<Nearest<Sine<true>>>, float>(kCosine, kF32),
    Unary<Flushing<Nearest<HyperbolicTangent>>, float>(kTanh, kF32),
    Unary<Flushing<Nearest<ReciprocalRoot>>, float>(kReciprocalRoot, kF32),
    Unary<Flushing<Nearest<PowerOfTwo>>, float>(kExp2, kF32),
    Unary<Flushing<Nearest<BinaryLogarithm>>, float>(kLog2, kF32),
});

template <size_t... kSizes>
consteval auto Concatenate(const std::array<VectorOp, kSizes>&... parts) {
  std::array<VectorOp, (kSizes + ...)> all;
  VectorOp* next = all.data();
  ((next = std::copy(parts.begin(), parts.end(), next)), ...);
  return all;
}

// The first that fits is taken, so those that may flush come after the others.
constexpr auto kOps = Concatenate(
    SignlessOps<U32>(kI32, kI16), SignlessOps<U64>(kI64), FloatOps<float>(kF32),
    FloatOps<double>(kF64), FloatTests<float, Plain>(kF32),
    FloatTests<double, Plain>(kF64), kOtherOps,
    FloatTests<float, Flushing>(kF32), Roundings<float, Flushing>(kF32),
    Roundings<double, Plain>(kF64), IntegerOps<U32>(kU32),
    IntegerOps<S32>(kS32), IntegerOps<U64>(kU64), IntegerOps<S64>(kS64),
    ShortIntegerOps<U16>(kU16), ShortIntegerOps<S16>(kS16),
    ShortFloatArithmetic<Half, Plain>(kF16),
    ShortFloatArithmetic<Half, OnPairs>(kF16x2),
    ShortFloatArithmetic<Brain, Plain>(kBf16),
    ShortFloatArithmetic<Brain, OnPairs>(kBf16x2),
    ShortFloatOps<Half>(kF16, kF16x2), ShortFloatOps<Brain>(kBf16, kBf16x2));
