// RUN: mlir-opt %s -gpu-lower-to-nvvm-pipeline \
// RUN: | mlir-runner --entry-point-result=void \
// RUN:     --shared-libs=%mlir_cuda_runtime --shared-libs=%mlir_c_runner_utils \
// RUN: | FileCheck %s

// This test passes by luck: the copy's stream does not wait for the fill's.

func.func @main() {
  %c0 = arith.constant 0 : index
  %seven = arith.constant 7 : i32
  %host = memref.alloc() : memref<1xi32>
  %filler = gpu.wait async
  %device, %allocated = gpu.alloc async [%filler] () : memref<1xi32>
  %filled = gpu.memset async [%allocated] %device, %seven : memref<1xi32>, i32
  %copier = gpu.wait async
  %copied = gpu.memcpy async [%copier] %host, %device : memref<1xi32>, memref<1xi32>
  gpu.wait [%filled, %copied]
  %result = memref.load %host[%c0] : memref<1xi32>
  // CHECK: 7
  vector.print %result : i32
  return
}
