// A kernel is launched on a fresh stream with no token from the upload that it reads.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %f0 = arith.constant 0.0 : f32
  %h = memref.alloc() : memref<64xf32>
  scf.for %i = %c0 to %c64 step %c1 {
    %term = affine.apply affine_map<(i) -> (i)>(%i)
    %whole = arith.index_cast %term : index to i32
    %value = arith.sitofp %whole : i32 to f32
    memref.store %value, %h[%i] : memref<64xf32>
  }
  %t0 = gpu.wait async
  %in, %t1 = gpu.alloc async [%t0] () : memref<64xf32>
  %out, %t2 = gpu.alloc async [%t1] () : memref<64xf32>
  %t3 = gpu.memset async [%t2] %in, %f0 : memref<64xf32>, f32
  gpu.wait [%t3]
  %copier = gpu.wait async
  %uploaded = gpu.memcpy async [%copier] %in, %h : memref<64xf32>, memref<64xf32>
  // BUG: this should depend on %uploaded.
  %worker = gpu.wait async
  %computed = gpu.launch async [%worker] blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %v = memref.load %in[%tx] : memref<64xf32>
    %twice = arith.addf %v, %v : f32
    memref.store %twice, %out[%tx] : memref<64xf32>
    gpu.terminator
  }
  gpu.wait [%uploaded, %computed]
  %t4 = gpu.wait async
  %t5 = gpu.memcpy async [%t4] %h, %out : memref<64xf32>, memref<64xf32>
  gpu.wait [%t5]
  %h_values = vector.load %h[%c0] : memref<64xf32>, vector<8xf32>
  vector.print %h_values : vector<8xf32>
  %end0 = gpu.wait async
  %end1 = gpu.dealloc async [%end0] %in : memref<64xf32>
  %end2 = gpu.dealloc async [%end1] %out : memref<64xf32>
  gpu.wait [%end2]
  return
}
