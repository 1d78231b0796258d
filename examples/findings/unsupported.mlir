// The sparse functions are not built.

func.func @main() {
  %c8 = arith.constant 8 : index
  %t0 = gpu.wait async
  %data, %t1 = gpu.alloc async [%t0] () : memref<8xf32>
  %vector, %t2 = gpu.create_dn_tensor async [%t1] %data, %c8 : index into memref<8xf32>
  gpu.wait [%t2]
  return
}
