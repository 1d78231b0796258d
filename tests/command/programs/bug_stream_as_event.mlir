// A GPU token leaves async.execute, and MLIR 22 hands its stream to a call that takes an event.

func.func @main() {
  %seven = arith.constant 7 : i32
  %cell = gpu.alloc host_shared () : memref<1xi32>
  %task, %result = async.execute -> !async.value<!gpu.async.token> {
    %stream = gpu.wait async
    %filled = gpu.memset async [%stream] %cell, %seven : memref<1xi32>, i32
    async.yield %filled : !gpu.async.token
  }
  %token = async.await %result : !async.value<!gpu.async.token>
  // BUG: the task must wait for its own token.
  gpu.wait [%token]
  return
}
