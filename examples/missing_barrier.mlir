// 64 threads reverse an array through shared memory, without a barrier between
// their stores and their loads.

!Tile = memref<64xi32, #gpu.address_space<workgroup>>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c63 = arith.constant 63 : index
  %c64 = arith.constant 64 : index
  %out = gpu.alloc host_shared () : memref<64xi32>

  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1)
      workgroup(%tile : !Tile) {
    %mine = arith.index_cast %tx : index to i32
    memref.store %mine, %tile[%tx] : !Tile
    // The bug: a gpu.barrier belongs here.
    %mirror = arith.subi %c63, %tx : index
    %theirs = memref.load %tile[%mirror] : !Tile
    memref.store %theirs, %out[%tx] : memref<64xi32>
    gpu.terminator
  }

  %result = vector.load %out[%c0] : memref<64xi32>, vector<4xi32>
  vector.print %result : vector<4xi32>
  return
}
