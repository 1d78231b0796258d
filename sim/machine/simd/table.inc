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
      Unary<ChangeSign<false>, T>(kNegate, type),
      Unary<ChangeSign<true>, T>(kAbsolute, type),
      Binary<FloatExtreme<true>, T>(kMinimum, type),
      Binary<FloatExtreme<false>, T>(kMaximum, type),
      Test<Equal, T>(kEqual, type),
      Test<Unless<Equal>, T>(kUnorderedOrNotEqual, type),
      Test<LessOrGreater, T>(kNotEqual, type),
      Test<Unless<LessOrGreater>, T>(kUnorderedOrEqual, type),
      Test<Less, T>(kLess, type),
      Test<Unless<Less>, T>(kUnorderedOrAtLeast, type),
      Test<AtMost, T>(kAtMost, type),
      Test<Unless<AtMost>, T>(kUnorderedOrGreater, type),
      Test<Greater, T>(kGreater, type),
      Test<Unless<Greater>, T>(kUnorderedOrAtMost, type),
      Test<AtLeast, T>(kAtLeast, type),
      Test<Unless<AtLeast>, T>(kUnorderedOrLess, type),
      Test<Ordered, T>(kOrdered, type),
      Test<Unless<Ordered>, T>(kUnordered, type),
      Entry<Truncate<S32>, S32, T>(kTruncate, kS32, type),
      Entry<Truncate<U32>, U32, T>(kTruncate, kU32, type),
  });
}

template <typename Format>
consteval auto ShortFloatOps(LaneType type, LaneType pair) {
  return std::to_array({
      Unary<typename Format::From, U32>(kConvert, kF32, type),
      Unary<typename Format::To, U32>(kConvert, type, kF32),
      Binary<OnShortFloats<Add, Format>, U32>(kAdd, type),
      Binary<OnShortFloats<Subtract, Format>, U32>(kSubtract, type),
      Binary<OnShortFloats<Multiply, Format>, U32>(kMultiply, type),
      Ternary<OnShortFloats<FusedShort, Format>, U32>(kMultiplyAdd, type),
      Binary<OnPairs<OnShortFloats<Add, Format>>, U32>(kAdd, pair),
      Binary<OnPairs<OnShortFloats<Subtract, Format>>, U32>(kSubtract, pair),
      Binary<OnPairs<OnShortFloats<Multiply, Format>>, U32>(kMultiply, pair),
      Ternary<OnPairs<OnShortFloats<FusedShort, Format>>, U32>(kMultiplyAdd,
                                                               pair),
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

    // 16-bit integers, where the upper bits matter.
    Test<OnHalves<Equal, U16>, U32>(kEqual, kI16),
    Test<OnHalves<Unequal, U16>, U32>(kNotEqual, kI16),
    Test<OnHalves<Less, U16>, U32>(kLess, kU16),
    Test<OnHalves<Greater, U16>, U32>(kGreater, kU16),
    Test<OnHalves<Less, S16>, U32>(kLess, kS16),
    Test<OnHalves<Greater, S16>, U32>(kGreater, kS16),
    Binary<ShiftHalfRight<U16>, U32>(kShiftRight, kU16),
    Binary<ShiftHalfRight<S16>, U32>(kShiftRight, kS16),
    Binary<OnHalves<Multiply, U16>, U32>(kMultiplyWide, kU16),
    Binary<OnHalves<UpperHalfOfProduct, U16>, U32>(kMultiplyHigh, kU16),
    Entry<OnHalves<ToFloat<float>, U16>, float, U32>(kConvert, kF32, kU16),
    Entry<OnHalves<ToFloat<float>, S16>, float, U32>(kConvert, kF32, kS16),

    // Floats of one precision only.
    Entry<ChangePrecision<double>, double, float>(kConvert, kF64, kF32),
    Entry<ChangePrecision<float>, float, double>(kConvert, kF32, kF64),
    Unary<RoundToWhole<Direction::kNearest>, float>(kRoundEven, kF32),
    Unary<RoundToWhole<Direction::kDown>, float>(kFloor, kF32),
    Unary<RoundToWhole<Direction::kUp>, float>(kCeiling, kF32),
    Unary<RoundToWhole<Direction::kTowardZero>, float>(kTruncate, kF32),
    Unary<Saturate, float>(kSaturate, kF32),
    Ternary<FusedDown, float>(kMultiplyAddDown, kF32),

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
    FloatOps<double>(kF64), kOtherOps, IntegerOps<U32>(kU32),
    IntegerOps<S32>(kS32), IntegerOps<U64>(kU64), IntegerOps<S64>(kS64),
    ShortFloatOps<Half>(kF16, kF16x2), ShortFloatOps<Brain>(kBf16, kBf16x2));
