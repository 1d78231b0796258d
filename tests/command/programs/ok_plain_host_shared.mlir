// Operations without tokens beside host-shared memory, which gpu-async-region cannot lower.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %seven = arith.constant 7 : i32
  %shared = gpu.alloc host_shared (%c4) : memref<?xi32>
  %device = gpu.alloc (%c4) : memref<?xi32>
  gpu.memset %device, %seven : memref<?xi32>, i32
  gpu.memcpy %shared, %device : memref<?xi32>, memref<?xi32>
  %result = vector.load %shared[%c0] : memref<?xi32>, vector<4xi32>
  vector.print %result : vector<4xi32>
  gpu.dealloc %device : memref<?xi32>
  gpu.dealloc %shared : memref<?xi32>
  return
}
