#include <cstdint>
#include <optional>
#include <vector>

#include "sim/machine/address.h"
#include "sim/ptx/isa/families.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/lower/function_builder.h"
#include "sim/ptx/lower/special_registers.h"

namespace mgpu::sim::ptx {
namespace {

using enum Type;

bool IsVector(const Operand& operand) {
  return operand.kind == OperandKind::kVector;
}

// The type of each of `count` parts of `whole`.
Type PartType(Decoder& d, Type whole, size_t count) {
  for (Type part : {kB8, kB16, kB32, kB64}) {
    if (SizeOf(part) * count == SizeOf(whole) && whole != kPred) return part;
  }
  d.Malformed("the vector's elements do not add up to its type");
  return kB8;
}

// An operand of `mov` as words of up to 64 bits.
std::vector<Value> ReadWords(Decoder& d, const Operand& operand, Type type) {
  if (!IsVector(operand)) {
    return type == kB128 ? d.Halves(operand)
                         : std::vector{d.Source(operand, type)};
  }
  const Type part = PartType(d, type, operand.elements.size());
  for (const Operand& element : operand.elements) {
    if (element.kind == OperandKind::kFloat64 && part != kB64) {
      d.Unsupported(
          "packing a double-precision literal into fewer bits is not built");
    }
  }
  std::vector<Value> parts = d.Sources(operand, part, operand.elements.size());
  if (part == kB64) return parts;
  std::vector<Value> words;
  uint32_t offset = 0;
  for (const Value& value : parts) {
    if (offset % 8 == 0)
      words.push_back(d.Constant(0, type == kB128 ? kB64 : type));
    words.back() = d.builder().Insert(words.back(), offset % 8, value);
    offset += SizeOf(part);
  }
  return words;
}

// Copies as if at once, since a target may also be a source.
void MoveAll(Decoder& d, const std::vector<Value>& targets,
             std::vector<Value> sources) {
  if (d.failed()) return;
  for (size_t i = 1; i < sources.size(); ++i) {
    const Value copy = d.Temporary(sources[i].type);
    d.EmitMove(copy, sources[i]);
    sources[i] = copy;
  }
  for (size_t i = 0; i < targets.size(); ++i)
    d.EmitMove(targets[i], sources[i]);
}

void DecodeMov(Decoder& d) {
  const uint32_t count = d.TakeVectorLength();
  const Type type = d.RequireAnyType();
  const Operand& target = d.Operand(0);
  const Operand& source = d.Operand(1);
  if (count > 1) {
    return MoveAll(d, d.Targets(target, type, count),
                   d.Sources(source, type, count));
  }
  const std::vector<Value> words = ReadWords(d, source, type);
  if (!IsVector(target)) {
    return MoveAll(
        d,
        type == kB128 ? d.Halves(target) : std::vector{d.Target(target, type)},
        words);
  }
  const Type part = PartType(d, type, target.elements.size());
  if (d.failed()) return;
  std::vector<Value> parts;
  for (uint32_t at = 0; at < SizeOf(type); at += SizeOf(part)) {
    parts.push_back(d.builder().Extract(words[at / 8], at % 8, part));
  }
  MoveAll(d, d.Targets(target, part, parts.size()), parts);
}

AddressSpace RequireSpace(Decoder& d) {
  const AddressSpace space = d.TakeSpace();
  if (space == AddressSpace::kGeneric) d.Malformed("it needs a state space");
  return space;
}

void DecodeCvta(Decoder& d) {
  const bool from_generic = d.Take("to");
  const uint64_t window = WindowOf(RequireSpace(d));
  d.RequireType({kU64});
  const Value target = d.Target(0, kU64);
  const Value source = d.Source(1, kU64);
  if (window == 0) return d.EmitMove(target, source);
  d.builder().Emit("add.s64", target,
                   {source, d.Constant(from_generic ? -window : window, kU64)});
}

// `x.a` is a generic address, `x.b` the block's rank, and `x.config` the space.
uint64_t IsInSpace(const LaneOperands& x) {
  const bool shared = x.a - kSharedWindow < kWindowBytes;
  const bool local = x.a - kLocalWindow < kKernelParamAddress;
  const bool constant = x.a - kConstWindow < kWindowBytes;
  const uint64_t tag = (x.a - kSharedWindow) >> kSharedRankShift;
  switch (static_cast<AddressSpace>(x.config)) {
    case AddressSpace::kShared:
      return tag == 0 || tag == x.b + 1;
    case AddressSpace::kClusterShared:
      return shared;
    case AddressSpace::kLocal:
      return local;
    case AddressSpace::kConst:
      return constant;
    case AddressSpace::kParam:
      return !local && x.a - kLocalWindow < kWindowBytes;
    default:
      return !shared && !local && !constant;
  }
}

Value OwnRank(Decoder& d) {
  return d.builder().Constant(*FindSpecial("%cluster_ctarank"), kU32);
}

void DecodeIsspacep(Decoder& d) {
  const auto space = static_cast<uint64_t>(RequireSpace(d));
  d.EmitScalar(IsInSpace, d.Target(0, kPred), {d.Source(1, kU64), OwnRank(d)},
               space);
}

constexpr uint64_t kTagBits = uint64_t{0xFF} << kSharedRankShift;

void DecodeMapa(Decoder& d) {
  d.Take("shared::cluster");
  const Type type = d.RequireType({kU32, kU64});
  d.EmitScalar(
      [](const LaneOperands& x) {
        // A rank that no cluster has must not wrap to one that it does.
        const uint64_t tag =
            x.b < 0xFF ? (x.b + 1) << kSharedRankShift : kTagBits;
        return (x.a & ~kTagBits) | tag;
      },
      d.Target(0, type), {d.Source(1, type), d.Source(2, kU32)});
}

void DecodeGetctarank(Decoder& d) {
  d.Take("shared::cluster");
  const Type type = d.RequireType({kU32, kU64});
  d.EmitScalar(
      [](const LaneOperands& x) {
        const uint64_t tag = (x.a & kTagBits) >> kSharedRankShift;
        return tag == 0 ? x.b : tag - 1;
      },
      d.Target(0, kU32), {d.Source(1, type), OwnRank(d)});
}

constexpr Opcode kOpcodes[] = {
    {"mov", "every type, packing and unpacking, addresses, special registers",
     DecodeMov},
    {"cvta", "to and from every state space, `.u64`", DecodeCvta},
    {"isspacep", "every state space", DecodeIsspacep},
    {"mapa", "generic and `.shared::cluster`", DecodeMapa},
    {"getctarank", "generic and `.shared::cluster`", DecodeGetctarank},
};

}  // namespace

Family MoveFamily() { return {"Moves and addresses", kOpcodes}; }

}  // namespace mgpu::sim::ptx
