#include "sim/ptx/isa/families.h"

#include <vector>

#include "sim/ptx/lower/family.h"

namespace mgpu::sim::ptx {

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

}  // namespace mgpu::sim::ptx
