// One step of a Hopper tensor core: D = A * B + C, with its exact arithmetic.
//
// Floats are not added one by one. The products are exact. They and C are
// aligned to the largest exponent among them, where a product's exponent is the
// sum of its factors' even if its significand exceeds 2. Each is cut, toward
// zero, to a fixed number of bits after that point; then they are added
// exactly. The sum is cut to an f32, or rounded to the nearest f16.

#ifndef MGPU_SIM_PTX_ISA_MATRIX_DOT_H_
#define MGPU_SIM_PTX_ISA_MATRIX_DOT_H_

#include <array>
#include <cstdint>

#include "sim/ptx/isa/matrix/element.h"

namespace mgpu {
enum class Simd;
}  // namespace mgpu

namespace mgpu::sim::ptx {

struct DotForm {
  // The bits after the point that alignment keeps.
  int fraction_bits() const { return IsFp8(a) ? 13 : 25; }

  Element a = Element::kF16;  // A and B have the same width, up to 32 bits.
  Element b = Element::kF16;
  Element sum = Element::kF32;  // kF16, kF32 or kS32.
  int n = 8;                    // Up to kPanelRows.
  int k = 16;                   // In elements, which fit a panel.
  bool saturate = false;        // For integers.
  bool exclusive_or = false;    // For bits, which are otherwise anded.
};

// For each row of a sparse A, a bit for each k that takes part. The others hold
// zeros, which differ from absent elements only beside infinities and NaNs.
using Presence = std::array<uint64_t, kPanelRows>;

struct DotOperands {
  const Column* a;
  const Column* b;
  const Column* c;  // `n` columns with one element a word.
  Column* d;        // Likewise. Not the same as `c`.
  const Presence* present = nullptr;
};

// Takes the fastest way that `simd` has. Needs the default floating-point
// environment.
void Dot(Simd simd, const DotForm& form, const DotOperands& operands);

// Whether `Scramble` can stand in for `Dot` when a product is rehearsed.
// Garbage in a float spoils every sum that it is part of, since it may be a
// NaN.
inline bool CanScramble(const DotForm& form, const DotOperands& operands) {
  return IsFloat(form.sum) && operands.present == nullptr;
}
// Makes each element of D a hash of all that its sum depends on. That is far
// quicker than arithmetic on garbage.
void Scramble(const DotForm& form, const DotOperands& operands);

// The definition, an element at a time.
void DotByElements(const DotForm& form, const DotOperands& operands);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_MATRIX_DOT_H_
