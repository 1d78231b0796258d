#include "sim/exec/families.h"

#include <vector>

#include "sim/exec/core/family.h"

namespace mgpu::sim::exec {

std::vector<Family> Families() {
  return {
      // Arithmetic.

      // Data, control and synchronization.

      // Matrices and asynchronous copies.
  };
}

}  // namespace mgpu::sim::exec
