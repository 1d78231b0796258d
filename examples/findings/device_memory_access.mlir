// The host writes to device memory.

func.func @main() {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %data = gpu.alloc () : memref<8xi32>
  memref.store %one, %data[%c0] : memref<8xi32>
  return
}
