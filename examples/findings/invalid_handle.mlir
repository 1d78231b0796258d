// A token is used after the gpu.wait that destroyed its stream.

func.func @main() {
  %zero = arith.constant 0 : i32
  %t0 = gpu.wait async
  %data, %t1 = gpu.alloc async [%t0] () : memref<8xi32>
  gpu.wait [%t1]
  %t2 = gpu.memset async [%t1] %data, %zero : memref<8xi32>, i32
  gpu.wait [%t2]
  return
}
