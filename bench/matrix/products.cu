// C = A * B for square matrices whose side is a multiple of 64, as people write
// it with and without tensor cores. products.ptx comes from
//   nvcc -ptx -arch=sm_80 products.cu

#include <cuda_pipeline.h>
#include <mma.h>

namespace wmma = nvcuda::wmma;

// 16x16 threads, each with one element of C.
extern "C" __global__ void scalar(const float* a, const float* b, float* c,
                                  int n) {
  __shared__ float tile_a[16][16], tile_b[16][16];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
  float sum = 0;
#pragma unroll 1
  for (int k = 0; k < n; k += 16) {
    tile_a[y][x] = a[row * n + k + x];
    tile_b[y][x] = b[(k + y) * n + column];
    __syncthreads();
    for (int i = 0; i < 16; ++i) sum = fmaf(tile_a[y][i], tile_b[i][x], sum);
    __syncthreads();
  }
  c[row * n + column] = sum;
}

// Each warp has a 16x16 tile, and loads its fragments from global memory.
extern "C" __global__ void with_wmma(const half* a, const half* b, float* c,
                                     int n) {
  const int row = (blockIdx.y * blockDim.y + threadIdx.y) * 16;
  const int column = (blockIdx.x * blockDim.x + threadIdx.x) / 32 * 16;
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> from_a;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> from_b;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
  wmma::fill_fragment(sum, 0);
#pragma unroll 1
  for (int k = 0; k < n; k += 16) {
    wmma::load_matrix_sync(from_a, a + row * n + k, n);
    wmma::load_matrix_sync(from_b, b + k * n + column, n);
    wmma::mma_sync(sum, from_a, from_b, sum);
  }
  wmma::store_matrix_sync(c + row * n + column, sum, n, wmma::mem_row_major);
}

#define LOAD_MATRICES(modifier, to, from)                           \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" modifier             \
               ".b16 {%0, %1, %2, %3}, [%4];"                       \
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3]) \
               : "l"(from)                                          \
               : "memory")

// Four warps have 16x64 each, and get their tiles by cp.async and ldmatrix.
extern "C" __global__ void with_mma(const half* a, const half* b, float* c,
                                    int n) {
  __shared__ __align__(16) half tile_a[64][16], tile_b[16][64];
  const int t = threadIdx.x, warp = t / 32, lane = t % 32;
  const int row = blockIdx.y * 64, column = blockIdx.x * 64;
  float4 sums[8] = {};
#pragma unroll 1
  for (int k = 0; k < n; k += 16) {
    __pipeline_memcpy_async(&tile_a[t / 2][t % 2 * 8],
                            a + (row + t / 2) * n + k + t % 2 * 8, 16);
    __pipeline_memcpy_async(&tile_b[t / 8][t % 8 * 8],
                            b + (k + t / 8) * n + column + t % 8 * 8, 16);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
    unsigned x[4], y[4];
    LOAD_MATRICES("", x, &tile_a[warp * 16 + lane % 16][lane / 16 * 8]);
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      if (i % 2 == 0) {
        LOAD_MATRICES(".trans", y, &tile_b[lane % 16][(i + lane / 16) * 8]);
      }
      asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, "
          "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
          : "+f"(sums[i].x), "+f"(sums[i].y), "+f"(sums[i].z), "+f"(sums[i].w)
          : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[i % 2 * 2]),
            "r"(y[i % 2 * 2 + 1]));
    }
    __syncthreads();
  }
  float* corner = c + (row + warp * 16 + lane / 4) * n + column + lane % 4 * 2;
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    *reinterpret_cast<float2*>(corner + 8 * i) = {sums[i].x, sums[i].y};
    *reinterpret_cast<float2*>(corner + 8 * (n + i)) = {sums[i].z, sums[i].w};
  }
}
