// Prefix sums per block of 96 threads, in dynamic shared memory.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c7 = arith.constant 7 : index
  %c92 = arith.constant 92 : index
  %c96 = arith.constant 96 : index
  %c192 = arith.constant 192 : index
  %i384 = arith.constant 384 : i32
  %data = gpu.alloc host_shared () : memref<192xi32>
  scf.for %i = %c0 to %c192 step %c1 {
    %term = affine.apply affine_map<(i) -> ((i * 7) mod 13)>(%i)
    %value = arith.index_cast %term : index to i32
    memref.store %value, %data[%i] : memref<192xi32>
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c96, %sy = %c1, %sz = %c1)
      dynamic_shared_memory_size %i384 {
    // MLIR 22 declares this in PTX as one `.shared` byte, not as an `.extern` array.
    %raw = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    %sums = memref.view %raw[%c0][] : memref<?xi8, #gpu.address_space<workgroup>> to memref<96xi32, #gpu.address_space<workgroup>>
    %i_base = arith.muli %bx, %sx : index
    %i = arith.addi %i_base, %tx : index
    %own = memref.load %data[%i] : memref<192xi32>
    %prefix = scf.for %round = %c0 to %c7 step %c1 iter_args(%mine = %own) -> i32 {
      memref.store %mine, %sums[%tx] : memref<96xi32, #gpu.address_space<workgroup>>
      gpu.barrier
      %distance = arith.shli %c1, %round : index
      %reaches = arith.cmpi uge, %tx, %distance : index
      %next = scf.if %reaches -> i32 {
        %left = arith.subi %tx, %distance : index
        %theirs = memref.load %sums[%left] : memref<96xi32, #gpu.address_space<workgroup>>
        %both = arith.addi %mine, %theirs : i32
        scf.yield %both : i32
      } else {
        scf.yield %mine : i32
      }
      gpu.barrier
      scf.yield %next : i32
    }
    memref.store %prefix, %data[%i] : memref<192xi32>
    gpu.terminator
  }
  %data_at_92 = vector.load %data[%c92] : memref<192xi32>, vector<8xi32>
  vector.print %data_at_92 : vector<8xi32>
  // Checksum: each element times its position, counted from 1.
  %none = arith.constant 0 : i64
  %checksum = scf.for %i = %c0 to %c192 step %c1 iter_args(%sofar = %none) -> i64 {
    %element = memref.load %data[%i] : memref<192xi32>
    %wide = arith.extsi %element : i32 to i64
    %position = arith.addi %i, %c1 : index
    %weight = arith.index_cast %position : index to i64
    %term = arith.muli %wide, %weight : i64
    %total = arith.addi %sofar, %term : i64
    scf.yield %total : i64
  }
  vector.print %checksum : i64
  %end0 = gpu.wait async
  %end1 = gpu.dealloc async [%end0] %data : memref<192xi32>
  gpu.wait [%end1]
  return
}
