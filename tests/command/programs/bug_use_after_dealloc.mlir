// A temporary is deallocated ahead of the kernel that reads it.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %f3 = arith.constant 3.0 : f32
  %h = memref.alloc() : memref<16xf32>
  %t0 = gpu.wait async
  %temporary, %t1 = gpu.alloc async [%t0] () : memref<16xf32>
  %out, %t2 = gpu.alloc async [%t1] () : memref<16xf32>
  %t3 = gpu.memset async [%t2] %temporary, %f3 : memref<16xf32>, f32
  // BUG: this belongs after the launch.
  %t4 = gpu.dealloc async [%t3] %temporary : memref<16xf32>
  %t5 = gpu.launch async [%t4] blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c16, %sy = %c1, %sz = %c1) {
    %v = memref.load %temporary[%tx] : memref<16xf32>
    %square = arith.mulf %v, %v : f32
    memref.store %square, %out[%tx] : memref<16xf32>
    gpu.terminator
  }
  %t6 = gpu.memcpy async [%t5] %h, %out : memref<16xf32>, memref<16xf32>
  %t7 = gpu.dealloc async [%t6] %out : memref<16xf32>
  gpu.wait [%t7]
  %h_values = vector.load %h[%c0] : memref<16xf32>, vector<16xf32>
  vector.print %h_values : vector<16xf32>
  return
}
