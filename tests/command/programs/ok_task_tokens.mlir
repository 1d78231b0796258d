// A task goes on with a stream that its parent made, and waits for it itself.

func.func @main() {
  %c0 = arith.constant 0 : index
  %nine = arith.constant 9 : i32
  %host = memref.alloc() : memref<1xi32>
  %t0 = gpu.wait async
  %device, %t1 = gpu.alloc async [%t0] () : memref<1xi32>
  %task = async.execute {
    %t2 = gpu.memset async [%t1] %device, %nine : memref<1xi32>, i32
    %t3 = gpu.memcpy async [%t2] %host, %device : memref<1xi32>, memref<1xi32>
    gpu.wait [%t3]
    async.yield
  }
  async.await %task : !async.token
  %result = memref.load %host[%c0] : memref<1xi32>
  vector.print %result : i32
  return
}
