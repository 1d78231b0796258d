// Each task waits for its own work, but the reader does not depend on the writer.

func.func @main() {
  %seven = arith.constant 7 : i32
  %out = memref.alloc() : memref<1xi32>
  %cell = gpu.alloc host_shared () : memref<1xi32>
  %writer = async.execute {
    %stream = gpu.wait async
    %filled = gpu.memset async [%stream] %cell, %seven : memref<1xi32>, i32
    gpu.wait [%filled]
    async.yield
  }
  %reader = async.execute {
    %stream = gpu.wait async
    // Whichever task comes first, this is a race.
    %copied = gpu.memcpy async [%stream] %out, %cell : memref<1xi32>, memref<1xi32>
    gpu.wait [%copied]
    async.yield
  }
  async.await %reader : !async.token
  async.await %writer : !async.token
  memref.dealloc %out : memref<1xi32>
  return
}
