#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "sim/machine/op.h"
#include "sim/ptx/isa/families.h"
#include "sim/ptx/isa/scalar/lane.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/lower/family.h"
#include "sim/ptx/parse/module.h"
#include "sim/ptx/parse/type.h"

namespace mgpu::sim::ptx {
namespace scalar {
namespace {

constexpr uint64_t kNotFound = UINT32_MAX;

// Logic.

uint64_t And(const X& x) { return x.a & x.b; }
uint64_t Or(const X& x) { return x.a | x.b; }
uint64_t Xor(const X& x) { return x.a ^ x.b; }
uint64_t Not(const X& x) { return ~x.a; }
uint64_t IsZero(const X& x) { return x.a == 0 ? 1 : 0; }

template <LaneFunction kFunction>
void DecodeLogic(Decoder& d) {
  EmitUniform(d, kFunction, d.RequireType({kPred, kB16, kB32, kB64}), 2);
}

void DecodeNot(Decoder& d) {
  const Type type = d.RequireType({kPred, kB16, kB32, kB64});
  EmitUniform(d, type == kPred ? IsZero : Not, type, 1);
}

void DecodeCnot(Decoder& d) {
  EmitUniform(d, IsZero, d.RequireType({kB16, kB32, kB64}), 1);
}

uint64_t LookUp(const X& x) {
  uint64_t result = 0;
  for (int row = 0; row < 8; ++row) {
    if ((x.config >> row & 1) == 0) continue;
    result |= ((row & 4) != 0 ? x.a : ~x.a) & ((row & 2) != 0 ? x.b : ~x.b) &
              ((row & 1) != 0 ? x.c : ~x.c);
  }
  return result;
}

uint64_t NonzeroAnd(const X& x) { return x.a != 0 ? x.b : 0; }
uint64_t NonzeroOr(const X& x) { return x.a != 0 ? 1 : x.b; }

void DecodeLop3(Decoder& d) {
  const std::optional<size_t> join = d.TakeOneOf({"and", "or"});
  d.RequireType({kB32});
  const uint64_t table = d.Immediate(4);
  if (!join) {
    EmitUniform(d, LookUp, kB32, 3, table);
    return;
  }
  const Operand& targets = d.Operand(0);
  if (targets.kind != OperandKind::kPair) {
    d.Malformed("the target must be of the form d|p");
    return;
  }
  const Value result = d.Temporary(kB32);
  d.EmitScalar(LookUp, result,
               {d.Source(1, kB32), d.Source(2, kB32), d.Source(3, kB32)},
               table);
  d.EmitScalar(*join == 0 ? NonzeroAnd : NonzeroOr,
               d.Target(targets.elements[1], kPred),
               {result, d.Source(5, kPred)});
  d.EmitMove(d.Target(targets.elements[0], kB32), result);
}

// Shifts. An amount beyond the width counts as the width.

uint64_t ShiftLeft(const X& x) { return x.b < 64 ? x.a << x.b : 0; }
uint64_t ShiftRight(const X& x) { return x.b < 64 ? x.a >> x.b : 0; }
uint64_t ShiftRightSigned(const X& x) {
  return static_cast<int64_t>(x.a) >> std::min<uint64_t>(x.b, 63);
}

void DecodeShl(Decoder& d) {
  const Type type = d.RequireType({kB16, kB32, kB64});
  EmitTyped(d, ShiftLeft, type, {type, kU32});
}

void DecodeShr(Decoder& d) {
  const Type type =
      d.RequireType({kB16, kB32, kB64, kU16, kU32, kU64, kS16, kS32, kS64});
  EmitTyped(d, IsSigned(type) ? ShiftRightSigned : ShiftRight, type,
            {type, kU32});
}

// Returns the `config` that `Amount` reads.
uint64_t RequireClampOrWrap(Decoder& d) {
  return d.RequireOneOf({"clamp", "wrap"});
}

uint64_t Amount(const X& x, uint64_t count) {
  return x.config == 0 ? std::min<uint64_t>(count, 32) : count % 32;
}

uint64_t FunnelLeft(const X& x) {
  return (x.b << 32 | x.a) << Amount(x, x.c) >> 32;
}
uint64_t FunnelRight(const X& x) { return (x.b << 32 | x.a) >> Amount(x, x.c); }

void DecodeShf(Decoder& d) {
  const bool left = d.RequireOneOf({"l", "r"}) == 0;
  const uint64_t mode = RequireClampOrWrap(d);
  EmitUniform(d, left ? FunnelLeft : FunnelRight, d.RequireType({kB32}), 3,
              mode);
}

// Counting and searching.

uint64_t PopCount(const X& x) { return std::popcount(x.a); }

uint64_t LeadingZeros(const X& x) {
  return Unpack<Integer>(x).bits - std::bit_width(x.a);
}

// Finds the highest bit that differs from the sign.
uint64_t FindBit(const X& x) {
  const uint64_t bits = Unpack<Integer>(x).Read(x.a) < 0 ? ~x.a : x.a;
  return bits == 0 ? kNotFound : std::bit_width(bits) - 1;
}

uint64_t FindShift(const X& x) {
  const uint64_t bit = FindBit(x);
  return bit == kNotFound ? bit : Unpack<Integer>(x).bits - 1 - bit;
}

void EmitCount(Decoder& d, LaneFunction function, Type type) {
  EmitTyped(d, function, kU32, {type}, Pack(Integer::Of(type)));
}

template <LaneFunction kFunction>
void DecodeCount(Decoder& d) {
  EmitCount(d, kFunction, d.RequireType({kB32, kB64}));
}

void DecodeBfind(Decoder& d) {
  const LaneFunction function = d.Take("shiftamt") ? FindShift : FindBit;
  EmitCount(d, function, d.RequireType({kU32, kS32, kU64, kS64}));
}

// The `c`th set bit of `a`, counting up or down from bit `b`.
uint64_t FindNthSet(const X& x) {
  const int64_t offset = static_cast<int32_t>(x.c);
  if (offset == 0) return x.b < 32 && (x.a >> x.b & 1) != 0 ? x.b : kNotFound;
  const int64_t step = offset > 0 ? 1 : -1;
  int64_t found = 0;
  for (uint64_t bit = x.b; bit < 32; bit += step) {
    if ((x.a >> bit & 1) != 0) found += step;
    if (found == offset) return bit;
  }
  return kNotFound;
}

void DecodeFns(Decoder& d) {
  EmitUniform(d, FindNthSet, d.RequireType({kB32}), 3);
}

// Fields.

uint64_t Reverse(const X& x) {
  uint64_t bits = __builtin_bswap64(x.a);
  bits = (bits & 0x0F0F0F0F0F0F0F0F) << 4 | (bits >> 4 & 0x0F0F0F0F0F0F0F0F);
  bits = (bits & 0x3333333333333333) << 2 | (bits >> 2 & 0x3333333333333333);
  bits = (bits & 0x5555555555555555) << 1 | (bits >> 1 & 0x5555555555555555);
  return bits >> (64 - Unpack<Integer>(x).bits);
}

void DecodeBrev(Decoder& d) {
  const Type type = d.RequireType({kB32, kB64});
  EmitUniform(d, Reverse, type, 1, Pack(Integer::Of(type)));
}

// Keeps the low `length` bits, and extends them.
uint64_t Extend(uint64_t value, uint64_t length, bool is_signed) {
  if (length == 0) return 0;
  const auto bits = static_cast<uint8_t>(std::min<uint64_t>(length, 64));
  return static_cast<uint64_t>(Integer{bits, is_signed}.Read(value));
}

// PTX says that only the low byte of a position or length counts. On the GPU
// that holds for 32 bits alone.
uint64_t FieldCount(const X& x, uint64_t count) {
  return Unpack<Integer>(x).bits == 32 ? count & 0xFF : count;
}

uint64_t ExtractField(const X& x) {
  const bool is_signed = Unpack<Integer>(x).is_signed;
  const X shift{.a = x.a, .b = FieldCount(x, x.b)};
  return Extend(is_signed ? ShiftRightSigned(shift) : ShiftRight(shift),
                FieldCount(x, x.c), is_signed);
}

void DecodeBfe(Decoder& d) {
  const Type type = d.RequireType({kU32, kS32, kU64, kS64});
  EmitTyped(d, ExtractField, type, {type, kU32, kU32}, Pack(Integer::Of(type)));
}

uint64_t InsertField(const X& x) {
  const uint64_t position = FieldCount(x, x.c);
  if (position >= 64) return x.b;
  const uint64_t mask = LowBits(FieldCount(x, x.d)) << position;
  return (x.b & ~mask) | (x.a << position & mask);
}

void DecodeBfi(Decoder& d) {
  const Type type = d.RequireType({kB32, kB64});
  EmitTyped(d, InsertField, type, {type, type, kU32, kU32},
            Pack(Integer::Of(type)));
}

uint64_t Mask(const X& x) { return LowBits(Amount(x, x.b)) << Amount(x, x.a); }

void DecodeBmsk(Decoder& d) {
  const uint64_t mode = RequireClampOrWrap(d);
  EmitUniform(d, Mask, d.RequireType({kB32}), 2, mode);
}

template <bool kSigned>
uint64_t ExtendLow(const X& x) {
  return Extend(x.a, Amount(x, x.b), kSigned);
}

void DecodeSzext(Decoder& d) {
  const uint64_t mode = RequireClampOrWrap(d);
  const bool is_signed = d.RequireType({kU32, kS32}) == kS32;
  EmitUniform(d, is_signed ? ExtendLow<true> : ExtendLow<false>, kU32, 2, mode);
}

// Each nibble of `c` picks a byte of {b, a}, or with its top bit set, the sign
// of that byte.
uint64_t Permute(const X& x) {
  const uint64_t bytes = x.b << 32 | x.a;
  uint64_t result = 0;
  for (int i = 0; i < 4; ++i) {
    const uint64_t selector = x.c >> 4 * i;
    uint64_t byte = bytes >> 8 * (selector & 7) & 0xFF;
    if ((selector & 8) != 0) byte = (byte >> 7) * 0xFF;
    result |= byte << 8 * i;
  }
  return result;
}

// `config` holds the mode's four selectors, of which `c` picks one.
uint64_t PermuteInMode(const X& x) {
  return Permute({.a = x.a, .b = x.b, .c = x.config >> 16 * (x.c & 3)});
}

void DecodePrmt(Decoder& d) {
  static constexpr std::array<uint64_t, 6> kSelectors = {
      0x6543'5432'4321'3210, 0x0123'7012'6701'5670, 0x3333'2222'1111'0000,
      0x3333'3222'3211'3210, 0x3210'2210'1110'0000, 0x3232'1010'3232'1010};
  const std::optional<size_t> mode =
      d.TakeOneOf({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
  EmitUniform(d, mode ? PermuteInMode : Permute, d.RequireType({kB32}), 3,
              mode ? kSelectors[*mode] : 0);
}

constexpr Opcode kOpcodes[] = {
    {"and", ".pred, 16 to 64 bits", DecodeLogic<And>},
    {"or", ".pred, 16 to 64 bits", DecodeLogic<Or>},
    {"xor", ".pred, 16 to 64 bits", DecodeLogic<Xor>},
    {"not", ".pred, 16 to 64 bits", DecodeNot},
    {"cnot", "16 to 64 bits", DecodeCnot},
    {"lop3", "any table; .and and .or with a predicate", DecodeLop3},
    {"shl", "16 to 64 bits", DecodeShl},
    {"shr", "16 to 64 bits, signed and unsigned", DecodeShr},
    {"shf", ".l, .r, .clamp, .wrap", DecodeShf},
    {"popc", "32 and 64 bits", DecodeCount<PopCount>},
    {"clz", "32 and 64 bits", DecodeCount<LeadingZeros>},
    {"bfind", "32 and 64 bits, .shiftamt", DecodeBfind},
    {"fns", ".b32", DecodeFns},
    {"brev", "32 and 64 bits", DecodeBrev},
    {"bfe", "32 and 64 bits, signed and unsigned", DecodeBfe},
    {"bfi", "32 and 64 bits", DecodeBfi},
    {"bmsk", ".clamp, .wrap", DecodeBmsk},
    {"szext", ".clamp, .wrap, signed and unsigned", DecodeSzext},
    {"prmt", "selectors, .f4e, .b4e, .rc8, .ecl, .ecr, .rc16", DecodePrmt},
};

}  // namespace
}  // namespace scalar

Family BitsFamily() { return {"Logic and bits", scalar::kOpcodes}; }

}  // namespace mgpu::sim::ptx
