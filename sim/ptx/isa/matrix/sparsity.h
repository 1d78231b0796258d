// Sparse matrices, which keep two of every four elements of a row.

#ifndef MGPU_SIM_PTX_ISA_MATRIX_SPARSITY_H_
#define MGPU_SIM_PTX_ISA_MATRIX_SPARSITY_H_

#include <cstdint>

#include "runtime/result.h"
#include "sim/ptx/isa/matrix/dot.h"
#include "sim/ptx/isa/matrix/element.h"

namespace mgpu::sim::ptx {

// How many values the selector operand may have: each picks other threads of
// every four as the ones that hold metadata.
int SparsitySelectors(const DotForm& form);

// Replaces the 16 compressed rows in `a` by full ones, and says which elements
// of floats are `present`. `metadata` has a word for each lane of the warp.
// Fails if it puts two values that are not zero in one place.
Status ExpandSparse(const DotForm& form, const uint32_t* metadata, int selector,
                    Panel& a, Presence& present);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_MATRIX_SPARSITY_H_
