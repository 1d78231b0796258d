#include "sim/ptx/isa/simt/modifiers.h"

#include <cstddef>
#include <cstdint>
#include <optional>

namespace mgpu::sim::ptx {

uint32_t TakeVectorLength(Decoder& d) {
  const std::optional<size_t> position = d.TakeOneOf({"v2", "v4", "v8"});
  return position ? 2U << *position : 1;
}

Type RequireAnyType(Decoder& d) {
  const std::optional<Type> type = d.TakeType();
  if (type && *type != Type::kOpaque) return *type;
  d.Malformed("it needs a type");
  return Type::kB32;
}

void TakeCacheHints(Decoder& d) {
  d.TakeOneOf({"L1::evict_normal", "L1::evict_unchanged", "L1::evict_first",
               "L1::evict_last", "L1::no_allocate"});
  d.TakeOneOf({"L2::evict_normal", "L2::evict_first", "L2::evict_last"});
  d.TakeOneOf({"L2::64B", "L2::128B", "L2::256B"});
  if (d.Take("L2::cache_hint")) d.Operand(d.operand_count() - 1);
}

}  // namespace mgpu::sim::ptx
