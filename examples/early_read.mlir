// The host prints registered memory before it waits for the kernel that fills it.

func.func private @printMemrefI32(memref<*xi32>)

func.func @main() {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %data = memref.alloc() : memref<4xi32>
  %unranked = memref.cast %data : memref<4xi32> to memref<*xi32>
  gpu.host_register %unranked : memref<*xi32>

  %t0 = gpu.wait async
  %filled = gpu.launch async [%t0]
      blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %value = arith.index_cast %tx : index to i32
    memref.store %value, %data[%tx] : memref<4xi32>
    gpu.terminator
  }

  // The bug: these two lines are in the wrong order.
  call @printMemrefI32(%unranked) : (memref<*xi32>) -> ()
  gpu.wait [%filled]

  gpu.host_unregister %unranked : memref<*xi32>
  return
}
