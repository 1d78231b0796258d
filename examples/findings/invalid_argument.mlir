// A launch asks for 2,048 threads in a block, which holds at most 1,024.

func.func @main() {
  %c1 = arith.constant 1 : index
  %blocks = arith.constant 1 : index
  %threads = arith.constant 2048 : index
  %zero = arith.constant 0 : i32
  %data = gpu.alloc () : memref<2048xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %i = gpu.global_id x
    memref.store %zero, %data[%i] : memref<2048xi32>
    gpu.terminator
  }
  return
}
