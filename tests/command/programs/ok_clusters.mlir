// Clusters and nvgpu's asynchronous copies, for which the chip is chosen without a flag.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %values = arith.constant dense<[10, 20, 30, 40]> : vector<4xi32>
  %in = gpu.alloc host_shared () : memref<4xi32>
  %out = gpu.alloc host_shared () : memref<2xi32>
  vector.store %values, %in[%c0] : memref<4xi32>, vector<4xi32>
  gpu.launch clusters(%cx, %cy, %cz) in (%nx = %c2, %ny = %c1, %nz = %c1)
      blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1) {
    %tile = memref.get_global @tile : memref<4xi32, 3>
    %copy = nvgpu.device_async_copy %in[%c0], %tile[%c0], 4 : memref<4xi32> to memref<4xi32, 3>
    %group = nvgpu.device_async_create_group %copy
    nvgpu.device_async_wait %group
    %v = memref.load %tile[%bx] : memref<4xi32, 3>
    %rank = nvvm.read.ptx.sreg.cluster.ctarank : i32
    %sum = arith.addi %v, %rank : i32
    memref.store %sum, %out[%bx] : memref<2xi32>
    gpu.terminator
  }
  %result = vector.load %out[%c0] : memref<2xi32>, vector<2xi32>
  vector.print %result : vector<2xi32>
  return
}

memref.global "private" @tile : memref<4xi32, 3> {alignment = 16 : i64}
