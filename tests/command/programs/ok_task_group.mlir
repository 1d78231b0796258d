// The reader follows the writer through a group, a third task and its value.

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
  %one = arith.constant 1 : index
  %group = async.create_group %one : !async.group
  %rank = async.add_to_group %writer, %group : !async.token
  %between, %value = async.execute -> !async.value<i32> {
    async.await_all %group
    async.yield %seven : i32
  }
  %reader = async.execute (%value as %unused : !async.value<i32>) {
    %stream = gpu.wait async
    %copied = gpu.memcpy async [%stream] %out, %cell : memref<1xi32>, memref<1xi32>
    gpu.wait [%copied]
    async.yield
  }
  async.await %reader : !async.token
  %zero = arith.constant 0 : index
  %got = memref.load %out[%zero] : memref<1xi32>
  vector.print %got : i32
  memref.dealloc %out : memref<1xi32>
  return
}
