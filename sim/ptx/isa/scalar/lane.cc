#include "sim/ptx/isa/scalar/lane.h"

#include <cstddef>
#include <cstdint>
#include <optional>

#include "sim/machine/op.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/parse/type.h"

namespace mgpu::sim::ptx::scalar {

void EmitUniform(Decoder& d, LaneFunction function, Type type, size_t sources,
                 uint64_t config) {
  const Value target = d.Target(0, type);
  const Value a = d.Source(1, type);
  if (sources == 1) {
    d.EmitScalar(function, target, {a}, config);
  } else if (sources == 2) {
    d.EmitScalar(function, target, {a, d.Source(2, type)}, config);
  } else {
    d.EmitScalar(function, target, {a, d.Source(2, type), d.Source(3, type)},
                 config);
  }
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
