// What the kernels are written in. OpenCL runs them as they are, and clang compiles them to PTX
// with the instructions that a CUDA programmer would get. Each kernel is race-free, and its result
// does not depend on the order of its blocks.
#pragma OPENCL FP_CONTRACT OFF

#ifdef __NVPTX__
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define SPECIAL(name, axis) \
  ((axis) == 0 ? __nvvm_read_ptx_sreg_##name##_x() : __nvvm_read_ptx_sreg_##name##_y())
#define get_local_id(axis) SPECIAL(tid, axis)
#define get_local_size(axis) SPECIAL(ntid, axis)
#define get_group_id(axis) SPECIAL(ctaid, axis)
#define get_num_groups(axis) SPECIAL(nctaid, axis)
#define get_global_size(axis) (get_num_groups(axis) * get_local_size(axis))
#define get_global_id(axis) (get_group_id(axis) * get_local_size(axis) + get_local_id(axis))
#define barrier(flags) __syncthreads()
#define warp_barrier() __nvvm_bar_warp_sync(~0u)
#define device_fence() __nvvm_membar_gl()
#define atomic_add(address, value) __atomic_fetch_add(address, value, __ATOMIC_RELAXED)
#define atomic_max(address, value) __atomic_fetch_max(address, value, __ATOMIC_RELAXED)
#define atomic_xchg(address, value) __atomic_exchange_n(address, value, __ATOMIC_RELAXED)
#define atomic_cmpxchg(address, expected, value)                                        \
  ({                                                                                    \
    uint seen_ = expected;                                                              \
    __atomic_compare_exchange_n(address, &seen_, value, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED); \
    seen_;                                                                              \
  })
#define min __builtin_elementwise_min
#define max __builtin_elementwise_max
#define fma __builtin_elementwise_fma
#define fmin __builtin_fminf
#define fmax __builtin_fmaxf
#define fabs __builtin_fabsf
#define sqrt __nvvm_sqrt_rn_f
#define mul_hi(a, b) (uint)((ulong)(a) * (b) >> 32)
#define native_rsqrt __nvvm_rsqrt_approx_f
#define native_exp(x) __nvvm_ex2_approx_f((x) * M_LOG2E_F)
#define native_log(x) (__nvvm_lg2_approx_f(x) * M_LN2_F)
#define native_sin __nvvm_sin_approx_f
#define native_cos __nvvm_cos_approx_f
#define tanh __nv_tanhf
float __nv_tanhf(float);
#else
#define warp_barrier() barrier(CLK_LOCAL_MEM_FENCE)
#define device_fence() mem_fence(CLK_GLOBAL_MEM_FENCE)
#endif

#define block_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

#define KERNEL(name, In, Out) \
  kernel void name(global const In* a, global const In* b, global Out* out, long size)

// Defines a function that gives each thread of a block of 256 the `combine` of all their values.
#ifdef __NVPTX__
#define BLOCK_REDUCTION(name, combine)                                       \
  static float name(float value, local float* scratch) {                     \
    const int x = get_local_id(0);                                           \
    for (int lanes = 16; lanes > 0; lanes /= 2) {                            \
      value = combine(value, __nvvm_shfl_sync_bfly_f32(~0u, value, lanes, 31)); \
    }                                                                        \
    if (x % 32 == 0) scratch[x / 32] = value;                                \
    block_barrier();                                                         \
    value = scratch[0];                                                      \
    for (int warp = 1; warp < 8; ++warp) value = combine(value, scratch[warp]); \
    block_barrier();                                                         \
    return value;                                                            \
  }
#else
#define BLOCK_REDUCTION(name, combine)                                       \
  static float name(float value, local float* scratch) {                     \
    const int x = get_local_id(0);                                           \
    scratch[x] = value;                                                      \
    block_barrier();                                                         \
    if (x == 0) {                                                            \
      for (int i = 1; i < 256; ++i) value = combine(value, scratch[i]);      \
      scratch[0] = value;                                                    \
    }                                                                        \
    block_barrier();                                                         \
    value = scratch[0];                                                      \
    block_barrier();                                                         \
    return value;                                                            \
  }
#endif

#define PLUS(a, b) ((a) + (b))
BLOCK_REDUCTION(block_sum, PLUS)
BLOCK_REDUCTION(block_max, fmax)

// The sum of the values of this thread and those before it, in a block of 256. `sums` keeps them all.
static uint block_scan(uint value, local uint* sums) {
  const int x = get_local_id(0);
  sums[x] = value;
  for (int distance = 1; distance < 256; distance *= 2) {
    block_barrier();
    if (x >= distance) value += sums[x - distance];
    block_barrier();
    sums[x] = value;
  }
  block_barrier();
  return value;
}
