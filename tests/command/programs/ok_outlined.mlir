// A module outlined by hand, with a device function, and targets for two vendors.

module attributes {gpu.container_module} {
  gpu.module @kernels <#gpu.select_object<1>> [#rocdl.target<chip = "gfx90a">, #nvvm.target<chip = "sm_86">] {
    func.func @triple(%v: i32) -> i32 {
      %three = arith.constant 3 : i32
      %r = arith.muli %v, %three : i32
      return %r : i32
    }
    gpu.func @fill(%out: memref<4xi32>) kernel {
      %tx = gpu.thread_id x
      %v = arith.index_cast %tx : index to i32
      %r = func.call @triple(%v) : (i32) -> i32
      memref.store %r, %out[%tx] : memref<4xi32>
      gpu.return
    }
  }

  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    %out = gpu.alloc host_shared () : memref<4xi32>
    gpu.launch_func @kernels::@fill blocks in (%c1, %c1, %c1) threads in (%c4, %c1, %c1)
        args(%out : memref<4xi32>)
    %result = vector.load %out[%c0] : memref<4xi32>, vector<4xi32>
    vector.print %result : vector<4xi32>
    return
  }
}
