// Butterfly, down and indexed shuffles in two warps, built as a fatbin.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c28 = arith.constant 28 : index
  %c64 = arith.constant 64 : index
  %c192 = arith.constant 192 : index
  %i0 = arith.constant 0 : i32
  %i1 = arith.constant 1 : i32
  %i3 = arith.constant 3 : i32
  %i5 = arith.constant 5 : i32
  %i32 = arith.constant 32 : i32
  %missing = arith.constant -1 : i32
  %in = gpu.alloc host_shared () : memref<64xi32>
  %out = gpu.alloc host_shared () : memref<3x64xi32>
  scf.for %i = %c0 to %c64 step %c1 {
    %term = affine.apply affine_map<(i) -> ((i * 11) mod 64)>(%i)
    %value = arith.index_cast %term : index to i32
    memref.store %value, %in[%i] : memref<64xi32>
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %v = memref.load %in[%tx] : memref<64xi32>
    %sum = scf.for %round = %i0 to %i5 step %i1 iter_args(%mine = %v) -> i32 : i32 {
      %mask = arith.shli %i1, %round : i32
      %theirs, %valid = gpu.shuffle xor %mine, %mask, %i32 : i32
      %both = arith.addi %mine, %theirs : i32
      scf.yield %both : i32
    }
    %below, %exists = gpu.shuffle down %v, %i3, %i32 : i32
    %shifted = arith.select %exists, %below, %missing : i32
    %fifth, %always = gpu.shuffle idx %v, %i5, %i32 : i32
    memref.store %sum, %out[%c0, %tx] : memref<3x64xi32>
    memref.store %shifted, %out[%c1, %tx] : memref<3x64xi32>
    memref.store %fifth, %out[%c2, %tx] : memref<3x64xi32>
    gpu.terminator
  }
  %out_at_0_28 = vector.load %out[%c0, %c28] : memref<3x64xi32>, vector<8xi32>
  vector.print %out_at_0_28 : vector<8xi32>
  %out_at_1_28 = vector.load %out[%c1, %c28] : memref<3x64xi32>, vector<8xi32>
  vector.print %out_at_1_28 : vector<8xi32>
  %out_at_2_28 = vector.load %out[%c2, %c28] : memref<3x64xi32>, vector<8xi32>
  vector.print %out_at_2_28 : vector<8xi32>
  // Checksum: each element times its position, counted from 1.
  %flat = memref.collapse_shape %out [[0, 1]] : memref<3x64xi32> into memref<192xi32>
  %none = arith.constant 0 : i64
  %checksum = scf.for %i = %c0 to %c192 step %c1 iter_args(%sofar = %none) -> i64 {
    %element = memref.load %flat[%i] : memref<192xi32>
    %wide = arith.extsi %element : i32 to i64
    %position = arith.addi %i, %c1 : index
    %weight = arith.index_cast %position : index to i64
    %term = arith.muli %wide, %weight : i64
    %total = arith.addi %sofar, %term : i64
    scf.yield %total : i64
  }
  vector.print %checksum : i64
  %end0 = gpu.wait async
  %end1 = gpu.dealloc async [%end0] %in : memref<64xi32>
  %end2 = gpu.dealloc async [%end1] %out : memref<3x64xi32>
  gpu.wait [%end2]
  return
}
