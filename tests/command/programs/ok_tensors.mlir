// Tensors on the host, which are bufferized before a kernel sums them.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %a = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %empty = tensor.empty() : tensor<4xi32>
  %twice = linalg.add ins(%a, %a : tensor<4xi32>, tensor<4xi32>) outs(%empty : tensor<4xi32>) -> tensor<4xi32>
  %data = gpu.alloc host_shared () : memref<4xi32>
  bufferization.materialize_in_destination %twice in writable %data : (tensor<4xi32>, memref<4xi32>) -> ()
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %v = memref.load %data[%tx] : memref<4xi32>
    %sum = gpu.all_reduce add %v uniform {} : (i32) -> i32
    memref.store %sum, %data[%tx] : memref<4xi32>
    gpu.terminator
  }
  %sum = memref.load %data[%c0] : memref<4xi32>
  vector.print %sum : i32
  return
}
