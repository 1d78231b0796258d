// gpu.all_reduce in each block, atomics across blocks, and gpu.printf of the result.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c127 = arith.constant 127 : index
  %c128 = arith.constant 128 : index
  %c512 = arith.constant 512 : index
  %i0 = arith.constant 0 : i32
  %f512 = arith.constant 512.0 : f32
  %data = gpu.alloc host_shared () : memref<512xi32>
  %result = gpu.alloc host_shared () : memref<2xi32>
  scf.for %i = %c0 to %c512 step %c1 {
    %term = affine.apply affine_map<(i) -> ((i * 37) mod 1009 - 300)>(%i)
    %value = arith.index_cast %term : index to i32
    memref.store %value, %data[%i] : memref<512xi32>
  }
  memref.store %i0, %result[%c0] : memref<2xi32>
  memref.store %i0, %result[%c1] : memref<2xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c4, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c128, %sy = %c1, %sz = %c1) {
    %i_base = arith.muli %bx, %sx : index
    %i = arith.addi %i_base, %tx : index
    %v = memref.load %data[%i] : memref<512xi32>
    // Each all_reduce ends with four lanes storing the same value to one workgroup word.
    %sum = gpu.all_reduce add %v uniform {} : (i32) -> i32
    %max = gpu.all_reduce maxsi %v uniform {} : (i32) -> i32
    %last = arith.cmpi eq, %tx, %c127 : index
    scf.if %last {
      %old_sum = memref.atomic_rmw addi %sum, %result[%c0] : (i32, memref<2xi32>) -> i32
      // Lowered to a plain load followed by a compare-and-swap loop.
      %old_max = memref.generic_atomic_rmw %result[%c1] : memref<2xi32> {
      ^bb0(%current: i32):
        %larger = arith.maxsi %current, %max : i32
        memref.atomic_yield %larger : i32
      }
    }
    gpu.terminator
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %sum = memref.load %result[%c0] : memref<2xi32>
    %max = memref.load %result[%c1] : memref<2xi32>
    %real = arith.sitofp %sum : i32 to f32
    %mean = arith.divf %real, %f512 : f32
    gpu.printf "sum %d, largest %d, mean %.3f\n", %sum, %max, %mean : i32, i32, f32
    gpu.terminator
  }
  %result_values = vector.load %result[%c0] : memref<2xi32>, vector<2xi32>
  vector.print %result_values : vector<2xi32>
  %end0 = gpu.wait async
  %end1 = gpu.dealloc async [%end0] %data : memref<512xi32>
  %end2 = gpu.dealloc async [%end1] %result : memref<2xi32>
  gpu.wait [%end2]
  return
}
