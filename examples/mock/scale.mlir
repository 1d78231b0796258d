// Multiplies 256 numbers by a factor, on the GPU.
func.func @scale(%host: memref<256xf32>, %factor: f32)
    attributes {llvm.emit_c_interface} {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c64 = arith.constant 64 : index
  %device = gpu.alloc () : memref<256xf32>
  gpu.memcpy %device, %host : memref<256xf32>, memref<256xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c4, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %first = arith.muli %bx, %sx : index
    %i = arith.addi %first, %tx : index
    %old = memref.load %device[%i] : memref<256xf32>
    %new = arith.mulf %old, %factor : f32
    memref.store %new, %device[%i] : memref<256xf32>
    gpu.terminator
  }
  gpu.memcpy %host, %device : memref<256xf32>, memref<256xf32>
  gpu.dealloc %device : memref<256xf32>
  return
}
