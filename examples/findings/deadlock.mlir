// A kernel waits for a flag that is set only after it, on the same stream.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %t0 = gpu.wait async
  %flag, %t1 = gpu.alloc async [%t0] () : memref<1xi32>
  %cleared = gpu.memset async [%t1] %flag, %zero : memref<1xi32>, i32
  %other = gpu.wait async [%cleared]

  %waiter = gpu.launch async [%cleared]
      blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    scf.while : () -> () {
      %seen = memref.atomic_rmw addi %zero, %flag[%c0] : (i32, memref<1xi32>) -> i32
      %clear = arith.cmpi eq, %seen, %zero : i32
      scf.condition(%clear)
    } do {
      scf.yield
    }
    gpu.terminator
  }

  %setter = gpu.launch async [%waiter]
      blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %old = memref.atomic_rmw assign %one, %flag[%c0] : (i32, memref<1xi32>) -> i32
    gpu.terminator
  }
  gpu.wait [%waiter]
  return
}
