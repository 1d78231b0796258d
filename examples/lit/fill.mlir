// RUN: mlir-opt %s -gpu-lower-to-nvvm-pipeline \
// RUN: | mlir-runner --entry-point-result=void \
// RUN:     --shared-libs=%mlir_cuda_runtime --shared-libs=%mlir_c_runner_utils \
// RUN: | FileCheck %s

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %data = gpu.alloc host_shared () : memref<4xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    memref.store %tx, %data[%tx] : memref<4xindex>
    gpu.terminator
  }
  %result = vector.load %data[%c0] : memref<4xindex>, vector<4xindex>
  // CHECK: ( 0, 1, 2, 3 )
  vector.print %result : vector<4xindex>
  return
}
