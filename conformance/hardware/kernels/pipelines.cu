// Tensor cores and asynchronous copies, as whole kernels use them.

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include <cuda/barrier>
#include <cuda/pipeline>

#include "common.cuh"

namespace cg = cooperative_groups;
namespace wmma = nvcuda::wmma;

using Barrier = cuda::barrier<cuda::thread_scope_block>;
#pragma nv_diag_suppress static_var_with_dynamic_init

// Makes a pair of random halves finite and below 2.
constexpr u32 kSmallHalves = 0xbfffbfff;

// A 64x64x64 product, 32x32 a block, through padded shared memory.
KERNEL wmma_product(const u32* in, u32* out) {
  __shared__ __align__(32) u32 a[32][20], b[32][20];
  const int row = blockIdx.x / 2 * 32, column = blockIdx.x % 2 * 32;
  const int m = threadIdx.x / 64 * 16, n = threadIdx.x / 32 % 2 * 16;
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> fa;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> fb;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
  wmma::fill_fragment(sum, 0);
  for (int k = 0; k < 32; k += 16) {
    for (int i = threadIdx.x; i < 512; i += 128) {
      a[i / 16][i % 16] = in[(row + i / 16) * 32 + k + i % 16] & kSmallHalves;
      b[i / 16][i % 16] =
          in[2048 + (column + i / 16) * 32 + k + i % 16] & kSmallHalves;
    }
    __syncthreads();
    for (int word = 0; word < 16; word += 8) {
      wmma::load_matrix_sync(fa, reinterpret_cast<half*>(&a[m][word]), 40);
      wmma::load_matrix_sync(fb, reinterpret_cast<half*>(&b[n][word]), 40);
      wmma::mma_sync(sum, fa, fb, sum);
    }
    __syncthreads();
  }
  wmma::store_matrix_sync(
      reinterpret_cast<float*>(out) + (row + m) * 64 + column + n, sum, 64,
      wmma::mem_row_major);
}

// Touches a fragment's elements, and reads the stored tile from other lanes.
KERNEL wmma_elementwise(const u32* in, u32* out) {
  __shared__ __align__(32) int tile[256];
  wmma::fragment<wmma::matrix_a, 8, 32, 16, signed char, wmma::col_major> a;
  wmma::fragment<wmma::matrix_b, 8, 32, 16, signed char, wmma::row_major> b;
  wmma::fragment<wmma::accumulator, 8, 32, 16, int> sum;
  const auto* bytes = reinterpret_cast<const signed char*>(in);
  wmma::load_matrix_sync(a, bytes, 16);
  wmma::load_matrix_sync(b, bytes + 1024, 32);
  for (int i = 0; i < sum.num_elements; ++i) sum.x[i] = threadIdx.x * 8 + i;
  wmma::mma_sync(sum, a, b, sum);
  for (int& element : sum.x) element = max(element, 0);
  wmma::store_matrix_sync(tile, sum, 8, wmma::mem_col_major);
  __syncwarp();
  for (int i = threadIdx.x; i < 256; i += 32) out[i] = tile[255 - i];
}

// Three stages of cp.async feed ldmatrix and mma.
KERNEL mma_multistage(const u32* in, u32* out) {
  constexpr int kStages = 3, kSteps = 8;
  __shared__ uint4 stages[kStages][64];
  const auto* source = reinterpret_cast<const uint4*>(in) + blockIdx.x * 512;
  const auto fetch = [&](int step) {
    if (step < kSteps) {
      __pipeline_memcpy_async(&stages[step % kStages][threadIdx.x],
                              source + step * 64 + threadIdx.x, 16);
    }
    __pipeline_commit();
  };
  fetch(0);
  fetch(1);
  float4 d = {};
  for (int step = 0; step < kSteps; ++step) {
    __pipeline_wait_prior(1);
    __syncthreads();
    fetch(step + 2);
    const u32 base = __cvta_generic_to_shared(stages[step % kStages]);
    u32 a[4], b[2];
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(a[0]), "=r"(a[1]), "=r"(a[2]), "=r"(a[3])
                 : "r"(base + 16 * threadIdx.x)
                 : "memory");
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0,%1}, [%2];"
                 : "=r"(b[0]), "=r"(b[1])
                 : "r"(base + 16 * (63 - threadIdx.x))
                 : "memory");
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, "
        "{%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(d.x), "+f"(d.y), "+f"(d.z), "+f"(d.w)
        : "r"(a[0] & kSmallHalves), "r"(a[1] & kSmallHalves),
          "r"(a[2] & kSmallHalves), "r"(a[3] & kSmallHalves),
          "r"(b[0] & kSmallHalves), "r"(b[1] & kSmallHalves));
  }
  reinterpret_cast<float4*>(out)[Id()] = d;
}

KERNEL staged_copies(const u32* in, u32* out) {
  constexpr int kSteps = 6;
  __shared__ __align__(16) u32 stages[2][128];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  const cg::thread_block block = cg::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  Hash hash;
  for (int step = 0, fetched = 0; step < kSteps; ++step) {
    for (; fetched < kSteps && fetched < step + 2; ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, stages[fetched % 2],
                         in + (blockIdx.x * kSteps + fetched) * 128, 512,
                         pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    hash << stages[step % 2][127 - threadIdx.x] << stages[step % 2][step];
    pipeline.consumer_release();
  }
  out[Id()] = hash;
}

KERNEL split_barrier(const u32* in, u32* out) {
  __shared__ Barrier barrier;
  __shared__ u32 values[2][64];
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  __syncthreads();
  Hash hash;
  // A quarter of the threads drop out after two rounds.
  for (int round = 0; round < 5; ++round) {
    if (round == 2 && threadIdx.x >= 48) {
      barrier.arrive_and_drop();
      break;
    }
    values[round % 2][threadIdx.x] = hash << in[Id() + round];
    Barrier::arrival_token token = barrier.arrive();
    hash << round;
    barrier.wait(cuda::std::move(token));
    hash << values[round % 2][(threadIdx.x + 33) % 48];
  }
  out[Id()] = hash;
}

// One thread keeps two buffers filled with bulk copies for two other warps.
KERNEL bulk_producer_consumer(const u32* in, u32* out) {
  __shared__ Barrier full[2], empty[2];
  __shared__ __align__(16) u32 buffers[2][256];
  if (threadIdx.x < 2) {
    init(&full[threadIdx.x], 1);
    init(&empty[threadIdx.x], 64);
    cuda::ptx::fence_proxy_async();
  }
  __syncthreads();
  Hash hash;
  for (int step = 0; step < 7; ++step) {
    const int side = step % 2;
    const bool parity = step / 2 % 2;
    if (threadIdx.x == 64) {
      if (step >= 2) empty[side].wait_parity(!parity);
      cuda::memcpy_async(buffers[side], in + (blockIdx.x * 7 + step) * 256,
                         cuda::aligned_size_t<16>(1024), full[side]);
      (void)full[side].arrive();
    } else if (threadIdx.x < 64) {
      full[side].wait_parity(parity);
      hash << buffers[side][threadIdx.x * 4 + step % 4];
      (void)empty[side].arrive();
    }
  }
  out[Id()] = hash;
}

KERNEL group_copy(const u32* in, u32* out) {
  __shared__ __align__(16) u32 words[333];
  const cg::thread_block block = cg::this_thread_block();
  cg::memcpy_async(block, words, in + blockIdx.x * 400, sizeof words);
  cg::wait(block);
  out[Id()] = words[in[Id()] % 333];
}
