// `Dot` in vector instructions, for the values that programs mostly have.

#ifndef MGPU_SIM_PTX_ISA_MATRIX_DOT_VECTOR_H_
#define MGPU_SIM_PTX_ISA_MATRIX_DOT_VECTOR_H_

#include "runtime/options.h"
#include "sim/ptx/isa/matrix/dot.h"

namespace mgpu::sim::exec {

// dot_vector.cc is compiled once for each number of lanes.
template <int kLanes>
bool VectorDotIn(const DotForm& form, const DotOperands& operands);
template <>
bool VectorDotIn<4>(const DotForm& form, const DotOperands& operands);
template <>
bool VectorDotIn<8>(const DotForm& form, const DotOperands& operands);
template <>
bool VectorDotIn<16>(const DotForm& form, const DotOperands& operands);

// Returns false, leaving anything in `d`, for single bits, infinities, NaNs,
// exponents near the ends of an f32's range, and the few sums that outgrow 32
// bits.
inline bool VectorDot(Simd simd, const DotForm& form,
                      const DotOperands& operands) {
  if (simd == Simd::kAvx512) return VectorDotIn<16>(form, operands);
  if (simd == Simd::kAvx2) return VectorDotIn<8>(form, operands);
  return VectorDotIn<4>(form, operands);
}

}  // namespace mgpu::sim::exec

#endif  // MGPU_SIM_PTX_ISA_MATRIX_DOT_VECTOR_H_
