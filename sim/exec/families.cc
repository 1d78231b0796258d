#include "sim/exec/families.h"

#include <vector>

#include "sim/exec/async/families.h"
#include "sim/exec/core/family.h"
#include "sim/exec/matrix/families.h"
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
      MmaFamily(),
      WmmaFamily(),
      WgmmaFamily(),
      MatrixMoveFamily(),
      MbarrierFamily(),
      AsyncCopyFamily(),
      BulkCopyFamily(),
      TensorCopyFamily(),
      TensorMapFamily(),
  };
}

}  // namespace mgpu::sim::exec
