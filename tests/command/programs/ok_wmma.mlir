// One warp computes C += A B on 16x16 tensor-core fragments, f16 in and f32 out.

!A = !gpu.mma_matrix<16x16xf16, "AOp">
!B = !gpu.mma_matrix<16x16xf16, "BOp">
!C = !gpu.mma_matrix<16x16xf32, "COp">

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c16 = arith.constant 16 : index
  %c32 = arith.constant 32 : index
  %c256 = arith.constant 256 : index
  %a = gpu.alloc host_shared () : memref<16x16xf16>
  %b = gpu.alloc host_shared () : memref<16x16xf16>
  %c = gpu.alloc host_shared () : memref<16x16xf32>
  scf.for %i = %c0 to %c16 step %c1 {
    scf.for %j = %c0 to %c16 step %c1 {
      %term = affine.apply affine_map<(i, j) -> ((i + j * 2) mod 5 - 2)>(%i, %j)
      %whole = arith.index_cast %term : index to i32
      %value = arith.sitofp %whole : i32 to f16
      memref.store %value, %a[%i, %j] : memref<16x16xf16>
    }
  }
  scf.for %i = %c0 to %c16 step %c1 {
    scf.for %j = %c0 to %c16 step %c1 {
      %term = affine.apply affine_map<(i, j) -> ((i * 3 + j) mod 7 - 1)>(%i, %j)
      %whole = arith.index_cast %term : index to i32
      %value = arith.sitofp %whole : i32 to f16
      memref.store %value, %b[%i, %j] : memref<16x16xf16>
    }
  }
  scf.for %i = %c0 to %c16 step %c1 {
    scf.for %j = %c0 to %c16 step %c1 {
      %term = affine.apply affine_map<(i, j) -> (i - j)>(%i, %j)
      %whole = arith.index_cast %term : index to i32
      %value = arith.sitofp %whole : i32 to f32
      memref.store %value, %c[%i, %j] : memref<16x16xf32>
    }
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %ma = gpu.subgroup_mma_load_matrix %a[%c0, %c0] {leadDimension = 16 : index} : memref<16x16xf16> -> !A
    %mb = gpu.subgroup_mma_load_matrix %b[%c0, %c0] {leadDimension = 16 : index} : memref<16x16xf16> -> !B
    %mc = gpu.subgroup_mma_load_matrix %c[%c0, %c0] {leadDimension = 16 : index} : memref<16x16xf32> -> !C
    %md = gpu.subgroup_mma_compute %ma, %mb, %mc : !A, !B -> !C
    gpu.subgroup_mma_store_matrix %md, %c[%c0, %c0] {leadDimension = 16 : index} : !C, memref<16x16xf32>
    gpu.terminator
  }
  %c_at_3_0 = vector.load %c[%c3, %c0] : memref<16x16xf32>, vector<16xf32>
  vector.print %c_at_3_0 : vector<16xf32>
  // Checksum: each element times its position, counted from 1.
  %flat = memref.collapse_shape %c [[0, 1]] : memref<16x16xf32> into memref<256xf32>
  %none = arith.constant 0 : i64
  %checksum = scf.for %i = %c0 to %c256 step %c1 iter_args(%sofar = %none) -> i64 {
    %element = memref.load %flat[%i] : memref<256xf32>
    %wide = arith.fptosi %element : f32 to i64
    %position = arith.addi %i, %c1 : index
    %weight = arith.index_cast %position : index to i64
    %term = arith.muli %wide, %weight : i64
    %total = arith.addi %sofar, %term : i64
    scf.yield %total : i64
  }
  vector.print %checksum : i64
  %end0 = gpu.wait async
  %end1 = gpu.dealloc async [%end0] %a : memref<16x16xf16>
  %end2 = gpu.dealloc async [%end1] %b : memref<16x16xf16>
  %end3 = gpu.dealloc async [%end2] %c : memref<16x16xf32>
  gpu.wait [%end3]
  return
}
