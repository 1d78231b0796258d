// Fills a device buffer and copies it back. Operations without tokens run in order.

func.func @main() {
  %c0 = arith.constant 0 : index
  %half = arith.constant 0.5 : f32
  %host = memref.alloc() : memref<2xf32>
  %device = gpu.alloc () : memref<2xf32>
  gpu.memset %device, %half : memref<2xf32>, f32
  gpu.memcpy %host, %device : memref<2xf32>, memref<2xf32>
  gpu.dealloc %device : memref<2xf32>
  %result = vector.load %host[%c0] : memref<2xf32>, vector<2xf32>
  vector.print %result : vector<2xf32>
  return
}
