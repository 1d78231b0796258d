// A copy without a token follows a fill with one. gpu-async-region would add the missing wait.

func.func @main() {
  %c0 = arith.constant 0 : index
  %seven = arith.constant 7 : i32
  %host = memref.alloc() : memref<4xi32>
  %device = gpu.alloc () : memref<4xi32>
  %t0 = gpu.wait async
  %filled = gpu.memset async [%t0] %device, %seven : memref<4xi32>, i32
  // BUG: nothing waits for %filled before this copy.
  gpu.memcpy %host, %device : memref<4xi32>, memref<4xi32>
  gpu.wait [%filled]
  %result = vector.load %host[%c0] : memref<4xi32>, vector<4xi32>
  vector.print %result : vector<4xi32>
  return
}
