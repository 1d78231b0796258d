// y = 2x + y over 1000 elements: upload, launch and download on one stream.
//
//   mgpu run examples/saxpy.mlir

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %blocks = arith.constant 4 : index
  %threads = arith.constant 256 : index
  %n = arith.constant 1000 : index
  %a = arith.constant 2.0 : f32
  %one = arith.constant 1.0 : f32

  // On the host, x[i] = i and y[i] = 1.
  %x = memref.alloc() : memref<1000xf32>
  %y = memref.alloc() : memref<1000xf32>
  scf.for %i = %c0 to %n step %c1 {
    %whole = arith.index_cast %i : index to i32
    %value = arith.sitofp %whole : i32 to f32
    memref.store %value, %x[%i] : memref<1000xf32>
    memref.store %one, %y[%i] : memref<1000xf32>
  }

  // Each operation takes the token of the one before, so they run in order.
  %t0 = gpu.wait async
  %dx, %t1 = gpu.alloc async [%t0] () : memref<1000xf32>
  %dy, %t2 = gpu.alloc async [%t1] () : memref<1000xf32>
  %t3 = gpu.memcpy async [%t2] %dx, %x : memref<1000xf32>, memref<1000xf32>
  %t4 = gpu.memcpy async [%t3] %dy, %y : memref<1000xf32>, memref<1000xf32>
  %t5 = gpu.launch async [%t4]
      blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %c1, %sz = %c1) {
    %first = arith.muli %bx, %sx : index
    %i = arith.addi %first, %tx : index
    // The last block has 24 threads too many.
    %inside = arith.cmpi ult, %i, %n : index
    scf.if %inside {
      %xi = memref.load %dx[%i] : memref<1000xf32>
      %yi = memref.load %dy[%i] : memref<1000xf32>
      %ax = arith.mulf %a, %xi : f32
      %sum = arith.addf %ax, %yi : f32
      memref.store %sum, %dy[%i] : memref<1000xf32>
    }
    gpu.terminator
  }
  %t6 = gpu.memcpy async [%t5] %y, %dy : memref<1000xf32>, memref<1000xf32>
  %t7 = gpu.dealloc async [%t6] %dx : memref<1000xf32>
  %t8 = gpu.dealloc async [%t7] %dy : memref<1000xf32>
  gpu.wait [%t8]

  // The first and the last four elements.
  %c996 = arith.constant 996 : index
  %head = vector.load %y[%c0] : memref<1000xf32>, vector<4xf32>
  %tail = vector.load %y[%c996] : memref<1000xf32>, vector<4xf32>
  vector.print %head : vector<4xf32>
  vector.print %tail : vector<4xf32>
  memref.dealloc %x : memref<1000xf32>
  memref.dealloc %y : memref<1000xf32>
  return
}
