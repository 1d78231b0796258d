// Double buffering in which the last upload overwrites a buffer that a kernel may still read.

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @square(%in: memref<32xi32>, %out: memref<4x32xi32>, %row: index) kernel {
      %tx = gpu.thread_id x
      %v = memref.load %in[%tx] : memref<32xi32>
      %square = arith.muli %v, %v : i32
      memref.store %square, %out[%row, %tx] : memref<4x32xi32>
      gpu.return
    }
  }

  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %c32 = arith.constant 32 : index
    %c128 = arith.constant 128 : index
    %c256 = arith.constant 256 : index
    %c384 = arith.constant 384 : index
    %bytes = memref.alloc() : memref<512xi8>
    %input = memref.view %bytes[%c0][] : memref<512xi8> to memref<128xi32>
    scf.for %i = %c0 to %c128 step %c1 {
      %term = affine.apply affine_map<(i) -> (i - 40)>(%i)
      %value = arith.index_cast %term : index to i32
      memref.store %value, %input[%i] : memref<128xi32>
    }
    %chunk0 = memref.view %bytes[%c0][] : memref<512xi8> to memref<32xi32>
    %chunk1 = memref.view %bytes[%c128][] : memref<512xi8> to memref<32xi32>
    %chunk2 = memref.view %bytes[%c256][] : memref<512xi8> to memref<32xi32>
    %chunk3 = memref.view %bytes[%c384][] : memref<512xi8> to memref<32xi32>
    %result = memref.alloc() : memref<4x32xi32>
    %t0 = gpu.wait async
    %ping, %t1 = gpu.alloc async [%t0] () : memref<32xi32>
    %pong, %t2 = gpu.alloc async [%t1] () : memref<32xi32>
    %out, %t3 = gpu.alloc async [%t2] () : memref<4x32xi32>
    %loaded0 = gpu.memcpy async [%t3] %ping, %chunk0 : memref<32xi32>, memref<32xi32>
    %ready0 = gpu.wait async [%loaded0]
    %used0 = gpu.launch_func async [%ready0] @kernels::@square blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)
        args(%ping : memref<32xi32>, %out : memref<4x32xi32>, %c0 : index)
    %loaded1 = gpu.memcpy async [%loaded0] %pong, %chunk1 : memref<32xi32>, memref<32xi32>
    %ready1 = gpu.wait async [%loaded1, %used0]
    %used1 = gpu.launch_func async [%ready1] @kernels::@square blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)
        args(%pong : memref<32xi32>, %out : memref<4x32xi32>, %c1 : index)
    %free2 = gpu.wait async [%loaded1, %used0]
    %loaded2 = gpu.memcpy async [%free2] %ping, %chunk2 : memref<32xi32>, memref<32xi32>
    %ready2 = gpu.wait async [%loaded2, %used1]
    %used2 = gpu.launch_func async [%ready2] @kernels::@square blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)
        args(%ping : memref<32xi32>, %out : memref<4x32xi32>, %c2 : index)
    // BUG: %used1 is the last reader of %pong, not %used0.
    %free3 = gpu.wait async [%loaded2, %used0]
    %loaded3 = gpu.memcpy async [%free3] %pong, %chunk3 : memref<32xi32>, memref<32xi32>
    %ready3 = gpu.wait async [%loaded3, %used2]
    %used3 = gpu.launch_func async [%ready3] @kernels::@square blocks in (%c1, %c1, %c1) threads in (%c32, %c1, %c1)
        args(%pong : memref<32xi32>, %out : memref<4x32xi32>, %c3 : index)
    %t4 = gpu.memcpy async [%used3] %result, %out : memref<4x32xi32>, memref<4x32xi32>
    gpu.wait [%t4]
    // Checksum: each element times its position, counted from 1.
    %flat = memref.collapse_shape %result [[0, 1]] : memref<4x32xi32> into memref<128xi32>
    %none = arith.constant 0 : i64
    %checksum = scf.for %i = %c0 to %c128 step %c1 iter_args(%sofar = %none) -> i64 {
      %element = memref.load %flat[%i] : memref<128xi32>
      %wide = arith.extsi %element : i32 to i64
      %position = arith.addi %i, %c1 : index
      %weight = arith.index_cast %position : index to i64
      %term = arith.muli %wide, %weight : i64
      %total = arith.addi %sofar, %term : i64
      scf.yield %total : i64
    }
    vector.print %checksum : i64
    %end0 = gpu.wait async
    %end1 = gpu.dealloc async [%end0] %ping : memref<32xi32>
    %end2 = gpu.dealloc async [%end1] %pong : memref<32xi32>
    %end3 = gpu.dealloc async [%end2] %out : memref<4x32xi32>
    gpu.wait [%end3]
    return
  }
}
