// A kernel on one stream and a copy on another, with nothing to order them.
// On a GPU this usually prints the right numbers.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %host = memref.alloc() : memref<8xi32>
  %t0 = gpu.wait async
  %device, %allocated = gpu.alloc async [%t0] () : memref<8xi32>
  %copier = gpu.wait async [%allocated]

  %filled = gpu.launch async [%allocated]
      blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1) {
    %value = arith.index_cast %tx : index to i32
    memref.store %value, %device[%tx] : memref<8xi32>
    gpu.terminator
  }

  // The bug: %copier was forked before the kernel, so the copy does not wait for it.
  %copied = gpu.memcpy async [%copier] %host, %device : memref<8xi32>, memref<8xi32>
  gpu.wait [%filled, %copied]

  %result = vector.load %host[%c0] : memref<8xi32>, vector<8xi32>
  vector.print %result : vector<8xi32>
  return
}
