#include "sim/exec/families.h"

#include <vector>

#include "sim/exec/core/family.h"
#include "sim/exec/scalar/families.h"
#include "sim/exec/simt/families.h"

namespace mgpu::sim::exec {

std::vector<Family> Families() {
  return {
      // Arithmetic.
      ArithmeticFamily(),
      TranscendentalFamily(),
      BitsFamily(),
      ComparisonFamily(),
      ConversionFamily(),
      VideoFamily(),
      LibdeviceFamily(),

      // Data, control and synchronization.
      MoveFamily(),
      LoadStoreFamily(),
      AtomicFamily(),
      ControlFamily(),
      CallFamily(),
      StackFamily(),
      BarrierFamily(),
      ClusterFamily(),
      WarpFamily(),
      SystemCallFamily(),

      // Matrices and asynchronous copies.
  };
}

}  // namespace mgpu::sim::exec
