// Of two host buffers that a kernel uses, only one is registered.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  // BUG: %in is never registered.
  %in = memref.alloc() : memref<16xf32>
  %out = memref.alloc() : memref<16xf32>
  scf.for %i = %c0 to %c16 step %c1 {
    %term = affine.apply affine_map<(i) -> (i)>(%i)
    %whole = arith.index_cast %term : index to i32
    %value = arith.sitofp %whole : i32 to f32
    memref.store %value, %in[%i] : memref<16xf32>
  }
  %out_any = memref.cast %out : memref<16xf32> to memref<*xf32>
  gpu.host_register %out_any : memref<*xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c16, %sy = %c1, %sz = %c1) {
    %v = memref.load %in[%tx] : memref<16xf32>
    %negated = arith.negf %v : f32
    memref.store %negated, %out[%tx] : memref<16xf32>
    gpu.terminator
  }
  %out_values = vector.load %out[%c0] : memref<16xf32>, vector<16xf32>
  vector.print %out_values : vector<16xf32>
  gpu.host_unregister %out_any : memref<*xf32>
  return
}
