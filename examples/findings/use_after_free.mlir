// A copy reads a buffer that was freed before it.

func.func @main() {
  %seven = arith.constant 7 : i32
  %host = memref.alloc() : memref<8xi32>
  %device = gpu.alloc () : memref<8xi32>
  gpu.memset %device, %seven : memref<8xi32>, i32
  gpu.dealloc %device : memref<8xi32>
  gpu.memcpy %host, %device : memref<8xi32>, memref<8xi32>
  return
}
