// D = A * B + C on matrices in a warp's registers: the work of mma and
// wmma.mma.

#ifndef MGPU_SIM_PTX_ISA_MATRIX_PRODUCT_H_
#define MGPU_SIM_PTX_ISA_MATRIX_PRODUCT_H_

#include <cstddef>
#include <cstdint>

#include "sim/ptx/isa/matrix/collective.h"
#include "sim/ptx/isa/matrix/dot.h"
#include "sim/ptx/isa/matrix/element.h"
#include "sim/ptx/lower/decoder.h"

namespace mgpu::sim::ptx {

struct ProductForm {
  MatrixShape shape;
  Element a, b, c, d;
  bool sparse = false;
  bool is_wmma = false;
};

// Whether some instruction multiplies these types.
bool CanMultiply(Element a, Element b, Element sum);

// wmma's f16 factors take eight registers, repeating what they hold.
inline constexpr int kWmmaHalfRegisters = 8;

// wmma computes m8n32k16 as its transpose, B' * A'.
inline bool IsTransposed(const MatrixShape& shape) { return shape.n == 32; }

// Takes the modifiers that the types allow, and the operands d, a, b, c and if
// sparse, metadata and selector. The shape must be one that the types have.
void EmitProduct(Decoder& d, const ProductForm& form);

// Takes the sparsity selector, which is operand `index`. Each value picks other
// threads of every four as the ones that hold metadata.
int RequireSelector(Decoder& d, size_t index, const DotForm& form);

// As `EmitProduct`, for f64 and for mma.m8n8k4 on f16.
void EmitDoubleProduct(Decoder& d, const MatrixShape& shape);
void EmitQuadPairProduct(Decoder& d, const ProductForm& form, bool a_by_rows,
                         bool b_by_rows);

// Sparse matrices, which keep two of every four elements of a row.

// Replaces the 16 compressed rows in `a` by full ones, and says which elements
// of floats are `present`. The warp at `lane` has the `metadata`. If that puts
// two values that are not zero in one place, faults the block and returns
// false.
bool ExpandSparse(Block& block, const Op& op, uint32_t lane,
                  const DotForm& form, const uint32_t* metadata, int selector,
                  Panel& a, Presence& present);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_MATRIX_PRODUCT_H_
