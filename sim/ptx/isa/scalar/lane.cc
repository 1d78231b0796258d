#include "sim/ptx/isa/scalar/lane.h"

#include <cstddef>
#include <cstdint>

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

}  // namespace mgpu::sim::ptx::scalar
