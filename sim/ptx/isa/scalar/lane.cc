#include "sim/ptx/isa/scalar/lane.h"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/machine/op.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/parse/type.h"

namespace mgpu::sim::ptx::scalar {

void EmitTyped(Decoder& d, LaneFunction function, Type result,
               const std::vector<Type>& types, uint64_t config) {
  const Value target = d.Target(0, result);
  std::vector<Value> sources(types.size());
  for (size_t i = 0; i < types.size(); ++i)
    sources[i] = d.Source(1 + i, types[i]);
  d.EmitScalar(function, target, sources, config);
}

void EmitUniform(Decoder& d, LaneFunction function, Type type, size_t sources,
                 uint64_t config) {
  EmitTyped(d, function, type, std::vector(sources, type), config);
}

Type RequireIntegerType(Decoder& d) {
  return d.RequireType({kU16, kS16, kU32, kS32, kU64, kS64});
}

// In each list, the operator at position i has the outcomes i + 1.
Relation RequireRelation(Decoder& d, Type type) {
  std::optional<size_t> position;
  if (IsFloat(type)) {
    position = d.TakeOneOf({"lt", "eq", "le", "gt", "ne", "ge", "num", "nan",
                            "ltu", "equ", "leu", "gtu", "neu", "geu"});
  } else if (!IsSigned(type)) {
    position = d.TakeOneOf({"lo", "eq", "ls", "hi", "ne", "hs"});
  }
  if (!position)
    position = d.RequireOneOf({"lt", "eq", "le", "gt", "ne", "ge"});
  return {static_cast<uint8_t>(*position + 1)};
}

}  // namespace mgpu::sim::ptx::scalar
