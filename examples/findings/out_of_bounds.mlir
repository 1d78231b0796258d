// 32 threads fill 10 elements, and the guard lets one thread too many through.

func.func @main() {
  %c1 = arith.constant 1 : index
  %c10 = arith.constant 10 : index
  %c32 = arith.constant 32 : index
  %zero = arith.constant 0 : i32
  %data = gpu.alloc () : memref<10xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %inside = arith.cmpi ule, %tx, %c10 : index
    scf.if %inside {
      memref.store %zero, %data[%tx] : memref<10xi32>
    }
    gpu.terminator
  }
  return
}
