// A block rotates a workgroup array in place with no barrier between the reads and the writes.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c33 = arith.constant 33 : index
  %c63 = arith.constant 63 : index
  %c64 = arith.constant 64 : index
  %data = gpu.alloc host_shared () : memref<64xi32>
  scf.for %i = %c0 to %c64 step %c1 {
    %term = affine.apply affine_map<(i) -> (i * 3)>(%i)
    %value = arith.index_cast %term : index to i32
    memref.store %value, %data[%i] : memref<64xi32>
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1)
      workgroup(%ring : memref<64xi32, #gpu.address_space<workgroup>>) {
    %own = memref.load %data[%tx] : memref<64xi32>
    memref.store %own, %ring[%tx] : memref<64xi32, #gpu.address_space<workgroup>>
    gpu.barrier
    %ahead = arith.addi %tx, %c33 : index
    %source = arith.remui %ahead, %c64 : index
    %moved = memref.load %ring[%source] : memref<64xi32, #gpu.address_space<workgroup>>
    // BUG: a gpu.barrier belongs here.
    memref.store %moved, %ring[%tx] : memref<64xi32, #gpu.address_space<workgroup>>
    gpu.barrier
    %mirror = arith.subi %c63, %tx : index
    %result = memref.load %ring[%mirror] : memref<64xi32, #gpu.address_space<workgroup>>
    memref.store %result, %data[%tx] : memref<64xi32>
    gpu.terminator
  }
  %data_values = vector.load %data[%c0] : memref<64xi32>, vector<8xi32>
  vector.print %data_values : vector<8xi32>
  %end0 = gpu.wait async
  %end1 = gpu.dealloc async [%end0] %data : memref<64xi32>
  gpu.wait [%end1]
  return
}
