// Correct synchronization, in the ways that people write it.

#include "common.cuh"

constexpr u32 kWholeWarp = 0xffffffff;

__device__ void Arrive(int barrier) {
  asm volatile("bar.arrive %0, 128;" : : "r"(barrier) : "memory");
}

__device__ void Sync(int barrier) {
  asm volatile("bar.sync %0, 128;" : : "r"(barrier) : "memory");
}

// Two warps produce and two consume, through two buffers.
KERNEL named_barriers(const u32* in, u32* out) {
  constexpr int kRounds = 6, kFull = 1, kEmpty = 3;
  __shared__ u32 buffers[2][64];
  Hash hash;
  for (int round = 0; round < kRounds; ++round) {
    const int side = round % 2;
    if (threadIdx.x < 64) {
      if (round >= 2) Sync(kEmpty + side);
      buffers[side][threadIdx.x] = in[round * 256 + Id()];
      Arrive(kFull + side);
    } else {
      Sync(kFull + side);
      hash << buffers[side][127 - threadIdx.x];
      if (round < kRounds - 2) Arrive(kEmpty + side);
    }
  }
  out[Id()] = hash;
}

KERNEL barrier_reductions(const u32* in, u32* out) {
  __shared__ u32 values[96];
  u32 mine = in[Id()] % 1000;
  Hash hash;
  bool changed;
  do {
    values[threadIdx.x] = mine;
    hash << __syncthreads_count(mine % 2);
    const u32 other = values[(threadIdx.x * 5 + 1) % 96];
    changed = other < mine;
    if (changed) mine = other;
  } while (__syncthreads_or(changed));
  out[Id()] = hash << mine << __syncthreads_and(mine < 100);
}

// Whole warps and parts of warps leave while the others go on meeting.
KERNEL exit_before_barrier(const u32* in, u32* out) {
  __shared__ u32 sums[128];
  if (threadIdx.x >= 128) return;
  sums[threadIdx.x] = in[Id()];
  for (u32 half = 64; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x >= half) return;
    out[Id()] = sums[threadIdx.x] += sums[threadIdx.x + half];
  }
}

__device__ void Lock(u32* lock) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  __threadfence();
}

__device__ void Unlock(u32* lock) {
  __threadfence();
  atomicExch(lock, 0);
}

KERNEL lock_in_warp(const u32* in, u32* out) {
  __shared__ u32 lock, total;
  if (threadIdx.x == 0) lock = total = 0;
  __syncthreads();
  Lock(&lock);
  total += in[Id()];
  Unlock(&lock);
  const u32 bucket = in[Id()] % 4;
  Lock(&out[bucket]);
  out[32 + bucket] += in[Id()];
  Unlock(&out[bucket]);
  __syncthreads();
  out[64 + Id()] = total;
}

KERNEL ticket_lock(const u32* in, u32* out) {
  const u32 ticket = atomicAdd(&out[0], 1);
  u32 serving;
  do {
    __nanosleep(20);
    asm volatile("ld.acquire.gpu.u32 %0, [%1];"
                 : "=r"(serving)
                 : "l"(out + 1)
                 : "memory");
  } while (serving != ticket);
  out[2] ^= in[Id()];
  asm volatile("st.release.gpu.u32 [%0], %1;"
               :
               : "l"(out + 1), "r"(ticket + 1)
               : "memory");
}

// The block that finishes last adds up what the others left.
KERNEL last_block_sums(const u32* in, u32* out) {
  __shared__ bool last;
  out[1024 + Id()] = in[Id()] * 3;
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) last = atomicInc(out, gridDim.x - 1) == gridDim.x - 1;
  __syncthreads();
  if (!last) return;
  for (u32 block = 0; block < gridDim.x; ++block) {
    out[1 + threadIdx.x] += out[1024 + block * 64 + threadIdx.x];
  }
}

// Each block waits on a volatile flag for the sums of the one before.
KERNEL chained_scan(const u32* in, u32* out) {
  __shared__ u32 turn;
  volatile u32* ready = out + 1;
  if (threadIdx.x == 0) {
    turn = atomicAdd(out, 1);
    while (turn > 0 && ready[turn - 1] == 0) {
    }
    __threadfence();
  }
  __syncthreads();
  u32* sums = out + 128 + turn * 64 + threadIdx.x;
  *sums = sums[-64] + in[turn * 64 + threadIdx.x];
  __syncthreads();
  if (threadIdx.x == 0) {
    __threadfence();
    ready[turn] = 1;
  }
}

KERNEL warp_primitives(const u32* in, u32* out) {
  const u32 word = in[Id()], lane = threadIdx.x % 32;
  Hash hash;
  hash << __shfl_sync(kWholeWarp, word, word >> 8, 8);
  hash << __shfl_up_sync(kWholeWarp, word, 3, 16);
  hash << __shfl_down_sync(kWholeWarp, u64{word} * word, 5);
  hash << __match_any_sync(kWholeWarp, word % 5);
  const u32 odd = __ballot_sync(kWholeWarp, word & 1);
  if (word & 1) {
    hash << __shfl_sync(odd, word, __ffs(odd) - 1);
    hash << __all_sync(odd, word > 1000000);
  } else {
    int same;
    hash << __match_all_sync(~odd, word & 1, &same);
    hash << same << __any_sync(~odd, lane == 7);
  }
  // Both sides of a branch meet in one exchange.
  if (lane % 2 == 0) {
    hash << __shfl_xor_sync(kWholeWarp, word + 1, 1);
  } else {
    hash << 7 << __shfl_xor_sync(kWholeWarp, word * 2, 3);
  }
  out[Id()] = hash;
}

KERNEL warp_synchronous_sum(const u32* in, u32* out) {
  __shared__ u32 sums[96];
  u32 sum = in[Id()];
  for (u32 distance = 16; distance > 0; distance /= 2) {
    sums[threadIdx.x] = sum;
    __syncwarp();
    sum += sums[threadIdx.x ^ distance];
    __syncwarp();
  }
  out[Id()] = sum;
}

KERNEL atomics(const u32* in, u32* out) {
  __shared__ int lowest;
  __shared__ float total;
  if (threadIdx.x == 0) total = lowest = 0;
  __syncthreads();
  const u32 word = in[Id()], slot = word % 8;
  atomicMin_block(&lowest, static_cast<int>(word));
  atomicAdd(&total, static_cast<float>(word >> 24));
  atomicMax(out + slot, word);
  atomicXor_system(out + 8 + slot, word);
  atomicOr(out + 16 + slot, 1U << (word >> 27));
  atomicSub(out + 24 + slot, word);
  atomicDec(out + 32 + slot, 17);
  atomicAdd(reinterpret_cast<u64*>(out + 64) + slot, u64{word} << 9);
  atomicAdd(reinterpret_cast<double*>(out + 96) + slot, 0.5 * word);
  // A maximum of floats, seeded by a plain load.
  u32 seen = out[128], assumed;
  do {
    assumed = seen;
    const float larger = fmaxf(__uint_as_float(assumed), word >> 8);
    seen = atomicCAS(out + 128, assumed, __float_as_uint(larger));
  } while (seen != assumed);
  __syncthreads();
  out[256 + Id()] = Hash() << lowest << __float_as_uint(total);
}

// Counts keys in an open-addressed table. Slots vary, so only counts are kept.
KERNEL hash_table(const u32* in, u32* out) {
  __shared__ u32 keys[128], counts[128];
  for (u32 i = threadIdx.x; i < 128; i += blockDim.x) keys[i] = counts[i] = 0;
  __syncthreads();
  const u32 key = in[Id()] % 60 + 1;
  u32 slot = key * key % 128;
  for (;; slot = (slot + 1) % 128) {
    const u32 old = atomicCAS(&keys[slot], 0, key);
    if (old == 0 || old == key) break;
  }
  atomicAdd(&counts[slot], 1);
  __syncthreads();
  out[Id()] = counts[slot];
}
