// A 2-D grid of 2-D blocks updates a registered host matrix in place.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %c6 = arith.constant 6 : index
  %c12 = arith.constant 12 : index
  %c72 = arith.constant 72 : index
  %i1 = arith.constant 1 : i32
  %m = memref.alloc() : memref<6x12xi32>
  scf.for %i = %c0 to %c6 step %c1 {
    scf.for %j = %c0 to %c12 step %c1 {
      %term = affine.apply affine_map<(i, j) -> ((i * 5 + j * 3) mod 11)>(%i, %j)
      %value = arith.index_cast %term : index to i32
      memref.store %value, %m[%i, %j] : memref<6x12xi32>
    }
  }
  %m_any = memref.cast %m : memref<6x12xi32> to memref<*xi32>
  gpu.host_register %m_any : memref<*xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c3, %gy = %c2, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c3, %sz = %c1) {
    %col_base = arith.muli %bx, %sx : index
    %col = arith.addi %col_base, %tx : index
    %row_base = arith.muli %by, %sy : index
    %row = arith.addi %row_base, %ty : index
    %old = memref.load %m[%row, %col] : memref<6x12xi32>
    %r = arith.index_cast %row : index to i32
    %c = arith.index_cast %col : index to i32
    %factor = arith.addi %r, %i1 : i32
    %scaled = arith.muli %old, %factor : i32
    %new = arith.subi %scaled, %c : i32
    memref.store %new, %m[%row, %col] : memref<6x12xi32>
    gpu.terminator
  }
  %m_at_5_0 = vector.load %m[%c5, %c0] : memref<6x12xi32>, vector<12xi32>
  vector.print %m_at_5_0 : vector<12xi32>
  // Checksum: each element times its position, counted from 1.
  %flat = memref.collapse_shape %m [[0, 1]] : memref<6x12xi32> into memref<72xi32>
  %none = arith.constant 0 : i64
  %checksum = scf.for %i = %c0 to %c72 step %c1 iter_args(%sofar = %none) -> i64 {
    %element = memref.load %flat[%i] : memref<72xi32>
    %wide = arith.extsi %element : i32 to i64
    %position = arith.addi %i, %c1 : index
    %weight = arith.index_cast %position : index to i64
    %term = arith.muli %wide, %weight : i64
    %total = arith.addi %sofar, %term : i64
    scf.yield %total : i64
  }
  vector.print %checksum : i64
  gpu.host_unregister %m_any : memref<*xi32>
  memref.dealloc %m : memref<6x12xi32>
  return
}
