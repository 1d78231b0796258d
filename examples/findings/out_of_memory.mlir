// A loop allocates 1 GiB in each of 32 turns, and frees none of it.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  scf.for %i = %c0 to %c32 step %c1 {
    %t0 = gpu.wait async
    %scratch, %t1 = gpu.alloc async [%t0] () : memref<1073741824xi8>
    gpu.wait [%t1]
  }
  return
}
