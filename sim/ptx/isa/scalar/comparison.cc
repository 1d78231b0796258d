
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/machine/op.h"
#include "sim/numeric/float.h"
#include "sim/ptx/isa/families.h"
#include "sim/ptx/isa/scalar/float_mode.h"
#include "sim/ptx/isa/scalar/lane.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/lower/family.h"
#include "sim/ptx/parse/module.h"
#include "sim/ptx/parse/type.h"

namespace mgpu::sim::ptx {
namespace scalar {
namespace {

enum class Join : uint8_t { kAnd, kOr, kXor, kNone };

struct Comparison {
  Type type;
  bool is_float;
  bool is_signed;
  bool ftz;
  Relation relation;
  Join join;
  Type result;  // Of `set`.
};

// Compares the `element`th halves if the type is packed.
bool Holds(const X& x, int element) {
  const auto mode = Unpack<Comparison>(x);
  if (mode.is_signed) {
    return mode.relation.Holds(static_cast<int64_t>(x.a) <=>
                               static_cast<int64_t>(x.b));
  }
  if (!mode.is_float) return mode.relation.Holds(x.a <=> x.b);
  const FloatMode floats{.type = mode.type, .ftz = mode.ftz};
  const auto read = [&](uint64_t bits) {
    return floats.Input(IsPacked(mode.type) ? bits >> 16 * element & 0xFFFF
                                            : bits);
  };
  return mode.relation.Holds(floats.format().Compare(read(x.a), read(x.b)));
}

uint64_t Joined(const X& x, bool holds) {
  const uint64_t bit = holds ? 1 : 0;
  switch (Unpack<Comparison>(x).join) {
    case Join::kAnd:
      return bit & x.c;
    case Join::kOr:
      return bit | x.c;
    case Join::kXor:
      return bit ^ x.c;
    case Join::kNone:
      break;
  }
  return bit;
}

uint64_t First(const X& x) { return Joined(x, Holds(x, 0)); }

// The q of `p|q`: the upper halves' comparison, or else the complement.
uint64_t Second(const X& x) {
  const bool packed = IsPacked(Unpack<Comparison>(x).type);
  return Joined(x, packed ? Holds(x, 1) : !Holds(x, 0));
}

uint64_t Set(const X& x) {
  const auto mode = Unpack<Comparison>(x);
  const uint64_t truth =
      IsFloat(mode.result) ? FormatOf(mode.result).one() : UINT64_MAX;
  if (!IsPacked(mode.type)) return First(x) * truth;
  return (First(x) | Second(x) << 16) * (truth & 0xFFFF);
}

Comparison RequireComparison(Decoder& d, Type result) {
  const Type type =
      d.RequireType({kB16, kB32, kB64, kU16, kU32, kU64, kS16, kS32, kS64, kF16,
                     kF16x2, kBf16, kBf16x2, kF32, kF64});
  const std::optional<size_t> join = d.TakeOneOf({"and", "or", "xor"});
  const bool ftz = (IsFloat(type) || IsFloat(result)) && d.Take("ftz");
  return {.type = type,
          .is_float = IsFloat(type),
          .is_signed = IsSigned(type),
          .ftz = ftz && type != kF64,
          .relation = RequireRelation(d, type),
          .join = join ? static_cast<Join>(*join) : Join::kNone,
          .result = result};
}

void EmitComparison(Decoder& d, LaneFunction function, Value target,
                    const Comparison& mode) {
  std::vector sources = {d.Source(1, mode.type), d.Source(2, mode.type)};
  if (mode.join != Join::kNone) sources.push_back(d.Source(3, kPred));
  d.EmitScalar(function, target, sources, Pack(mode));
}

void DecodeSetp(Decoder& d) {
  const Comparison mode = RequireComparison(d, kPred);
  const Operand& targets = d.Operand(0);
  if (targets.kind != OperandKind::kPair) {
    EmitComparison(d, First, d.Target(targets, kPred), mode);
    return;
  }
  const Value first = d.Temporary(kPred);
  EmitComparison(d, First, first, mode);
  EmitComparison(d, Second, d.Target(targets.elements[1], kPred), mode);
  d.EmitMove(d.Target(targets.elements[0], kPred), first);
}

void DecodeSet(Decoder& d) {
  const Type result = d.RequireType(
      {kU16, kS16, kU32, kS32, kF16, kF16x2, kBf16, kBf16x2, kF32});
  const Comparison mode = RequireComparison(d, result);
  EmitComparison(d, Set, d.Target(0, result), mode);
}

Type RequireSelectedType(Decoder& d) {
  return d.RequireType(
      {kB16, kB32, kB64, kU16, kU32, kU64, kS16, kS32, kS64, kF32, kF64});
}

uint64_t Select(const X& x) { return x.c != 0 ? x.a : x.b; }

uint64_t SelectByInteger(const X& x) {
  return static_cast<int64_t>(x.c) >= 0 ? x.a : x.b;
}

uint64_t SelectByFloat(const X& x) {
  return numeric::kF32.Compare(Unpack<FloatMode>(x).Input(x.c), 0) >= 0 ? x.a
                                                                        : x.b;
}

void DecodeSelp(Decoder& d) {
  const Type type = RequireSelectedType(d);
  EmitTyped(d, Select, type, {type, type, kPred});
}

void DecodeSlct(Decoder& d) {
  const Type type = RequireSelectedType(d);
  if (d.RequireType({kS32, kF32}) == kS32) {
    EmitTyped(d, SelectByInteger, type, {type, type, kS32});
  } else {
    EmitTyped(d, SelectByFloat, type, {type, type, kF32},
              Pack(FloatMode{.ftz = d.Take("ftz")}));
  }
}

// A property of numbers, as the set of classes that have it.
struct Test {
  // PTX counts the zeros as normal.
  enum Class : uint8_t { kNormal = 1, kSubnormal = 2, kInfinite = 4, kNan = 8 };

  uint8_t classes;
  Type type;
};

uint64_t Classify(const X& x) {
  const auto test = Unpack<Test>(x);
  const numeric::FloatFormat f = FormatOf(test.type);
  Test::Class found = f.IsSubnormal(x.a) ? Test::kSubnormal : Test::kNormal;
  if (f.IsInfinite(x.a)) found = Test::kInfinite;
  if (f.IsNan(x.a)) found = Test::kNan;
  return (test.classes & found) != 0 ? 1 : 0;
}

void DecodeTestp(Decoder& d) {
  using enum Test::Class;
  constexpr uint8_t kFinite = kNormal | kSubnormal;
  constexpr uint8_t kClasses[] = {kFinite, kInfinite, kFinite | kInfinite,
                                  kNan,    kNormal,   kSubnormal};
  const size_t property = d.RequireOneOf(
      {"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  const Type type = d.RequireType({kF32, kF64});
  EmitTyped(d, Classify, kPred, {type}, Pack(Test{kClasses[property], type}));
}

constexpr Opcode kOpcodes[] = {
    {"setp", "every operator and type, .and, .or, .xor, .ftz, two targets",
     DecodeSetp},
    {"set", "every operator and type, .and, .or, .xor, .ftz", DecodeSet},
    {"selp", "16 to 64 bits", DecodeSelp},
    {"slct", "by .s32 or .f32, .ftz", DecodeSlct},
    {"testp", "every property, .f32, .f64", DecodeTestp},
};

}  // namespace

}  // namespace scalar

Family ComparisonFamily() {
  return {"Comparison and selection", scalar::kOpcodes};
}

}  // namespace mgpu::sim::ptx
