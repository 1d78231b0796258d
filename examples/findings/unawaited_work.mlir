// The program ends without waiting for a copy into registered host memory.

func.func @main() {
  %seven = arith.constant 7 : i32
  %host = memref.alloc() : memref<8xi32>
  %unranked = memref.cast %host : memref<8xi32> to memref<*xi32>
  gpu.host_register %unranked : memref<*xi32>
  %t0 = gpu.wait async
  %device, %t1 = gpu.alloc async [%t0] () : memref<8xi32>
  %t2 = gpu.memset async [%t1] %device, %seven : memref<8xi32>, i32
  %copied = gpu.memcpy async [%t2] %host, %device : memref<8xi32>, memref<8xi32>
  return
}
