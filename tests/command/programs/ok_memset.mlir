// 16-bit and 32-bit memsets, then a second one over three elements in the middle.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c6 = arith.constant 6 : index
  %outer = arith.constant -2 : i16
  %inner = arith.constant 258 : i16
  %real = arith.constant 1.5 : f32
  %shorts = memref.alloc() : memref<7xi16>
  %floats = memref.alloc() : memref<5xf32>
  %t0 = gpu.wait async
  %bytes, %t1 = gpu.alloc async [%t0] () : memref<14xi8>
  %dfloats, %t2 = gpu.alloc async [%t1] () : memref<5xf32>
  %all = memref.view %bytes[%c0][] : memref<14xi8> to memref<7xi16>
  %middle = memref.view %bytes[%c6][] : memref<14xi8> to memref<3xi16>
  %t3 = gpu.memset async [%t2] %all, %outer : memref<7xi16>, i16
  %t4 = gpu.memset async [%t3] %middle, %inner : memref<3xi16>, i16
  %t5 = gpu.memset async [%t4] %dfloats, %real : memref<5xf32>, f32
  %t6 = gpu.memcpy async [%t5] %shorts, %all : memref<7xi16>, memref<7xi16>
  %t7 = gpu.memcpy async [%t6] %floats, %dfloats : memref<5xf32>, memref<5xf32>
  %t8 = gpu.dealloc async [%t7] %bytes : memref<14xi8>
  %t9 = gpu.dealloc async [%t8] %dfloats : memref<5xf32>
  gpu.wait [%t9]
  %shorts_values = vector.load %shorts[%c0] : memref<7xi16>, vector<7xi16>
  vector.print %shorts_values : vector<7xi16>
  %floats_values = vector.load %floats[%c0] : memref<5xf32>, vector<5xf32>
  vector.print %floats_values : vector<5xf32>
  return
}
