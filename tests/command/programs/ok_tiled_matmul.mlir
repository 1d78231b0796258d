// A 16x32 by 32x24 product through 8x8 workgroup tiles, on host_shared memory.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c8 = arith.constant 8 : index
  %c15 = arith.constant 15 : index
  %c16 = arith.constant 16 : index
  %c24 = arith.constant 24 : index
  %c32 = arith.constant 32 : index
  %c384 = arith.constant 384 : index
  %f0 = arith.constant 0.0 : f32
  %a = gpu.alloc host_shared () : memref<16x32xf32>
  %b = gpu.alloc host_shared () : memref<32x24xf32>
  %c = gpu.alloc host_shared () : memref<16x24xf32>
  scf.for %i = %c0 to %c16 step %c1 {
    scf.for %j = %c0 to %c32 step %c1 {
      %term = affine.apply affine_map<(i, j) -> ((i * 3 + j) mod 7 - 2)>(%i, %j)
      %whole = arith.index_cast %term : index to i32
      %value = arith.sitofp %whole : i32 to f32
      memref.store %value, %a[%i, %j] : memref<16x32xf32>
    }
  }
  scf.for %i = %c0 to %c32 step %c1 {
    scf.for %j = %c0 to %c24 step %c1 {
      %term = affine.apply affine_map<(i, j) -> ((i + j * 5) mod 9 - 3)>(%i, %j)
      %whole = arith.index_cast %term : index to i32
      %value = arith.sitofp %whole : i32 to f32
      memref.store %value, %b[%i, %j] : memref<32x24xf32>
    }
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c3, %gy = %c2, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c8, %sz = %c1)
      workgroup(%ta : memref<8x8xf32, #gpu.address_space<workgroup>>, %tb : memref<8x8xf32, #gpu.address_space<workgroup>>) {
    %col_base = arith.muli %bx, %sx : index
    %col = arith.addi %col_base, %tx : index
    %row_base = arith.muli %by, %sy : index
    %row = arith.addi %row_base, %ty : index
    %dot = scf.for %tile = %c0 to %c32 step %c8 iter_args(%outer = %f0) -> f32 {
      %ka = arith.addi %tile, %tx : index
      %kb = arith.addi %tile, %ty : index
      %va = memref.load %a[%row, %ka] : memref<16x32xf32>
      %vb = memref.load %b[%kb, %col] : memref<32x24xf32>
      memref.store %va, %ta[%ty, %tx] : memref<8x8xf32, #gpu.address_space<workgroup>>
      memref.store %vb, %tb[%ty, %tx] : memref<8x8xf32, #gpu.address_space<workgroup>>
      gpu.barrier
      %partial = scf.for %k = %c0 to %c8 step %c1 iter_args(%inner = %outer) -> f32 {
        %l = memref.load %ta[%ty, %k] : memref<8x8xf32, #gpu.address_space<workgroup>>
        %r = memref.load %tb[%k, %tx] : memref<8x8xf32, #gpu.address_space<workgroup>>
        %product = arith.mulf %l, %r : f32
        %sum = arith.addf %inner, %product : f32
        scf.yield %sum : f32
      }
      gpu.barrier
      scf.yield %partial : f32
    }
    memref.store %dot, %c[%row, %col] : memref<16x24xf32>
    gpu.terminator
  }
  %c_at_15_16 = vector.load %c[%c15, %c16] : memref<16x24xf32>, vector<8xf32>
  vector.print %c_at_15_16 : vector<8xf32>
  // Checksum: each element times its position, counted from 1.
  %flat = memref.collapse_shape %c [[0, 1]] : memref<16x24xf32> into memref<384xf32>
  %none = arith.constant 0 : i64
  %checksum = scf.for %i = %c0 to %c384 step %c1 iter_args(%sofar = %none) -> i64 {
    %element = memref.load %flat[%i] : memref<384xf32>
    %wide = arith.fptosi %element : f32 to i64
    %position = arith.addi %i, %c1 : index
    %weight = arith.index_cast %position : index to i64
    %term = arith.muli %wide, %weight : i64
    %total = arith.addi %sofar, %term : i64
    scf.yield %total : i64
  }
  vector.print %checksum : i64
  %end0 = gpu.wait async
  %end1 = gpu.dealloc async [%end0] %a : memref<16x32xf32>
  %end2 = gpu.dealloc async [%end1] %b : memref<32x24xf32>
  %end3 = gpu.dealloc async [%end2] %c : memref<16x24xf32>
  gpu.wait [%end3]
  return
}
