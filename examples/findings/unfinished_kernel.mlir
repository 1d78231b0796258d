// A kernel counts up to 7 in steps of 2, so it never gets there.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c7 = arith.constant 7 : index
  %data = gpu.alloc () : memref<1xindex>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %last = scf.while (%i = %tx) : (index) -> index {
      memref.store %i, %data[%c0] : memref<1xindex>
      %more = arith.cmpi ne, %i, %c7 : index
      scf.condition(%more) %i : index
    } do {
    ^bb0(%i: index):
      %next = arith.addi %i, %c2 : index
      scf.yield %next : index
    }
    gpu.terminator
  }
  return
}
