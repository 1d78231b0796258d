// `Dot` in vector instructions, for the values that programs mostly have.

#ifndef MGPU_SIM_PTX_ISA_MATRIX_DOT_VECTOR_H_
#define MGPU_SIM_PTX_ISA_MATRIX_DOT_VECTOR_H_

#include "runtime/options.h"
#include "sim/ptx/isa/matrix/dot.h"

namespace mgpu::sim::ptx {

// dot_vector.cc is compiled once for each level.
template <Simd>
bool VectorDotIn(const DotForm& form, const DotOperands& operands);
template <>
bool VectorDotIn<Simd::kPortable>(const DotForm& form,
                                  const DotOperands& operands);
template <>
bool VectorDotIn<Simd::kAvx2>(const DotForm& form, const DotOperands& operands);
template <>
bool VectorDotIn<Simd::kAvx512>(const DotForm& form,
                                const DotOperands& operands);

// Returns false, leaving anything in `d`, for single bits, infinities, NaNs,
// exponents near the ends of an f32's range, and the few sums that outgrow 32
// bits.
inline bool VectorDot(Simd simd, const DotForm& form,
                      const DotOperands& operands) {
#ifdef __x86_64__
  if (simd == Simd::kAvx512) return VectorDotIn<Simd::kAvx512>(form, operands);
  if (simd == Simd::kAvx2) return VectorDotIn<Simd::kAvx2>(form, operands);
#endif
  return VectorDotIn<Simd::kPortable>(form, operands);
}

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_MATRIX_DOT_VECTOR_H_
