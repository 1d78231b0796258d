// libdevice functions in f32 and f64, rounded well above their error, and exact f16 rounding.

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c6 = arith.constant 6 : index
  %f4 = arith.constant 4.0 : f32
  %f100 = arith.constant 100.0 : f32
  %f4096 = arith.constant 4096.0 : f32
  %big = arith.constant 1.0e8 : f64
  %tenth = arith.constant 0.1 : f16
  %in = gpu.alloc host_shared () : memref<6xf32>
  %out = gpu.alloc host_shared () : memref<3x6xi32>
  scf.for %i = %c0 to %c6 step %c1 {
    %term = affine.apply affine_map<(i) -> (i * 3 + 1)>(%i)
    %whole = arith.index_cast %term : index to i32
    %value = arith.sitofp %whole : i32 to f32
    memref.store %value, %in[%i] : memref<6xf32>
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c6, %sy = %c1, %sz = %c1) {
    %n = memref.load %in[%tx] : memref<6xf32>
    %x = arith.divf %n, %f4 : f32
    // round(100 (exp x + tanh x))
    %exp = math.exp %x : f32
    %tanh = math.tanh %x : f32
    %single = arith.addf %exp, %tanh : f32
    %single_scaled = arith.mulf %single, %f100 : f32
    %single_rounded = math.roundeven %single_scaled : f32
    %first = arith.fptosi %single_rounded : f32 to i32
    // round(1e8 (sin x + log x sqrt x))
    %d = arith.extf %x : f32 to f64
    %sin = math.sin %d : f64
    %log = math.log %d : f64
    %root = math.sqrt %d : f64
    %double = math.fma %log, %root, %sin : f64
    %double_scaled = arith.mulf %double, %big : f64
    %double_rounded = math.round %double_scaled : f64
    %second = arith.fptosi %double_rounded : f64 to i32
    // 4096 (0.1 x + x), rounded to f16 after the product and after the sum
    %h = arith.truncf %x : f32 to f16
    %part = arith.mulf %h, %tenth : f16
    %half = arith.addf %part, %h : f16
    %half_wide = arith.extf %half : f16 to f32
    %half_scaled = arith.mulf %half_wide, %f4096 : f32
    %third = arith.fptosi %half_scaled : f32 to i32
    memref.store %first, %out[%c0, %tx] : memref<3x6xi32>
    memref.store %second, %out[%c1, %tx] : memref<3x6xi32>
    memref.store %third, %out[%c2, %tx] : memref<3x6xi32>
    gpu.terminator
  }
  %out_at_0_0 = vector.load %out[%c0, %c0] : memref<3x6xi32>, vector<6xi32>
  vector.print %out_at_0_0 : vector<6xi32>
  %out_at_1_0 = vector.load %out[%c1, %c0] : memref<3x6xi32>, vector<6xi32>
  vector.print %out_at_1_0 : vector<6xi32>
  %out_at_2_0 = vector.load %out[%c2, %c0] : memref<3x6xi32>, vector<6xi32>
  vector.print %out_at_2_0 : vector<6xi32>
  %end0 = gpu.wait async
  %end1 = gpu.dealloc async [%end0] %in : memref<6xf32>
  %end2 = gpu.dealloc async [%end1] %out : memref<3x6xi32>
  gpu.wait [%end2]
  return
}
