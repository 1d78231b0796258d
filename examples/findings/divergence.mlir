// Only the first warp runs the first barrier, so it pairs with the second.

func.func @main() {
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %first_warp = arith.cmpi ult, %tx, %c32 : index
    scf.if %first_warp { gpu.barrier }
    gpu.barrier
    gpu.terminator
  }
  return
}
