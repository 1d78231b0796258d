// Defines the function MGPU_VECTOR_OPS, for vectors of MGPU_VECTOR_BYTES.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <numbers>
#include <span>
#include <type_traits>
#include <utility>

#include "sim/machine/access_walk.h"
#include "sim/machine/block.h"
#include "sim/machine/scalar_call.h"
#include "sim/machine/simd/affine.h"
#include "sim/machine/vector_ops.h"

// After every header.
#include "sim/machine/simd/begin.inc"

namespace mgpu::sim {
namespace {

// Each builds on those before it.
// clang-format off
#include "sim/machine/simd/vector.inc"
#include "sim/machine/simd/elementwise.inc"
#include "sim/machine/simd/predicates.inc"
#include "sim/machine/simd/integers.inc"
#include "sim/machine/simd/floats.inc"
#include "sim/machine/simd/halves.inc"
#include "sim/machine/simd/approximations.inc"
#include "sim/machine/simd/addresses.inc"
#include "sim/machine/simd/transfers.inc"
#include "sim/machine/simd/table.inc"
// clang-format on

}  // namespace
}  // namespace mgpu::sim

#include "sim/machine/simd/end.inc"

namespace mgpu::sim {

const VectorOps* MGPU_VECTOR_OPS() {
  static constexpr VectorOps kTable = {
      .level = kLevel,
      .elementwise = kOps,
      .branch_forward = Branch</*kBack=*/false>,
      .branch_back = Branch</*kBack=*/true>,
      .load = ChooseLoad,
      .store = ChooseStore,
      .plan = Plan,
      .fill = FillAnyWidth,
      .permute = Permute,
  };
  return &kTable;
}

}  // namespace mgpu::sim
