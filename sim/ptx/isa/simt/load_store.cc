#include <cstdint>
#include <optional>
#include <vector>

#include "sim/machine/address.h"
#include "sim/ptx/isa/simt/families.h"
#include "sim/ptx/isa/simt/modifiers.h"
#include "sim/ptx/isa/simt/padded_load.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/lower/function_builder.h"

namespace mgpu::sim::ptx {
namespace {

using enum Type;

constexpr uint32_t kMaxVectorBytes = 32;

AccessSite TakeOrdering(Decoder& d, AccessKind kind) {
  AccessSite site{.kind = kind};
  site.acquire = kind == AccessKind::kLoad && d.Take("acquire");
  site.release = kind == AccessKind::kStore && d.Take("release");
  d.Take("mmio");
  site.strong =
      site.acquire || site.release || d.TakeOneOf({"volatile", "relaxed"});
  if (site.strong) {
    site.scope = d.TakeScope().value_or(MemoryScope::kSystem);
  } else {
    d.Take("weak");
    d.TakeOneOf({"ca", "cg", "cs", "lu", "cv", "wb", "wt"});
  }
  TakeCacheHints(d);
  return site;
}

std::vector<Value> TakeElements(Decoder& d, AccessKind kind) {
  const uint32_t count = TakeVectorLength(d);
  const Type type = RequireAnyType(d);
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
  if (kKind == AccessKind::kLoad) d.Take("nc");
  const AccessSite site = TakeOrdering(d, kKind);
  const std::vector<Value> elements = TakeElements(d, kKind);
  const Operand& address = d.Operand(kKind == AccessKind::kLoad ? 1 : 0);
  if (d.failed() || TransferParameter(d, kKind, address, elements)) return;
  const auto [base, bias] = d.AddressParts(address, space);
  if (kKind == AccessKind::kLoad && !site.strong) {
    EmitUsedLoad(d.builder(), space, base, bias, d.Operand(0), elements);
  } else {
    d.builder().EmitTransfer(site, space, base, bias, elements);
  }
}

// These only advise a GPU's caches, and never fault.
void DecodeHint(Decoder& d) {
  while (d.TakeNext()) continue;
  for (size_t i = 0; i < d.operand_count(); ++i) d.Operand(i);
}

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
