// A task without tokens whose last operation is the GPU's.

func.func @main() {
  %c0 = arith.constant 0 : index
  %seven = arith.constant 7 : i32
  %host = memref.alloc() : memref<4xi32>
  %device = gpu.alloc () : memref<4xi32>
  %task = async.execute {
    gpu.memset %device, %seven : memref<4xi32>, i32
    gpu.memcpy %host, %device : memref<4xi32>, memref<4xi32>
    async.yield
  }
  async.await %task : !async.token
  %result = vector.load %host[%c0] : memref<4xi32>, vector<4xi32>
  vector.print %result : vector<4xi32>
  return
}
