// Fork and join: two unordered streams update adjoining halves of one buffer.

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @scale(%data: memref<50xi32>, %first: index, %factor: i32) kernel {
      %tx = gpu.thread_id x
      %i = arith.addi %first, %tx : index
      %old = memref.load %data[%i] : memref<50xi32>
      %new = arith.muli %old, %factor : i32
      memref.store %new, %data[%i] : memref<50xi32>
      gpu.return
    }
  }

  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c21 = arith.constant 21 : index
    %c25 = arith.constant 25 : index
    %c50 = arith.constant 50 : index
    %i2 = arith.constant 2 : i32
    %i3 = arith.constant 3 : i32
    %h = memref.alloc() : memref<50xi32>
    scf.for %i = %c0 to %c50 step %c1 {
      %term = affine.apply affine_map<(i) -> (i + 1)>(%i)
      %value = arith.index_cast %term : index to i32
      memref.store %value, %h[%i] : memref<50xi32>
    }
    %t0 = gpu.wait async
    %d, %t1 = gpu.alloc async [%t0] () : memref<50xi32>
    %uploaded = gpu.memcpy async [%t1] %d, %h : memref<50xi32>, memref<50xi32>
    %left = gpu.wait async [%uploaded]
    %right = gpu.wait async [%uploaded]
    %left_done = gpu.launch_func async [%left] @kernels::@scale blocks in (%c1, %c1, %c1) threads in (%c25, %c1, %c1)
        args(%d : memref<50xi32>, %c0 : index, %i2 : i32)
    %right_done = gpu.launch_func async [%right] @kernels::@scale blocks in (%c1, %c1, %c1) threads in (%c25, %c1, %c1)
        args(%d : memref<50xi32>, %c25 : index, %i3 : i32)
    %joined = gpu.wait async [%left_done, %right_done]
    %t2 = gpu.memcpy async [%joined] %h, %d : memref<50xi32>, memref<50xi32>
    %t3 = gpu.dealloc async [%t2] %d : memref<50xi32>
    gpu.wait [%t3]
    %h_at_21 = vector.load %h[%c21] : memref<50xi32>, vector<8xi32>
    vector.print %h_at_21 : vector<8xi32>
    // Checksum: each element times its position, counted from 1.
    %none = arith.constant 0 : i64
    %checksum = scf.for %i = %c0 to %c50 step %c1 iter_args(%sofar = %none) -> i64 {
      %element = memref.load %h[%i] : memref<50xi32>
      %wide = arith.extsi %element : i32 to i64
      %position = arith.addi %i, %c1 : index
      %weight = arith.index_cast %position : index to i64
      %term = arith.muli %wide, %weight : i64
      %total = arith.addi %sofar, %term : i64
      scf.yield %total : i64
    }
    vector.print %checksum : i64
    return
  }
}
