// What each set of vector instructions provides.

#ifndef MGPU_SIM_MACHINE_SIMD_TARGETS_H_
#define MGPU_SIM_MACHINE_SIMD_TARGETS_H_

#include <span>
#include <string_view>

#include "sim/machine/op.h"
#include "sim/machine/vector_ops.h"

namespace mgpu::sim::exec {

struct VectorEntry {
  // Spellings, with spaces between. Braces give choices: "add{,.rn}.f32".
  std::string_view spellings;
  Handler run;
  std::string_view widths;  // As `VectorOp::widths`.
};

// Each sets the handlers of `ops`, and returns what belongs in `by_spelling`.
// The processor must have the instructions.
std::span<const VectorEntry> PortableOps(VectorOps& ops);
std::span<const VectorEntry> Avx2Ops(VectorOps& ops);
std::span<const VectorEntry> Avx512Ops(VectorOps& ops);

}  // namespace mgpu::sim::exec

#endif  // MGPU_SIM_MACHINE_SIMD_TARGETS_H_
