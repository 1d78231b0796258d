#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "sim/machine/op.h"
#include "sim/ptx/isa/scalar/arithmetic.h"
#include "sim/ptx/isa/scalar/lane.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/parse/type.h"

namespace mgpu::sim::ptx::scalar {
namespace {

Type RequireIntegerOrPackedType(Decoder& d) {
  return d.RequireType({kU16, kS16, kU32, kS32, kU64, kS64, kU16x2, kS16x2});
}

// Extended precision.

struct CarryMode {
  Integer type;
  bool subtract;
};

// The hardware subtracts by adding the complement, so after a subtraction its
// flag is set when there was no borrow. That shows when `sub.cc` feeds `addc`.
__uint128_t SumWithCarry(const X& x) {
  const auto mode = Unpack<CarryMode>(x);
  const uint64_t mask = LowBits(mode.type.bits);
  return __uint128_t{x.a & mask} + ((mode.subtract ? ~x.b : x.b) & mask) +
         (x.c & 1);
}

uint64_t CarriedSum(const X& x) {
  return static_cast<uint64_t>(SumWithCarry(x));
}

uint64_t CarryOut(const X& x) {
  return static_cast<uint64_t>(SumWithCarry(x) >>
                               Unpack<CarryMode>(x).type.bits);
}

void EmitCarrying(Decoder& d, Value a, Value b, bool subtract, bool carry_in,
                  bool carry_out) {
  const uint64_t config = Pack(CarryMode{Integer::Of(a.type), subtract});
  const Value target = d.Target(0, a.type);
  const Value carry = carry_in ? d.Carry() : d.Constant(subtract ? 1 : 0, kU32);
  if (!carry_out) {
    d.EmitScalar(CarriedSum, target, {a, b, carry}, config);
    return;
  }
  const Value sum = d.Temporary(a.type);
  d.EmitScalar(CarriedSum, sum, {a, b, carry}, config);
  d.EmitScalar(CarryOut, d.Carry(), {a, b, carry}, config);
  d.EmitMove(target, sum);
}

// Sums.

uint64_t Add(const X& x) { return x.a + x.b; }
uint64_t Sub(const X& x) { return x.a - x.b; }

uint64_t AddSaturated(const X& x) {
  return kInt32.Saturate(static_cast<int64_t>(Add(x)));
}
uint64_t SubSaturated(const X& x) {
  return kInt32.Saturate(static_cast<int64_t>(Sub(x)));
}

uint64_t AddHalves(const X& x) {
  return ((x.a + x.b) & 0xFFFF) | ((x.a >> 16) + (x.b >> 16)) << 16;
}

uint64_t Sad(const X& x) {
  const auto type = Unpack<Integer>(x);
  return x.c + (type.Read(x.a) < type.Read(x.b) ? x.b - x.a : x.a - x.b);
}

// Products.

struct ProductMode {
  Integer factor;
  uint8_t shift;  // Of the part of the product that is kept.
  bool saturate;
};

// Serves `mul` too, whose `c` is 0.
uint64_t MultiplyAdd(const X& x) {
  const auto mode = Unpack<ProductMode>(x);
  const __uint128_t product = static_cast<__uint128_t>(mode.factor.Read(x.a)) *
                              static_cast<__uint128_t>(mode.factor.Read(x.b));
  const uint64_t sum = static_cast<uint64_t>(product >> mode.shift) + x.c;
  return mode.saturate ? kInt32.Saturate(static_cast<int64_t>(sum)) : sum;
}

Type Widened(Decoder& d, Type type) {
  if (SizeOf(type) == 2) return IsSigned(type) ? kS32 : kU32;
  if (SizeOf(type) != 4) d.Malformed(".wide needs a type of 16 or 32 bits");
  return IsSigned(type) ? kS64 : kU64;
}

struct DotMode {
  Integer a;
  Integer b;
  uint8_t first_of_b;
};

uint64_t DotProduct(const X& x) {
  const auto mode = Unpack<DotMode>(x);
  uint64_t sum = x.c;
  for (int i = 0; i < 32 / mode.a.bits; ++i) {
    sum += mode.a.Element(x.a, i) * mode.b.Element(x.b, mode.first_of_b + i);
  }
  return sum;
}

// Quotients. PTX leaves a zero divisor to the machine, which gives all ones.

uint64_t DivideUnsigned(const X& x) {
  return x.b == 0 ? UINT64_MAX : x.a / x.b;
}
uint64_t RemainderUnsigned(const X& x) {
  return x.b == 0 ? UINT64_MAX : x.a % x.b;
}

uint64_t DivideSigned(const X& x) {
  if (x.b == 0) return UINT64_MAX;
  if (x.b == UINT64_MAX) return -x.a;
  return static_cast<int64_t>(x.a) / static_cast<int64_t>(x.b);
}

uint64_t RemainderSigned(const X& x) {
  return x.b == 0 ? UINT64_MAX : x.a - DivideSigned(x) * x.b;
}

// Extremes.

struct ExtremeMode {
  Integer element;
  bool max;
  bool relu;
};

uint64_t Extreme(const X& x) {
  const auto mode = Unpack<ExtremeMode>(x);
  const __int128_t a = mode.element.Read(x.a);
  const __int128_t b = mode.element.Read(x.b);
  const __int128_t result = mode.max ? std::max(a, b) : std::min(a, b);
  return mode.relu && result < 0 ? 0 : static_cast<uint64_t>(result);
}

uint64_t ExtremeOfHalves(const X& x) {
  const X high{.a = x.a >> 16, .b = x.b >> 16, .config = x.config};
  return (Extreme(x) & 0xFFFF) | Extreme(high) << 16;
}

uint64_t Neg(const X& x) { return -x.a; }
uint64_t Abs(const X& x) { return static_cast<int64_t>(x.a) < 0 ? -x.a : x.a; }

}  // namespace

void DecodeIntegerAddSub(Decoder& d) {
  const std::string_view opcode = d.instruction().opcode;
  const bool subtract = opcode.starts_with("sub");
  const bool carry_in = opcode.ends_with('c');
  const bool carry_out = d.Take("cc");
  if (carry_in || carry_out) {
    const Type type = d.RequireType({kU32, kS32, kU64, kS64});
    const Value a = d.Source(1, type);
    EmitCarrying(d, a, d.Source(2, type), subtract, carry_in, carry_out);
    return;
  }
  const Type type =
      subtract ? RequireIntegerType(d) : RequireIntegerOrPackedType(d);
  if (type == kS32 && d.Take("sat")) {
    EmitUniform(d, subtract ? SubSaturated : AddSaturated, type, 2);
  } else if (IsPacked(type)) {
    EmitUniform(d, AddHalves, type, 2);
  } else {
    EmitUniform(d, subtract ? Sub : Add, type, 2);
  }
}

void DecodeIntegerMulMad(Decoder& d) {
  const std::string_view opcode = d.instruction().opcode;
  const bool adds = opcode.starts_with("mad");
  const bool narrow = opcode.ends_with("24");
  const bool wide = !narrow && d.Take("wide");
  const bool high = !wide && d.RequireOneOf({"lo", "hi"}) == 1;
  const Type type =
      narrow ? d.RequireType({kU32, kS32}) : RequireIntegerType(d);
  const Type result = wide ? Widened(d, type) : type;
  ProductMode mode{.factor = Integer::Of(type)};
  if (narrow) mode.factor.bits = 24;
  if (high) mode.shift = narrow ? 16 : mode.factor.bits;

  const Value a = d.Source(1, type);
  const Value b = d.Source(2, type);
  if (!adds) {
    d.EmitScalar(MultiplyAdd, d.Target(0, result), {a, b}, Pack(mode));
    return;
  }
  const Value c = d.Source(3, result);
  const bool carry_in = opcode == "madc";
  const bool carry_out = !narrow && !wide && d.Take("cc");
  if (carry_in || carry_out) {
    const Value product = d.Temporary(result);
    d.EmitScalar(MultiplyAdd, product, {a, b}, Pack(mode));
    EmitCarrying(d, product, c, /*subtract=*/false, carry_in, carry_out);
    return;
  }
  mode.saturate = high && type == kS32 && d.Take("sat");
  d.EmitScalar(MultiplyAdd, d.Target(0, result), {a, b, c}, Pack(mode));
}

void DecodeIntegerDivRem(Decoder& d) {
  const Type type = RequireIntegerType(d);
  if (d.instruction().opcode == "div") {
    EmitUniform(d, IsSigned(type) ? DivideSigned : DivideUnsigned, type, 2);
  } else {
    EmitUniform(d, IsSigned(type) ? RemainderSigned : RemainderUnsigned, type,
                2);
  }
}

void DecodeIntegerMinMax(Decoder& d) {
  const Type type = RequireIntegerOrPackedType(d);
  ExtremeMode mode{.element = Integer::Of(type),
                   .max = d.instruction().opcode == "max",
                   .relu = (type == kS32 || type == kS16x2) && d.Take("relu")};
  if (IsPacked(type)) mode.element.bits = 16;
  EmitUniform(d, IsPacked(type) ? ExtremeOfHalves : Extreme, type, 2,
              Pack(mode));
}

void DecodeIntegerAbsNeg(Decoder& d) {
  EmitUniform(d, d.instruction().opcode == "abs" ? Abs : Neg,
              d.RequireType({kS16, kS32, kS64}), 1);
}

void DecodeSad(Decoder& d) {
  const Type type = RequireIntegerType(d);
  EmitUniform(d, Sad, type, 3, Pack(Integer::Of(type)));
}

void DecodeDotProduct(Decoder& d) {
  DotMode mode{.a = {8}, .b = {8}};
  if (d.instruction().opcode == "dp2a") {
    mode.a.bits = 16;
    mode.first_of_b = 2 * d.RequireOneOf({"lo", "hi"});
  }
  mode.a.is_signed = d.RequireType({kU32, kS32}) == kS32;
  mode.b.is_signed = d.RequireType({kU32, kS32}) == kS32;
  EmitUniform(d, DotProduct, kU32, 3, Pack(mode));
}

}  // namespace mgpu::sim::ptx::scalar
