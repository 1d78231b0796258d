#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/machine/address.h"
#include "sim/ptx/isa/families.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/lower/function_builder.h"
#include "sim/ptx/parse/module.h"

namespace mgpu::sim::ptx {
namespace {

using enum Type;

constexpr uint32_t kMaxVectorBytes = 32;

// Loads that a compiler has made wider than the program's.
//
// LLVM 22 merges the loads of three floats into one of four. The fourth may be
// unwritten, another thread's, or past the end of the buffer. On a GPU that is
// harmless, so such bytes are not loaded here.

// Bit i stands for byte i of a load.
using Bytes = uint64_t;

constexpr Bytes First(uint32_t count) { return (Bytes{1} << count) - 1; }

Bytes UsedOfElement(const FunctionBuilder& builder, const Operand& target,
                    uint32_t size) {
  if (target.kind != OperandKind::kRegister) return 0;
  const Bytes used = builder.UsedBytes(target.index);
  // A wider register may get the sign.
  return used > First(size) ? First(size) : used;
}

Bytes UsedOfLoad(const FunctionBuilder& builder, const Operand& targets,
                 std::span<const Value> elements) {
  const std::span<const Operand> named = targets.kind == OperandKind::kVector
                                             ? targets.elements
                                             : std::span(&targets, 1);
  const uint32_t size = SizeOf(elements.front().type);
  if (named.size() != elements.size()) return 0;  // The halves of a .b128.
  Bytes used = 0;
  for (size_t i = 0; i < named.size(); ++i) {
    used |= UsedOfElement(builder, named[i], size) << i * size;
  }
  return used;
}

// Emits a plain load of `elements`, which `targets` names, at `base + bias`. If
// the function uses only some of the bytes, it loads those and the first.
void EmitUsedLoad(FunctionBuilder& builder, const AccessSite& site,
                  AddressSpace space, Value base, uint64_t bias,
                  const Operand& targets, std::span<const Value> elements) {
  const Type type = elements.front().type;
  const uint32_t size = SizeOf(type);
  const uint32_t total = size * elements.size();
  // The first byte stands for the whole load where alignment is checked.
  const Bytes read = UsedOfLoad(builder, targets, elements);
  const Bytes used = read | 1;
  if (read == 0 || used == First(total)) {
    builder.EmitTransfer(site, space, base, bias, elements);
    return;
  }
  const auto load = [&](uint32_t offset, Type as) {
    const Value value = builder.NewValue(as);
    builder.EmitTransfer(site, space, base, bias + offset, {&value, 1},
                         offset == 0 ? total : 1);
    return value;
  };
  std::vector<Value> values;
  for (uint32_t start = 0; start < total; start += size) {
    Bytes rest = used >> start & First(size);
    if (rest == First(size)) {
      values.push_back(load(start, type));
      continue;
    }
    Value value = builder.Literal(0, size > 4 ? kB64 : kB32);
    while (rest != 0) {
      const uint32_t at = std::countr_zero(rest);
      const int run = std::countr_one(rest >> at);
      const Type part = run >= 4 && at % 4 == 0   ? kU32
                        : run >= 2 && at % 2 == 0 ? kU16
                                                  : kU8;
      value = builder.Insert(value, at, load(start + at, part));
      rest &= ~First(at + SizeOf(part));
    }
    values.push_back(value);
  }
  // Only now, since one of them may be the register of the address.
  for (size_t i = 0; i < elements.size(); ++i) {
    builder.Move(elements[i], values[i]);
  }
}

AccessSite TakeOrdering(Decoder& d, AccessKind kind) {
  AccessSite site{.kind = kind};
  site.acquire = kind == AccessKind::kLoad && d.Take("acquire");
  site.release = kind == AccessKind::kStore && d.Take("release");
  d.Take("mmio");
  site.volatile_data = d.Take("volatile");
  site.strong =
      site.acquire || site.release || site.volatile_data || d.Take("relaxed");
  if (site.strong) {
    site.scope = d.TakeScope().value_or(MemoryScope::kSystem);
  } else {
    d.Take("weak");
    d.TakeOneOf({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  }
  d.TakeCacheHints();
  return site;
}

std::vector<Value> TakeElements(Decoder& d, AccessKind kind) {
  const uint32_t count = d.TakeVectorLength();
  const Type type = d.RequireAnyType();
  if (type == kPred || SizeOf(type) * count > kMaxVectorBytes ||
      (type == kB128 && count > 1)) {
    d.Malformed("memory cannot hold this type");
  }
  const Operand& operand = d.Operand(kind == AccessKind::kLoad ? 0 : 1);
  if (type == kB128) return d.Halves(operand);
  return kind == AccessKind::kLoad ? d.Targets(operand, type, count)
                                   : d.Sources(operand, type, count);
}

// Serves a parameter that is named directly without going to memory, if it can.
bool TransferParameter(Decoder& d, AccessKind kind, const Operand& address,
                       const std::vector<Value>& elements) {
  if (address.kind != OperandKind::kAddress ||
      address.elements.front().kind != OperandKind::kVariable) {
    return false;
  }
  FunctionBuilder& builder = d.builder();
  const uint32_t index = address.elements.front().index;
  const Variable& variable = d.module().variables[index];
  if (variable.space != Space::kParam || builder.IsInLocalMemory(index)) {
    return false;
  }
  const Type type = elements.front().type;
  const uint32_t size = SizeOf(type);
  const bool in_cells = builder.IsInCells(index);
  if (!in_cells &&
      (kind != AccessKind::kLoad || address.value > variable.size ||
       size * elements.size() > variable.size - address.value)) {
    return false;
  }
  uint64_t offset = address.value;
  for (const Value& element : elements) {
    if (kind == AccessKind::kStore) {
      builder.WriteCells(index, offset, element);
    } else if (in_cells) {
      builder.Move(element, builder.ReadCells(index, offset, type));
    } else {
      builder.Move(element,
                   builder.Constant({.kind = Origin::Kind::kParameter,
                                     .size = static_cast<uint8_t>(size),
                                     .is_signed = IsSigned(type),
                                     .value = variable.offset + offset},
                                    type));
    }
    offset += size;
  }
  return true;
}

template <AccessKind kKind>
void DecodeTransfer(Decoder& d) {
  const AddressSpace space = d.TakeSpace();
  AccessSite site = TakeOrdering(d, kKind);
  site.read_only = kKind == AccessKind::kLoad && d.Take("nc");
  const std::vector<Value> elements = TakeElements(d, kKind);
  const Operand& address = d.Operand(kKind == AccessKind::kLoad ? 1 : 0);
  if (d.failed() || TransferParameter(d, kKind, address, elements)) return;
  if (site.strong && !site.volatile_data && elements.size() == 1) {
    site.atomic_bytes = SizeOf(elements.front().type);
  }
  const auto [base, bias] = d.AddressParts(address, space);
  if (kKind == AccessKind::kLoad && !site.strong) {
    EmitUsedLoad(d.builder(), site, space, base, bias, d.Operand(0), elements);
  } else {
    d.builder().EmitTransfer(site, space, base, bias, elements);
  }
}

// These only advise a GPU's caches, and never fault.
void DecodeHint(Decoder& d) { d.TakeRest(); }

void DecodeCreatePolicy(Decoder& d) {
  d.EmitMove(d.Target(0, kB64), d.Constant(0, kB64));
  DecodeHint(d);
}

constexpr Opcode kOpcodes[] = {
    {"ld",
     "every state space, type and vector; `.volatile`, `.relaxed`, `.acquire`, "
     "`.nc`",
     DecodeTransfer<AccessKind::kLoad>},
    {"ldu", "as `ld`", DecodeTransfer<AccessKind::kLoad>},
    {"st",
     "every state space, type and vector; `.volatile`, `.relaxed`, `.release`",
     DecodeTransfer<AccessKind::kStore>},
    {"prefetch", "no effect", DecodeHint},
    {"prefetchu", "no effect", DecodeHint},
    {"applypriority", "no effect", DecodeHint},
    {"discard", "no effect", DecodeHint},
    {"createpolicy", "gives 0", DecodeCreatePolicy},
};

}  // namespace

Family LoadStoreFamily() { return {"Loads and stores", kOpcodes}; }

}  // namespace mgpu::sim::ptx
