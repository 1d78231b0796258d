// A task with no tokens ends in a launch, whose result the code after the await uses.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %i7 = arith.constant 7 : i32
  %h = memref.alloc() : memref<8xi32>
  scf.for %i = %c0 to %c8 step %c1 {
    %term = affine.apply affine_map<(i) -> (i)>(%i)
    %value = arith.index_cast %term : index to i32
    memref.store %value, %h[%i] : memref<8xi32>
  }
  %in = gpu.alloc () : memref<8xi32>
  %dout = gpu.alloc () : memref<8xi32>
  gpu.memcpy %in, %h : memref<8xi32>, memref<8xi32>
  %task = async.execute {
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
        threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c1, %sz = %c1) {
      %v = memref.load %in[%tx] : memref<8xi32>
      %r = arith.muli %v, %i7 : i32
      memref.store %r, %dout[%tx] : memref<8xi32>
      gpu.terminator
    }
    async.yield
  }
  async.await %task : !async.token
  gpu.memcpy %h, %dout : memref<8xi32>, memref<8xi32>
  gpu.dealloc %in : memref<8xi32>
  gpu.dealloc %dout : memref<8xi32>
  %result = vector.load %h[%c0] : memref<8xi32>, vector<8xi32>
  vector.print %result : vector<8xi32>
  return
}
