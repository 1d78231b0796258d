// The spellings that have vector versions. Each must give just what its scalar
// function gives, which vector_ops_test checks.

using U16 = uint16_t;
using S16 = int16_t;
using U32 = uint32_t;
using S32 = int32_t;
using U64 = uint64_t;
using S64 = int64_t;

template <typename Operation, typename Result, typename... Sources>
consteval VectorEntry Entry(std::string_view spellings) {
  using Handlers = Elementwise<Operation, Result, Sources...>;
  return {spellings, Handlers::Run, Handlers::kWidths};
}

template <typename Operation, typename T>
consteval VectorEntry Unary(std::string_view spellings) {
  return Entry<Operation, T, T>(spellings);
}
template <typename Operation, typename T>
consteval VectorEntry Binary(std::string_view spellings) {
  return Entry<Operation, T, T, T>(spellings);
}
template <typename Operation, typename T>
consteval VectorEntry Ternary(std::string_view spellings) {
  return Entry<Operation, T, T, T, T>(spellings);
}
template <typename Operation, typename T>
consteval VectorEntry Test(std::string_view spellings) {
  return Entry<Operation, bool, T, T>(spellings);
}
template <typename Operation, typename T>
consteval VectorEntry IntegerTest(std::string_view spellings) {
  return Test<Compare<Operation, T>, T>(spellings);
}

constexpr VectorEntry kEntries[] = {
    // Copies and predicates.
    {"mov.b32", Copy<U32>, "ww"},
    {"mov.b64", Copy<U64>, "dd"},
    {"mov.pred", CombinePredicates<First, true>, "pp"},
    {"not.pred", CombinePredicates<NotFirst, true>, "pp"},
    {"and.pred", CombinePredicates<And>, "ppp"},
    {"or.pred", CombinePredicates<Or>, "ppp"},
    {"xor.pred", CombinePredicates<Xor>, "ppp"},
    {"selp.{b16,u16,s16,b32,u32,s32,f32}", Choose<U32>, "wwwp"},
    {"selp.{b64,u64,s64,f64}", Choose<U64>, "dddp"},

    // Integers. Where the low bits of a result depend only on low bits, 16-bit
    // lanes use the 32-bit operation.
    Binary<Add, U32>("add.{s,u}{16,32}"),
    Binary<Subtract, U32>("sub.{s,u}{16,32}"),
    Binary<Multiply, U32>("mul.lo.{s,u}{16,32}"),
    Ternary<ThenAdd<Multiply>, U32>("mad.lo.{s,u}{16,32}"),
    Unary<SubtractFrom<0>, U32>("neg.s{16,32}"),
    Unary<SubtractFrom<-1>, U32>("not.b{16,32}"),
    Unary<Magnitude, U32>("abs.s32"),
    Binary<Bitwise<And, U32>, U32>("and.b{16,32}"),
    Binary<Bitwise<Or, U32>, U32>("or.b{16,32}"),
    Binary<Bitwise<Xor, U32>, U32>("xor.b{16,32}"),
    Entry<ShiftLeft<U32>, U32, U32, U32>("shl.b{16,32}"),
    Entry<ShiftRight<U32>, U32, U32, U32>("shr.{b,u}32"),
    Entry<ShiftRight<S32>, S32, S32, U32>("shr.s32"),
    Entry<ExtractField<U32>, U32, U32, U32, U32>("bfe.u32"),
    Binary<MultiplyHigh, U32>("mul.hi.u32"),
    Binary<Quotient<U32, false>, U32>("div.u32"),
    Binary<Quotient<U32, true>, U32>("rem.u32"),
    Binary<Extreme<U32, true>, U32>("min.u32"),
    Binary<Extreme<U32, false>, U32>("max.u32"),
    Binary<MultiplyHigh, S32>("mul.hi.s32"),
    Binary<Quotient<S32, false>, U32>("div.s32"),
    Binary<Quotient<S32, true>, U32>("rem.s32"),
    Binary<Extreme<S32, true>, S32>("min.s32"),
    Binary<Extreme<S32, false>, S32>("max.s32"),
    Binary<Add, U64>("add.{s,u}64"),
    Binary<Subtract, U64>("sub.{s,u}64"),
    Binary<Multiply, U64>("mul.lo.{s,u}64"),
    Ternary<ThenAdd<Multiply>, U64>("mad.lo.{s,u}64"),
    Unary<SubtractFrom<0>, U64>("neg.s64"),
    Unary<SubtractFrom<-1>, U64>("not.b64"),
    Unary<Magnitude, U64>("abs.s64"),
    Binary<Bitwise<And, U64>, U64>("and.b64"),
    Binary<Bitwise<Or, U64>, U64>("or.b64"),
    Binary<Bitwise<Xor, U64>, U64>("xor.b64"),
    Entry<ShiftLeft<U64>, U64, U64, U32>("shl.b64"),
    Entry<ShiftRight<U64>, U64, U64, U32>("shr.{b,u}64"),
    Entry<ShiftRight<S64>, S64, S64, U32>("shr.s64"),
    Entry<ExtractField<U64>, U64, U64, U32, U32>("bfe.u64"),
    Binary<MultiplyHigh, U64>("mul.hi.u64"),
    Binary<Quotient<U64, false>, U64>("div.u64"),
    Binary<Quotient<U64, true>, U64>("rem.u64"),
    Binary<Extreme<U64, true>, U64>("min.u64"),
    Binary<Extreme<U64, false>, U64>("max.u64"),
    Binary<MultiplyHigh, S64>("mul.hi.s64"),
    Binary<Quotient<S64, false>, U64>("div.s64"),
    Binary<Quotient<S64, true>, U64>("rem.s64"),
    Binary<Extreme<S64, true>, S64>("min.s64"),
    Binary<Extreme<S64, false>, S64>("max.s64"),
    Entry<MultiplyWide<U32>, U64, U32, U32>("mul.wide.u32"),
    Entry<ThenAdd<MultiplyWide<U32>>, U64, U32, U32, U64>("mad.wide.u32"),
    Entry<MultiplyWide<S32>, U64, S32, S32>("mul.wide.s32"),
    Entry<ThenAdd<MultiplyWide<S32>>, U64, S32, S32, U64>("mad.wide.s32"),
    Ternary<FunnelShift<true>, U32>("shf.l.wrap.b32"),
    Ternary<FunnelShift<false>, U32>("shf.r.wrap.b32"),
    Unary<CountOnes, U32>("popc.b32"),
    Unary<CountLeadingZeros, U32>("clz.b32"),
    Ternary<PermuteBytes, U32>("prmt.b32"),

    // Conversions between integers.
    Entry<Cut<U16, U64>, U64, U32>("cvt.u64.u16"),
    Entry<Cut<U16, U32>, U32, U64>("cvt.u16.u64"),
    Entry<Widen<U32>, U64, U32>("cvt.{s,u}64.u32"),
    Entry<Widen<S32>, U64, S32>("cvt.{s,u}64.s32"),
    Entry<Cut<U32, U32>, U32, U64>("cvt.{s,u}32.{s,u}64"),
    Unary<Cut<uint8_t, U32>, U32>("cvt.{s,u}{16,32}.u8"),
    Unary<Cut<int8_t, U32>, U32>("cvt.{s16,s32,u32}.s8"),
    Unary<Cut<uint16_t, U32>, U32>("cvt.{s,u}32.u16 cvt.u16.{s,u}32"),
    Unary<Cut<int16_t, U32>, U32>("cvt.{s,u}32.s16 cvt.s16.{s,u}32"),

    // Comparisons of integers.
    IntegerTest<Equal, S32>("setp.eq.{b,s,u}32"),
    IntegerTest<Unequal, S32>("setp.ne.{b,s,u}32"),
    IntegerTest<Less, S32>("setp.lt.s32"),
    IntegerTest<Less, U32>("setp.{lt,lo}.u32"),
    IntegerTest<AtMost, S32>("setp.le.s32"),
    IntegerTest<AtMost, U32>("setp.{le,ls}.u32"),
    IntegerTest<Greater, S32>("setp.gt.s32"),
    IntegerTest<Greater, U32>("setp.{gt,hi}.u32"),
    IntegerTest<AtLeast, S32>("setp.ge.s32"),
    IntegerTest<AtLeast, U32>("setp.{ge,hs}.u32"),
    IntegerTest<Equal, S64>("setp.eq.{b,s,u}64"),
    IntegerTest<Unequal, S64>("setp.ne.{b,s,u}64"),
    IntegerTest<Less, S64>("setp.lt.s64"),
    IntegerTest<Less, U64>("setp.{lt,lo}.u64"),
    IntegerTest<AtMost, S64>("setp.le.s64"),
    IntegerTest<AtMost, U64>("setp.{le,ls}.u64"),
    IntegerTest<Greater, S64>("setp.gt.s64"),
    IntegerTest<Greater, U64>("setp.{gt,hi}.u64"),
    IntegerTest<AtLeast, S64>("setp.ge.s64"),
    IntegerTest<AtLeast, U64>("setp.{ge,hs}.u64"),

    // 16-bit integers, where the upper bits matter.
    Test<OnHalves<Equal, U16>, U32>("setp.eq.{b,s,u}16"),
    Test<OnHalves<Unequal, U16>, U32>("setp.ne.{b,s,u}16"),
    Test<OnHalves<Less, U16>, U32>("setp.lt.u16"),
    Test<OnHalves<Greater, U16>, U32>("setp.gt.u16"),
    Test<OnHalves<Less, S16>, U32>("setp.lt.s16"),
    Test<OnHalves<Greater, S16>, U32>("setp.gt.s16"),
    Binary<ShiftHalfRight<U16>, U32>("shr.{b,u}16"),
    Binary<ShiftHalfRight<S16>, U32>("shr.s16"),
    Binary<OnHalves<Multiply, U16>, U32>("mul.wide.u16"),
    Binary<OnHalves<UpperHalfOfProduct, U16>, U32>("mul.hi.u16"),
    Entry<OnHalves<ToFloat<float>, U16>, float, U32>("cvt.rn.f32.u16"),
    Entry<OnHalves<ToFloat<float>, S16>, float, U32>("cvt.rn.f32.s16"),

    // Single precision.
    Binary<Rounded<Add>, float>("add{,.rn}.f32"),
    Binary<Rounded<Subtract>, float>("sub{,.rn}.f32"),
    Binary<Rounded<Multiply>, float>("mul{,.rn}.f32"),
    Ternary<Rounded<Fused>, float>("{fma,mad}.rn.f32"),
    Binary<Rounded<Ratio>, float>("div.{rn,full}.f32"),
    Unary<Rounded<Reciprocal>, float>("rcp.{rn,approx}.f32"),
    Unary<Rounded<Root>, float>("sqrt.{rn,approx}.f32"),
    Unary<ChangeSign<false>, float>("neg.f32"),
    Unary<ChangeSign<true>, float>("abs.f32"),
    Binary<FloatExtreme<true>, float>("min{,.NaN}.f32"),
    Binary<FloatExtreme<false>, float>("max{,.NaN}.f32"),
    Test<Equal, float>("setp.eq.f32"),
    Test<Unless<Equal>, float>("setp.neu.f32"),
    Test<LessOrGreater, float>("setp.ne.f32"),
    Test<Unless<LessOrGreater>, float>("setp.equ.f32"),
    Test<Less, float>("setp.lt.f32"),
    Test<Unless<Less>, float>("setp.geu.f32"),
    Test<AtMost, float>("setp.le.f32"),
    Test<Unless<AtMost>, float>("setp.gtu.f32"),
    Test<Greater, float>("setp.gt.f32"),
    Test<Unless<Greater>, float>("setp.leu.f32"),
    Test<AtLeast, float>("setp.ge.f32"),
    Test<Unless<AtLeast>, float>("setp.ltu.f32"),
    Test<Ordered, float>("setp.num.f32"),
    Test<Unless<Ordered>, float>("setp.nan.f32"),
    Entry<ToFloat<float>, float, S32>("cvt.rn.f32.s32"),
    Entry<ToFloat<float>, float, U32>("cvt.rn.f32.u32"),
    Entry<ToFloat<float>, float, S64>("cvt.rn.f32.s64"),
    Entry<ToFloat<float>, float, U64>("cvt.rn.f32.u64"),
    Entry<Truncate<S32>, S32, float>("cvt.rzi.s32.f32"),
    Entry<Truncate<U32>, U32, float>("cvt.rzi.u32.f32"),
    Unary<RoundToWhole<Direction::kNearest>, float>("cvt.rni.f32.f32"),
    Unary<RoundToWhole<Direction::kDown>, float>("cvt.rmi.f32.f32"),
    Unary<RoundToWhole<Direction::kUp>, float>("cvt.rpi.f32.f32"),
    Unary<RoundToWhole<Direction::kTowardZero>, float>("cvt.rzi.f32.f32"),
    Unary<Saturate, float>("cvt.sat.f32.f32"),
    Ternary<FusedDown, float>("fma.rm.f32"),

    // Single precision with .ftz, or approximate.
    Binary<Flushing<Rounded<Add>>, float>("add{,.rn}.ftz.f32"),
    Binary<Flushing<Rounded<Subtract>>, float>("sub{,.rn}.ftz.f32"),
    Binary<Flushing<Rounded<Multiply>>, float>("mul{,.rn}.ftz.f32"),
    Ternary<Flushing<Rounded<Fused>>, float>("fma.rn.ftz.f32"),
    Binary<Flushing<ApproximateRatio>, float>(
        "div.approx{,.ftz}.f32 div.{rn,full}.ftz.f32"),
    Unary<Flushing<Rounded<Reciprocal>>, float>("rcp.{rn,approx}.ftz.f32"),
    Unary<Flushing<Rounded<Root>>, float>("sqrt.{rn,approx}.ftz.f32"),
    Binary<Flushing<FloatExtreme<true>>, float>("min.ftz.f32"),
    Binary<Flushing<FloatExtreme<false>>, float>("max.ftz.f32"),
    Unary<Flushing<Nearest<ReciprocalRoot>>, float>("rsqrt.approx{,.ftz}.f32"),
    Unary<Flushing<Nearest<PowerOfTwo>>, float>("ex2.approx{,.ftz}.f32"),
    Unary<Flushing<Nearest<BinaryLogarithm>>, float>("lg2.approx{,.ftz}.f32"),

    // Half precision.
    Unary<FromHalf, U32>("cvt.f32.f16"),
    Unary<ToHalf, U32>("cvt.rn.f16.f32"),
    Unary<FromBrain, U32>("cvt.f32.bf16"),
    Unary<ToBrain, U32>("cvt.rn.bf16.f32"),
    Binary<OnShortFloats<Add, Half>, U32>("add{,.rn}.f16"),
    Binary<OnShortFloats<Subtract, Half>, U32>("sub{,.rn}.f16"),
    Binary<OnShortFloats<Multiply, Half>, U32>("mul{,.rn}.f16"),
    Ternary<OnShortFloats<FusedShort, Half>, U32>("fma.rn.f16"),
    Binary<OnPairs<OnShortFloats<Add, Half>>, U32>("add{,.rn}.f16x2"),
    Binary<OnPairs<OnShortFloats<Subtract, Half>>, U32>("sub{,.rn}.f16x2"),
    Binary<OnPairs<OnShortFloats<Multiply, Half>>, U32>("mul{,.rn}.f16x2"),
    Ternary<OnPairs<OnShortFloats<FusedShort, Half>>, U32>("fma.rn.f16x2"),
    Binary<OnShortFloats<Add, Brain>, U32>("add{,.rn}.bf16"),
    Binary<OnShortFloats<Subtract, Brain>, U32>("sub{,.rn}.bf16"),
    Binary<OnShortFloats<Multiply, Brain>, U32>("mul{,.rn}.bf16"),
    Ternary<OnShortFloats<FusedShort, Brain>, U32>("fma.rn.bf16"),
    Binary<OnPairs<OnShortFloats<Add, Brain>>, U32>("add{,.rn}.bf16x2"),
    Binary<OnPairs<OnShortFloats<Subtract, Brain>>, U32>("sub{,.rn}.bf16x2"),
    Binary<OnPairs<OnShortFloats<Multiply, Brain>>, U32>("mul{,.rn}.bf16x2"),
    Ternary<OnPairs<OnShortFloats<FusedShort, Brain>>, U32>("fma.rn.bf16x2"),

    // Double precision.
    Binary<Rounded<Add>, double>("add{,.rn}.f64"),
    Binary<Rounded<Subtract>, double>("sub{,.rn}.f64"),
    Binary<Rounded<Multiply>, double>("mul{,.rn}.f64"),
    Ternary<Rounded<Fused>, double>("{fma,mad}.rn.f64"),
    Binary<Rounded<Ratio>, double>("div.rn.f64"),
    Unary<Rounded<Reciprocal>, double>("rcp.rn.f64"),
    Unary<Rounded<Root>, double>("sqrt.rn.f64"),
    Unary<ChangeSign<false>, double>("neg.f64"),
    Unary<ChangeSign<true>, double>("abs.f64"),
    Binary<FloatExtreme<true>, double>("min.f64"),
    Binary<FloatExtreme<false>, double>("max.f64"),
    Test<Equal, double>("setp.eq.f64"),
    Test<Unless<Equal>, double>("setp.neu.f64"),
    Test<LessOrGreater, double>("setp.ne.f64"),
    Test<Unless<LessOrGreater>, double>("setp.equ.f64"),
    Test<Less, double>("setp.lt.f64"),
    Test<Unless<Less>, double>("setp.geu.f64"),
    Test<AtMost, double>("setp.le.f64"),
    Test<Unless<AtMost>, double>("setp.gtu.f64"),
    Test<Greater, double>("setp.gt.f64"),
    Test<Unless<Greater>, double>("setp.leu.f64"),
    Test<AtLeast, double>("setp.ge.f64"),
    Test<Unless<AtLeast>, double>("setp.ltu.f64"),
    Test<Ordered, double>("setp.num.f64"),
    Test<Unless<Ordered>, double>("setp.nan.f64"),
    Entry<ToFloat<double>, double, S32>("cvt.rn.f64.s32"),
    Entry<ToFloat<double>, double, U32>("cvt.rn.f64.u32"),
    Entry<ToFloat<double>, double, S64>("cvt.rn.f64.s64"),
    Entry<ToFloat<double>, double, U64>("cvt.rn.f64.u64"),
    Entry<Truncate<S32>, S32, double>("cvt.rzi.s32.f64"),
    Entry<Truncate<U32>, U32, double>("cvt.rzi.u32.f64"),
    Entry<ChangePrecision<double>, double, float>("cvt.f64.f32"),
    Entry<ChangePrecision<float>, float, double>("cvt.rn.f32.f64"),
};
