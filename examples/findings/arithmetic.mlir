// Each thread shares out 8 among the threads before it, and thread 0 has none.

func.func @main() {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %shares = gpu.alloc () : memref<8xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1) {
    %share = arith.divui %c8, %tx : index
    memref.store %share, %shares[%tx] : memref<8xindex>
    gpu.terminator
  }
  return
}
