// A kernel asserts that it has at most 8 threads, and gets 9.

func.func @main() {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %threads = arith.constant 9 : index
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %inside = arith.cmpi ult, %tx, %c8 : index
    cf.assert %inside, "at most 8 threads"
    gpu.terminator
  }
  return
}
