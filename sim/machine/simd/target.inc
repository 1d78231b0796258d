// Defines the function MGPU_VECTOR_OPS, for vectors of MGPU_VECTOR_BYTES and,
// if it is defined, the instructions of MGPU_VECTOR_TARGET.
//
// Every header must be included here, before the pragma. Lambdas do not get the
// target from every compiler, so the code uses none.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <numbers>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "sim/machine/access_walk.h"
#include "sim/machine/block.h"
#include "sim/machine/scalar_call.h"
#include "sim/machine/vector_ops.h"
#include "sim/machine/simd/affine.h"
#include "sim/machine/simd/targets.h"

#define MGPU_PRAGMA_TEXT(text) _Pragma(#text)
#define MGPU_PRAGMA(text) MGPU_PRAGMA_TEXT(text)
#define MGPU_INLINE __attribute__((always_inline)) inline

#ifdef MGPU_VECTOR_TARGET
#ifdef __clang__
#include <immintrin.h>
MGPU_PRAGMA(clang attribute push(__attribute__((target(MGPU_VECTOR_TARGET))),
                                 apply_to = function))
#else
// GCC 12 warns of the undefined vectors in its own intrinsics.
#pragma GCC diagnostic ignored "-Wuninitialized"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#include <immintrin.h>
#pragma GCC push_options
MGPU_PRAGMA(GCC target(MGPU_VECTOR_TARGET))
#endif
#endif

namespace mgpu::sim::exec {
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
}  // namespace mgpu::sim::exec

#ifdef MGPU_VECTOR_TARGET
#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif
#endif

namespace mgpu::sim::exec {

std::span<const VectorEntry> MGPU_VECTOR_OPS(VectorOps& ops) {
  ops.branch_forward = Branch</*kBack=*/false>;
  ops.branch_back = Branch</*kBack=*/true>;
  ops.load = ChooseLoad;
  ops.store = ChooseStore;
  ops.plan = Plan;
  ops.fill = FillAnyWidth;
  ops.permute = Permute;
  return kEntries;
}

}  // namespace mgpu::sim::exec
