#include "sim/ptx/isa/simt/padded_load.h"

#include <bit>
#include <vector>

namespace mgpu::sim::ptx {
namespace {

using enum Type;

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

}  // namespace

void EmitUsedLoad(FunctionBuilder& builder, AddressSpace space, Value base,
                  uint64_t bias, const Operand& targets,
                  std::span<const Value> elements) {
  constexpr AccessSite kSite{.kind = AccessKind::kLoad};
  const Type type = elements.front().type;
  const uint32_t size = SizeOf(type);
  const uint32_t total = size * elements.size();
  // The first byte stands for the whole load where alignment is checked.
  const Bytes read = UsedOfLoad(builder, targets, elements);
  const Bytes used = read | 1;
  if (read == 0 || used == First(total)) {
    builder.EmitTransfer(kSite, space, base, bias, elements);
    return;
  }
  const auto load = [&](uint32_t offset, Type as) {
    const Value value = builder.NewValue(as);
    builder.EmitTransfer(kSite, space, base, bias + offset, {&value, 1},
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

}  // namespace mgpu::sim::ptx
