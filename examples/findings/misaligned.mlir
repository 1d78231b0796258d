// A kernel stores a float at byte 2 of a buffer.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f32
  %bytes = gpu.alloc () : memref<64xi8>
  %offset = arith.constant 2 : index
  %floats = memref.view %bytes[%offset][] : memref<64xi8> to memref<8xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    memref.store %one, %floats[%c0] : memref<8xf32>
    gpu.terminator
  }
  return
}
