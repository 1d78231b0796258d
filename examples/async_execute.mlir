// Two tasks on host threads launch a kernel each, and the host awaits both.

func.func @multiples(%out: memref<4xi32>, %factor: i32) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  // A launch without a token returns when the kernel has ended.
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
    %i = arith.index_cast %tx : index to i32
    %value = arith.muli %i, %factor : i32
    memref.store %value, %out[%tx] : memref<4xi32>
    gpu.terminator
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %two = arith.constant 2 : i32
  %ten = arith.constant 10 : i32
  %a = gpu.alloc host_shared () : memref<4xi32>
  %b = gpu.alloc host_shared () : memref<4xi32>

  %first = async.execute {
    func.call @multiples(%a, %two) : (memref<4xi32>, i32) -> ()
    async.yield
  }
  %second = async.execute {
    func.call @multiples(%b, %ten) : (memref<4xi32>, i32) -> ()
    async.yield
  }
  async.await %first : !async.token
  async.await %second : !async.token

  %va = vector.load %a[%c0] : memref<4xi32>, vector<4xi32>
  %vb = vector.load %b[%c0] : memref<4xi32>, vector<4xi32>
  %sum = arith.addi %va, %vb : vector<4xi32>
  vector.print %sum : vector<4xi32>
  return
}
