// A device buffer is never freed.

func.func @main() {
  %zero = arith.constant 0 : i32
  %data = gpu.alloc () : memref<8xi32>
  gpu.memset %data, %zero : memref<8xi32>, i32
  return
}
