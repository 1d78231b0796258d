// An scf.parallel outer product that stock passes tile (with ragged edges) and map to the GPU.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %c10 = arith.constant 10 : index
  %c13 = arith.constant 13 : index
  %c130 = arith.constant 130 : index
  %u = gpu.alloc host_shared () : memref<10xi32>
  %v = gpu.alloc host_shared () : memref<13xi32>
  %out = gpu.alloc host_shared () : memref<10x13xi32>
  scf.for %i = %c0 to %c10 step %c1 {
    %term = affine.apply affine_map<(i) -> (i * 3 - 7)>(%i)
    %value = arith.index_cast %term : index to i32
    memref.store %value, %u[%i] : memref<10xi32>
  }
  scf.for %i = %c0 to %c13 step %c1 {
    %term = affine.apply affine_map<(i) -> (i mod 5 + 1)>(%i)
    %value = arith.index_cast %term : index to i32
    memref.store %value, %v[%i] : memref<13xi32>
  }
  scf.parallel (%i, %j) = (%c0, %c0) to (%c10, %c13) step (%c1, %c1) {
    %ui = memref.load %u[%i] : memref<10xi32>
    %vj = memref.load %v[%j] : memref<13xi32>
    %row = arith.index_cast %i : index to i32
    %product = arith.muli %ui, %vj : i32
    %sum = arith.addi %product, %row : i32
    memref.store %sum, %out[%i, %j] : memref<10x13xi32>
  }
  %out_at_9_0 = vector.load %out[%c9, %c0] : memref<10x13xi32>, vector<13xi32>
  vector.print %out_at_9_0 : vector<13xi32>
  // Checksum: each element times its position, counted from 1.
  %flat = memref.collapse_shape %out [[0, 1]] : memref<10x13xi32> into memref<130xi32>
  %none = arith.constant 0 : i64
  %checksum = scf.for %i = %c0 to %c130 step %c1 iter_args(%sofar = %none) -> i64 {
    %element = memref.load %flat[%i] : memref<130xi32>
    %wide = arith.extsi %element : i32 to i64
    %position = arith.addi %i, %c1 : index
    %weight = arith.index_cast %position : index to i64
    %term = arith.muli %wide, %weight : i64
    %total = arith.addi %sofar, %term : i64
    scf.yield %total : i64
  }
  vector.print %checksum : i64
  %end0 = gpu.wait async
  %end1 = gpu.dealloc async [%end0] %u : memref<10xi32>
  %end2 = gpu.dealloc async [%end1] %v : memref<13xi32>
  %end3 = gpu.dealloc async [%end2] %out : memref<10x13xi32>
  gpu.wait [%end3]
  return
}
