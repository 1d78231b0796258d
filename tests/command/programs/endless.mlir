// The loop's step is 0. The host sends itself SIGTERM, as a timeout would, and then waits.
func.func private @raise(i32) -> i32

func.func @main() {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %sigterm = arith.constant 15 : i32
  %counts = gpu.alloc host_shared () : memref<8xindex>
  %start = gpu.wait async
  %done = gpu.launch async [%start] blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1) {
    scf.for %i = %tx to %c8 step %bx {
      %old = memref.load %counts[%i] : memref<8xindex>
      %new = arith.addi %old, %c1 : index
      memref.store %new, %counts[%i] : memref<8xindex>
    }
    gpu.terminator
  }
  %ignored = func.call @raise(%sigterm) : (i32) -> i32
  gpu.wait [%done]
  return
}
