// Each kernel gets 8192 random words and 8192 zeroed ones. Its output must not
// depend on how threads are scheduled or on any address.

#ifndef MGPU_CONFORMANCE_HARDWARE_KERNELS_COMMON_CUH_
#define MGPU_CONFORMANCE_HARDWARE_KERNELS_COMMON_CUH_

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;

#define KERNEL extern "C" __global__ void
#define NOINLINE __device__ __attribute__((noinline))

__device__ inline u32 Id() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Folds a sequence of values into one word.
struct Hash {
  template <typename Integer>
  __device__ Hash& operator<<(Integer value) {
    state =
        (state ^ static_cast<u64>(value) ^ (state >> 29)) * 0x9e3779b97f4a7c15;
    return *this;
  }
  __device__ operator u32() const { return state >> 32; }

  u64 state = 1;
};

#endif  // MGPU_CONFORMANCE_HARDWARE_KERNELS_COMMON_CUH_
