// An async.execute task reads registered memory before it waits for its own fill.

func.func @main() {
  %c0 = arith.constant 0 : index
  %nine = arith.constant 9 : i32
  %data = memref.alloc() : memref<4xi32>
  %unranked = memref.cast %data : memref<4xi32> to memref<*xi32>
  gpu.host_register %unranked : memref<*xi32>
  %task = async.execute {
    %t0 = gpu.wait async
    %t1 = gpu.memset async [%t0] %data, %nine : memref<4xi32>, i32
    // BUG: the gpu.wait belongs before this read.
    %early = vector.load %data[%c0] : memref<4xi32>, vector<4xi32>
    gpu.wait [%t1]
    vector.print %early : vector<4xi32>
    async.yield
  }
  async.await %task : !async.token
  return
}
