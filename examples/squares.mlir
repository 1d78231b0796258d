func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %host = memref.alloc() : memref<8xindex>

  // The first stream allocates a buffer and fills it with squares.
  %first = gpu.wait async
  %device, %allocated = gpu.alloc async [%first] () : memref<8xindex>
  %filled = gpu.launch async [%allocated]
      blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1) {
    %square = arith.muli %tx, %tx : index
    memref.store %square, %device[%tx] : memref<8xindex>
    gpu.terminator
  }

  // The second stream copies the buffer to the host.
  %second = gpu.wait async [%filled]
  %copied = gpu.memcpy async [%second] %host, %device : memref<8xindex>, memref<8xindex>
  gpu.wait [%filled, %copied]

  %result = vector.load %host[%c0] : memref<8xindex>, vector<8xindex>
  vector.print %result : vector<8xindex>
  return
}
