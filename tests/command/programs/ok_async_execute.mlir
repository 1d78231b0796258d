// gpu-async-region: two async.execute tasks use the GPU at once and a third combines their results.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  %i5 = arith.constant 5 : i32
  %i100 = arith.constant 100 : i32
  // Each task ends with a host read, which keeps its gpu.wait inside the task.
  %h = memref.alloc() : memref<8xi32>
  %ha = memref.alloc() : memref<8xi32>
  %hb = memref.alloc() : memref<8xi32>
  %firsts = memref.alloc() : memref<3xi32>
  scf.for %i = %c0 to %c8 step %c1 {
    %term = affine.apply affine_map<(i) -> (i + 2)>(%i)
    %value = arith.index_cast %term : index to i32
    memref.store %value, %h[%i] : memref<8xi32>
  }
  %in = gpu.alloc () : memref<8xi32>
  %da = gpu.alloc () : memref<8xi32>
  %db = gpu.alloc () : memref<8xi32>
  gpu.memcpy %in, %h : memref<8xi32>, memref<8xi32>
  %task_a = async.execute {
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
        threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1) {
      %v = memref.load %in[%tx] : memref<8xi32>
      %r = arith.muli %v, %i5 : i32
      memref.store %r, %da[%tx] : memref<8xi32>
      gpu.terminator
    }
    gpu.memcpy %ha, %da : memref<8xi32>, memref<8xi32>
    %first = memref.load %ha[%c0] : memref<8xi32>
    memref.store %first, %firsts[%c0] : memref<3xi32>
    async.yield
  }
  %task_b = async.execute {
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
        threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1) {
      %v = memref.load %in[%tx] : memref<8xi32>
      %r = arith.addi %v, %i100 : i32
      memref.store %r, %db[%tx] : memref<8xi32>
      gpu.terminator
    }
    gpu.memcpy %hb, %db : memref<8xi32>, memref<8xi32>
    %first = memref.load %hb[%c0] : memref<8xi32>
    memref.store %first, %firsts[%c1] : memref<3xi32>
    async.yield
  }
  %combined = async.execute [%task_a, %task_b] {
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
        threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1) {
      %a = memref.load %da[%tx] : memref<8xi32>
      %b = memref.load %db[%tx] : memref<8xi32>
      %difference = arith.subi %a, %b : i32
      memref.store %difference, %in[%tx] : memref<8xi32>
      gpu.terminator
    }
    gpu.memcpy %h, %in : memref<8xi32>, memref<8xi32>
    %first = memref.load %h[%c0] : memref<8xi32>
    memref.store %first, %firsts[%c2] : memref<3xi32>
    async.yield
  }
  async.await %combined : !async.token
  gpu.dealloc %in : memref<8xi32>
  gpu.dealloc %da : memref<8xi32>
  gpu.dealloc %db : memref<8xi32>
  %h_values = vector.load %h[%c0] : memref<8xi32>, vector<8xi32>
  vector.print %h_values : vector<8xi32>
  %firsts_values = vector.load %firsts[%c0] : memref<3xi32>, vector<3xi32>
  vector.print %firsts_values : vector<3xi32>
  return
}
