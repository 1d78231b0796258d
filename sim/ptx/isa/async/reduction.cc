#include "sim/ptx/isa/async/reduction.h"

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "sim/ptx/isa/async/tensor_map.h"
#include "sim/ptx/isa/simt/atomic_rules.h"
#include "sim/ptx/parse/type.h"

namespace mgpu::sim::ptx {
namespace {

using enum AtomicOperation;
using enum Type;

AtomicRule RuleOf(const Reduction& reduction) {
  constexpr std::array kTypes = {kU8,  kU16, kU32,  kS32, kU64, kS64, kF16,
                                 kF32, kF64, kBf16, kF32, kF32, kF32};
  const AtomicOperation operation = reduction.operation;
  Type type = kTypes[static_cast<int>(reduction.type)];
  if (type == kS64 && operation == kAdd) return nullptr;
  if (operation == kAnd || operation == kOr || operation == kXor) {
    if (type == kU32 || type == kS32) type = kB32;
    if (type == kU64) type = kB64;
  }
  const bool flush = reduction.type == TensorType::kF32Ftz ||
                     reduction.type == TensorType::kTf32Ftz;
  return FindAtomicRule(operation, type, flush);
}

template <typename T>
void ApplyTo(AtomicRule rule, std::span<const std::byte> values,
             std::byte* target) {
  for (size_t at = 0; at < values.size(); at += sizeof(T)) {
    T value;
    std::memcpy(&value, &values[at], sizeof value);
    const std::atomic_ref<T> element(*reinterpret_cast<T*>(target + at));
    T old = element.load(std::memory_order_relaxed);
    while (!element.compare_exchange_weak(old, rule(old, value, 0))) {
    }
  }
}

}  // namespace

bool Reduction::Exists() const { return RuleOf(*this) != nullptr; }

void Reduction::Apply(std::span<const std::byte> values,
                      std::byte* target) const {
  if (SizeOf(type) == 2) {
    ApplyTo<uint16_t>(RuleOf(*this), values, target);
  } else if (SizeOf(type) == 4) {
    ApplyTo<uint32_t>(RuleOf(*this), values, target);
  } else {
    ApplyTo<uint64_t>(RuleOf(*this), values, target);
  }
}

}  // namespace mgpu::sim::ptx
