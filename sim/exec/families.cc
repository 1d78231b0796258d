#include "sim/exec/families.h"

#include <vector>

#include "sim/exec/core/family.h"
#include "sim/exec/scalar/families.h"

namespace mgpu::sim::exec {

std::vector<Family> Families() {
  return {
      // Arithmetic.
      ArithmeticFamily(), TranscendentalFamily(), BitsFamily(),
      ComparisonFamily(), ConversionFamily(),     VideoFamily(),
      LibdeviceFamily(),

      // Data, control and synchronization.

      // Matrices and asynchronous copies.
  };
}

}  // namespace mgpu::sim::exec
