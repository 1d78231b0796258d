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
template <typename Operation, typename T>
consteval VectorOp IntegerTest(auto... key) {
  return Test<Compare<Operation, T>, T>(key...);
}

constexpr VectorOp kOps[] = {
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

    // Integers. Where the low bits of a result depend only on low bits, 16-bit
    // lanes use the 32-bit operation.
    Binary<Add, U32>(kAdd, kI16 | kI32),
    Binary<Subtract, U32>(kSubtract, kI16 | kI32),
    Binary<Multiply, U32>(kMultiply, kI16 | kI32),
    Ternary<ThenAdd<Multiply>, U32>(kMultiplyAdd, kI16 | kI32),
    Unary<SubtractFrom<0>, U32>(kNegate, kI16 | kI32),
    Unary<SubtractFrom<-1>, U32>(kNot, kI16 | kI32),
    Unary<Magnitude, U32>(kAbsolute, kS32),
    Binary<Bitwise<And, U32>, U32>(kAnd, kI16 | kI32),
    Binary<Bitwise<Or, U32>, U32>(kOr, kI16 | kI32),
    Binary<Bitwise<Xor, U32>, U32>(kXor, kI16 | kI32),
    Entry<ShiftLeft<U32>, U32, U32, U32>(kShiftLeft, kI16 | kI32),
    Entry<ShiftRight<U32>, U32, U32, U32>(kShiftRight, kU32),
    Entry<ShiftRight<S32>, S32, S32, U32>(kShiftRight, kS32),
    Entry<ExtractField<U32>, U32, U32, U32, U32>(kExtractBits, kU32),
    Binary<MultiplyHigh, U32>(kMultiplyHigh, kU32),
    Binary<Quotient<U32, false>, U32>(kDivide, kU32),
    Binary<Quotient<U32, true>, U32>(kRemainder, kU32),
    Binary<Extreme<U32, true>, U32>(kMinimum, kU32),
    Binary<Extreme<U32, false>, U32>(kMaximum, kU32),
    Binary<MultiplyHigh, S32>(kMultiplyHigh, kS32),
    Binary<Quotient<S32, false>, U32>(kDivide, kS32),
    Binary<Quotient<S32, true>, U32>(kRemainder, kS32),
    Binary<Extreme<S32, true>, S32>(kMinimum, kS32),
    Binary<Extreme<S32, false>, S32>(kMaximum, kS32),
    Binary<Add, U64>(kAdd, kI64),
    Binary<Subtract, U64>(kSubtract, kI64),
    Binary<Multiply, U64>(kMultiply, kI64),
    Ternary<ThenAdd<Multiply>, U64>(kMultiplyAdd, kI64),
    Unary<SubtractFrom<0>, U64>(kNegate, kI64),
    Unary<SubtractFrom<-1>, U64>(kNot, kI64),
    Unary<Magnitude, U64>(kAbsolute, kS64),
    Binary<Bitwise<And, U64>, U64>(kAnd, kI64),
    Binary<Bitwise<Or, U64>, U64>(kOr, kI64),
    Binary<Bitwise<Xor, U64>, U64>(kXor, kI64),
    Entry<ShiftLeft<U64>, U64, U64, U32>(kShiftLeft, kI64),
    Entry<ShiftRight<U64>, U64, U64, U32>(kShiftRight, kU64),
    Entry<ShiftRight<S64>, S64, S64, U32>(kShiftRight, kS64),
    Entry<ExtractField<U64>, U64, U64, U32, U32>(kExtractBits, kU64),
    Binary<MultiplyHigh, U64>(kMultiplyHigh, kU64),
    Binary<Quotient<U64, false>, U64>(kDivide, kU64),
    Binary<Quotient<U64, true>, U64>(kRemainder, kU64),
    Binary<Extreme<U64, true>, U64>(kMinimum, kU64),
    Binary<Extreme<U64, false>, U64>(kMaximum, kU64),
    Binary<MultiplyHigh, S64>(kMultiplyHigh, kS64),
    Binary<Quotient<S64, false>, U64>(kDivide, kS64),
    Binary<Quotient<S64, true>, U64>(kRemainder, kS64),
    Binary<Extreme<S64, true>, S64>(kMinimum, kS64),
    Binary<Extreme<S64, false>, S64>(kMaximum, kS64),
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

    // Comparisons of integers.
    IntegerTest<Equal, S32>(kEqual, kI32),
    IntegerTest<Unequal, S32>(kNotEqual, kI32),
    IntegerTest<Less, S32>(kLess, kS32),
    IntegerTest<Less, U32>(kLess, kU32),
    IntegerTest<AtMost, S32>(kAtMost, kS32),
    IntegerTest<AtMost, U32>(kAtMost, kU32),
    IntegerTest<Greater, S32>(kGreater, kS32),
    IntegerTest<Greater, U32>(kGreater, kU32),
    IntegerTest<AtLeast, S32>(kAtLeast, kS32),
    IntegerTest<AtLeast, U32>(kAtLeast, kU32),
    IntegerTest<Equal, S64>(kEqual, kI64),
    IntegerTest<Unequal, S64>(kNotEqual, kI64),
    IntegerTest<Less, S64>(kLess, kS64),
    IntegerTest<Less, U64>(kLess, kU64),
    IntegerTest<AtMost, S64>(kAtMost, kS64),
    IntegerTest<AtMost, U64>(kAtMost, kU64),
    IntegerTest<Greater, S64>(kGreater, kS64),
    IntegerTest<Greater, U64>(kGreater, kU64),
    IntegerTest<AtLeast, S64>(kAtLeast, kS64),
    IntegerTest<AtLeast, U64>(kAtLeast, kU64),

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

    // Single precision.
    Binary<Rounded<Add>, float>(kAdd, kF32),
    Binary<Rounded<Subtract>, float>(kSubtract, kF32),
    Binary<Rounded<Multiply>, float>(kMultiply, kF32),
    Ternary<Rounded<Fused>, float>(kMultiplyAdd, kF32),
    Binary<Rounded<Ratio>, float>(kDivide, kF32),
    Unary<Rounded<Reciprocal>, float>(kReciprocal, kF32),
    Unary<Rounded<Root>, float>(kSquareRoot, kF32),
    Unary<ChangeSign<false>, float>(kNegate, kF32),
    Unary<ChangeSign<true>, float>(kAbsolute, kF32),
    Binary<FloatExtreme<true>, float>(kMinimum, kF32),
    Binary<FloatExtreme<false>, float>(kMaximum, kF32),
    Test<Equal, float>(kEqual, kF32),
    Test<Unless<Equal>, float>(kUnorderedOrNotEqual, kF32),
    Test<LessOrGreater, float>(kNotEqual, kF32),
    Test<Unless<LessOrGreater>, float>(kUnorderedOrEqual, kF32),
    Test<Less, float>(kLess, kF32),
    Test<Unless<Less>, float>(kUnorderedOrAtLeast, kF32),
    Test<AtMost, float>(kAtMost, kF32),
    Test<Unless<AtMost>, float>(kUnorderedOrGreater, kF32),
    Test<Greater, float>(kGreater, kF32),
    Test<Unless<Greater>, float>(kUnorderedOrAtMost, kF32),
    Test<AtLeast, float>(kAtLeast, kF32),
    Test<Unless<AtLeast>, float>(kUnorderedOrLess, kF32),
    Test<Ordered, float>(kOrdered, kF32),
    Test<Unless<Ordered>, float>(kUnordered, kF32),
    Entry<ToFloat<float>, float, S32>(kConvert, kF32, kS32),
    Entry<ToFloat<float>, float, U32>(kConvert, kF32, kU32),
    Entry<ToFloat<float>, float, S64>(kConvert, kF32, kS64),
    Entry<ToFloat<float>, float, U64>(kConvert, kF32, kU64),
    Entry<Truncate<S32>, S32, float>(kTruncate, kS32, kF32),
    Entry<Truncate<U32>, U32, float>(kTruncate, kU32, kF32),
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

    // Half precision.
    Unary<FromHalf, U32>(kConvert, kF32, kF16),
    Unary<ToHalf, U32>(kConvert, kF16, kF32),
    Unary<FromBrain, U32>(kConvert, kF32, kBf16),
    Unary<ToBrain, U32>(kConvert, kBf16, kF32),
    Binary<OnShortFloats<Add, Half>, U32>(kAdd, kF16),
    Binary<OnShortFloats<Subtract, Half>, U32>(kSubtract, kF16),
    Binary<OnShortFloats<Multiply, Half>, U32>(kMultiply, kF16),
    Ternary<OnShortFloats<FusedShort, Half>, U32>(kMultiplyAdd, kF16),
    Binary<OnPairs<OnShortFloats<Add, Half>>, U32>(kAdd, kF16x2),
    Binary<OnPairs<OnShortFloats<Subtract, Half>>, U32>(kSubtract, kF16x2),
    Binary<OnPairs<OnShortFloats<Multiply, Half>>, U32>(kMultiply, kF16x2),
    Ternary<OnPairs<OnShortFloats<FusedShort, Half>>, U32>(kMultiplyAdd,
                                                           kF16x2),
    Binary<OnShortFloats<Add, Brain>, U32>(kAdd, kBf16),
    Binary<OnShortFloats<Subtract, Brain>, U32>(kSubtract, kBf16),
    Binary<OnShortFloats<Multiply, Brain>, U32>(kMultiply, kBf16),
    Ternary<OnShortFloats<FusedShort, Brain>, U32>(kMultiplyAdd, kBf16),
    Binary<OnPairs<OnShortFloats<Add, Brain>>, U32>(kAdd, kBf16x2),
    Binary<OnPairs<OnShortFloats<Subtract, Brain>>, U32>(kSubtract, kBf16x2),
    Binary<OnPairs<OnShortFloats<Multiply, Brain>>, U32>(kMultiply, kBf16x2),
    Ternary<OnPairs<OnShortFloats<FusedShort, Brain>>, U32>(kMultiplyAdd,
                                                            kBf16x2),

    // Double precision.
    Binary<Rounded<Add>, double>(kAdd, kF64),
    Binary<Rounded<Subtract>, double>(kSubtract, kF64),
    Binary<Rounded<Multiply>, double>(kMultiply, kF64),
    Ternary<Rounded<Fused>, double>(kMultiplyAdd, kF64),
    Binary<Rounded<Ratio>, double>(kDivide, kF64),
    Unary<Rounded<Reciprocal>, double>(kReciprocal, kF64),
    Unary<Rounded<Root>, double>(kSquareRoot, kF64),
    Unary<ChangeSign<false>, double>(kNegate, kF64),
    Unary<ChangeSign<true>, double>(kAbsolute, kF64),
    Binary<FloatExtreme<true>, double>(kMinimum, kF64),
    Binary<FloatExtreme<false>, double>(kMaximum, kF64),
    Test<Equal, double>(kEqual, kF64),
    Test<Unless<Equal>, double>(kUnorderedOrNotEqual, kF64),
    Test<LessOrGreater, double>(kNotEqual, kF64),
    Test<Unless<LessOrGreater>, double>(kUnorderedOrEqual, kF64),
    Test<Less, double>(kLess, kF64),
    Test<Unless<Less>, double>(kUnorderedOrAtLeast, kF64),
    Test<AtMost, double>(kAtMost, kF64),
    Test<Unless<AtMost>, double>(kUnorderedOrGreater, kF64),
    Test<Greater, double>(kGreater, kF64),
    Test<Unless<Greater>, double>(kUnorderedOrAtMost, kF64),
    Test<AtLeast, double>(kAtLeast, kF64),
    Test<Unless<AtLeast>, double>(kUnorderedOrLess, kF64),
    Test<Ordered, double>(kOrdered, kF64),
    Test<Unless<Ordered>, double>(kUnordered, kF64),
    Entry<ToFloat<double>, double, S32>(kConvert, kF64, kS32),
    Entry<ToFloat<double>, double, U32>(kConvert, kF64, kU32),
    Entry<ToFloat<double>, double, S64>(kConvert, kF64, kS64),
    Entry<ToFloat<double>, double, U64>(kConvert, kF64, kU64),
    Entry<Truncate<S32>, S32, double>(kTruncate, kS32, kF64),
    Entry<Truncate<U32>, U32, double>(kTruncate, kU32, kF64),
    Entry<ChangePrecision<double>, double, float>(kConvert, kF64, kF32),
    Entry<ChangePrecision<float>, float, double>(kConvert, kF32, kF64),
};
