// The host reads host_shared memory before it waits for the kernel that writes it.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %i10 = arith.constant 10 : i32
  %data = gpu.alloc host_shared () : memref<8xi32>
  scf.for %i = %c0 to %c8 step %c1 {
    %term = affine.apply affine_map<(i) -> (i)>(%i)
    %value = arith.index_cast %term : index to i32
    memref.store %value, %data[%i] : memref<8xi32>
  }
  %t0 = gpu.wait async
  %t1 = gpu.launch async [%t0] blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1) {
    %v = memref.load %data[%tx] : memref<8xi32>
    %more = arith.addi %v, %i10 : i32
    memref.store %more, %data[%tx] : memref<8xi32>
    gpu.terminator
  }
  // BUG: the gpu.wait belongs before this read.
  %data_values = vector.load %data[%c0] : memref<8xi32>, vector<8xi32>
  vector.print %data_values : vector<8xi32>
  gpu.wait [%t1]
  %end0 = gpu.wait async
  %end1 = gpu.dealloc async [%end0] %data : memref<8xi32>
  gpu.wait [%end1]
  return
}
