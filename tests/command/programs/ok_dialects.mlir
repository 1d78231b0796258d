// Vector, math, affine, linalg and complex operations, on the host and inside a kernel.
func.func private @printMemrefF32(memref<*xf32>)

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %two = arith.constant 2.0 : f32
  %in = gpu.alloc host_shared () : memref<4x4xf32>
  %out = gpu.alloc host_shared () : memref<4x4xf32>
  linalg.fill ins(%two : f32) outs(%in : memref<4x4xf32>)
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c1, %sy = %c1, %sz = %c1)
      workgroup(%tile : memref<4x4xf32, #gpu.address_space<workgroup>>) {
    %a = vector.transfer_read %in[%c0, %c0], %zero : memref<4x4xf32>, vector<4x4xf32>
    %acc = vector.broadcast %two : f32 to vector<4x4xf32>
    %product = vector.contract {
        indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
        iterator_types = ["parallel", "parallel", "reduction"]}
        %a, %a, %acc : vector<4x4xf32>, vector<4x4xf32> into vector<4x4xf32>
    vector.transfer_write %product, %tile[%c0, %tx] {in_bounds = [true, true]} : vector<4x4xf32>, memref<4x4xf32, #gpu.address_space<workgroup>>
    linalg.copy ins(%tile : memref<4x4xf32, #gpu.address_space<workgroup>>) outs(%out : memref<4x4xf32>)
    %sum = vector.multi_reduction <add>, %product, %zero [0, 1] : vector<4x4xf32> to f32
    %row = memref.subview %out[1, 0] [1, 4] [1, 1] : memref<4x4xf32> to memref<4xf32, strided<[1], offset: 4>>
    affine.for %i = 0 to 4 {
      %half = arith.divf %sum, %two : f32
      %root = math.sqrt %half : f32
      affine.store %root, %row[%i] : memref<4xf32, strided<[1], offset: 4>>
    }
    %n = arith.index_cast %sx : index to i32
    %q = arith.ceildivsi %n, %n : i32
    %power = math.ipowi %q, %n : i32
    %real = arith.sitofp %power : i32 to f32
    %z = complex.create %real, %two : complex<f32>
    %square = complex.mul %z, %z : complex<f32>
    %re = complex.re %square : complex<f32>
    memref.store %re, %out[%c0, %c0] : memref<4x4xf32>
    gpu.terminator
  }
  %x = memref.load %in[%c0, %c0] : memref<4x4xf32>
  %erf = math.erf %x : f32
  %tanh = math.tanh %erf : f32
  %rs = math.rsqrt %tanh : f32
  memref.store %rs, %out[%c0, %c1] : memref<4x4xf32>
  %any = memref.cast %out : memref<4x4xf32> to memref<*xf32>
  call @printMemrefF32(%any) : (memref<*xf32>) -> ()
  return
}
