// The grid size is rounded down, so the next kernel reads four elements that nothing wrote.

func.func @main() {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c32 = arith.constant 32 : index
  %c92 = arith.constant 92 : index
  %c100 = arith.constant 100 : index
  %h = memref.alloc() : memref<100xi32>
  %t0 = gpu.wait async
  %d, %t1 = gpu.alloc async [%t0] () : memref<100xi32>
  // BUG: 100 elements need 4 blocks of 32.
  %t2 = gpu.launch async [%t1] blocks(%bx, %by, %bz) in (%gx = %c3, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c32, %sy = %c1, %sz = %c1) {
    %i_base = arith.muli %bx, %sx : index
    %i = arith.addi %i_base, %tx : index
    %inside = arith.cmpi ult, %i, %c100 : index
    scf.if %inside {
      %v = arith.index_cast %i : index to i32
      memref.store %v, %d[%i] : memref<100xi32>
    }
    gpu.terminator
  }
  %doubled = gpu.launch async [%t2] blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c100, %sy = %c1, %sz = %c1) {
    %v = memref.load %d[%tx] : memref<100xi32>
    %twice = arith.addi %v, %v : i32
    memref.store %twice, %d[%tx] : memref<100xi32>
    gpu.terminator
  }
  %t3 = gpu.memcpy async [%doubled] %h, %d : memref<100xi32>, memref<100xi32>
  %t4 = gpu.dealloc async [%t3] %d : memref<100xi32>
  gpu.wait [%t4]
  %h_at_92 = vector.load %h[%c92] : memref<100xi32>, vector<8xi32>
  vector.print %h_at_92 : vector<8xi32>
  return
}
