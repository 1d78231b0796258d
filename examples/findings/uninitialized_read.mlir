// A kernel adds to a buffer that nothing has written.

func.func @main() {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %counts = gpu.alloc () : memref<8xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1) {
    %old = memref.load %counts[%tx] : memref<8xi32>
    %new = arith.addi %old, %one : i32
    memref.store %new, %counts[%tx] : memref<8xi32>
    gpu.terminator
  }
  return
}
