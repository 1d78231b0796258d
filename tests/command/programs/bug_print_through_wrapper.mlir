// The host prints too early, through the wrapper that MLIR makes for C.

func.func private @printMemrefInd(memref<*xindex>) attributes {llvm.emit_c_interface}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %data = memref.alloc() : memref<8xindex>
  %unranked = memref.cast %data : memref<8xindex> to memref<*xindex>
  gpu.host_register %unranked : memref<*xindex>
  %start = gpu.wait async
  %filled = gpu.launch async [%start]
      blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1) {
    memref.store %tx, %data[%tx] : memref<8xindex>
    gpu.terminator
  }
  call @printMemrefInd(%unranked) : (memref<*xindex>) -> ()
  gpu.wait [%filled]
  return
}
