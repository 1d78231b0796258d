// y = 3x + y over 1000 elements, with a guard for the partly filled last block.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %c128 = arith.constant 128 : index
  %c992 = arith.constant 992 : index
  %c1000 = arith.constant 1000 : index
  %f3 = arith.constant 3.0 : f32
  %x = memref.alloc() : memref<1000xf32>
  %y = memref.alloc() : memref<1000xf32>
  scf.for %i = %c0 to %c1000 step %c1 {
    %term = affine.apply affine_map<(i) -> (i mod 17 - 4)>(%i)
    %whole = arith.index_cast %term : index to i32
    %value = arith.sitofp %whole : i32 to f32
    memref.store %value, %x[%i] : memref<1000xf32>
  }
  scf.for %i = %c0 to %c1000 step %c1 {
    %term = affine.apply affine_map<(i) -> (i * 2 + 1)>(%i)
    %whole = arith.index_cast %term : index to i32
    %value = arith.sitofp %whole : i32 to f32
    memref.store %value, %y[%i] : memref<1000xf32>
  }
  %t0 = gpu.wait async
  %dx, %t1 = gpu.alloc async [%t0] () : memref<1000xf32>
  %dy, %t2 = gpu.alloc async [%t1] () : memref<1000xf32>
  %t3 = gpu.memcpy async [%t2] %dx, %x : memref<1000xf32>, memref<1000xf32>
  %t4 = gpu.memcpy async [%t3] %dy, %y : memref<1000xf32>, memref<1000xf32>
  %t5 = gpu.launch async [%t4] blocks(%bx, %by, %bz) in (%gx = %c8, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c128, %sy = %c1, %sz = %c1) {
    %i_base = arith.muli %bx, %sx : index
    %i = arith.addi %i_base, %tx : index
    %inside = arith.cmpi ult, %i, %c1000 : index
    scf.if %inside {
      %xi = memref.load %dx[%i] : memref<1000xf32>
      %yi = memref.load %dy[%i] : memref<1000xf32>
      %scaled = arith.mulf %f3, %xi : f32
      %sum = arith.addf %scaled, %yi : f32
      memref.store %sum, %dy[%i] : memref<1000xf32>
    }
    gpu.terminator
  }
  %t6 = gpu.memcpy async [%t5] %y, %dy : memref<1000xf32>, memref<1000xf32>
  %t7 = gpu.dealloc async [%t6] %dx : memref<1000xf32>
  %t8 = gpu.dealloc async [%t7] %dy : memref<1000xf32>
  gpu.wait [%t8]
  %y_at_992 = vector.load %y[%c992] : memref<1000xf32>, vector<8xf32>
  vector.print %y_at_992 : vector<8xf32>
  // Checksum: each element times its position, counted from 1.
  %none = arith.constant 0 : i64
  %checksum = scf.for %i = %c0 to %c1000 step %c1 iter_args(%sofar = %none) -> i64 {
    %element = memref.load %y[%i] : memref<1000xf32>
    %wide = arith.fptosi %element : f32 to i64
    %position = arith.addi %i, %c1 : index
    %weight = arith.index_cast %position : index to i64
    %term = arith.muli %wide, %weight : i64
    %total = arith.addi %sofar, %term : i64
    scf.yield %total : i64
  }
  vector.print %checksum : i64
  return
}
