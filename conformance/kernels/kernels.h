// The suite's kernels, for NVIDIA, for AMD and, as plain functions, for the
// host. After a change, run generate.sh.

#ifndef MGPU_CONFORMANCE_KERNELS_KERNELS_H_
#define MGPU_CONFORMANCE_KERNELS_KERNELS_H_

#if defined(__CUDA__) || defined(__HIP__)
#define MGPU_KERNEL extern "C" __attribute__((global))
#define MGPU_DEVICE __attribute__((device))
#else
#define MGPU_KERNEL inline
#define MGPU_DEVICE inline
#endif

namespace mgpu::conformance::kernels {

// Every launch has blocks of this many threads, and one dimension.
inline constexpr unsigned kBlockSize = 32;

#if defined(__HIP__)
MGPU_DEVICE inline unsigned Thread() {
  return __builtin_amdgcn_workgroup_id_x() * kBlockSize +
         __builtin_amdgcn_workitem_id_x();
}
#elif defined(__CUDA__)
MGPU_DEVICE inline unsigned Thread() {
  return __nvvm_read_ptx_sreg_ctaid_x() * kBlockSize +
         __nvvm_read_ptx_sreg_tid_x();
}
#else
inline thread_local unsigned host_thread = 0;  // Set by whoever calls a kernel.
inline unsigned Thread() { return host_thread; }
#endif

// A different order of two mixes, or of a mix and a store, changes the result.
constexpr unsigned Mixed(unsigned to, unsigned from, unsigned salt) {
  return (to * 31 + from) ^ salt;
}

// Holds its stream until the host sets `flag`.
MGPU_KERNEL void gate(const volatile unsigned* flag) {
  while (Thread() == 0 && *flag == 0) {
  }
}

MGPU_KERNEL void store(unsigned* to, unsigned value, unsigned count) {
  if (Thread() < count) to[Thread()] = value;
}

MGPU_KERNEL void mix(unsigned* to, const unsigned* from, unsigned salt,
                     unsigned count) {
  const unsigned i = Thread();
  if (i < count) to[i] = Mixed(to[i], from[i], salt);
}

// Takes the next ticket, which shows the order in which launches ran.
MGPU_KERNEL void stamp(unsigned* counter, unsigned* ticket) {
  if (Thread() == 0) *ticket = __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}

inline constexpr unsigned kFirstTally = 100;
extern "C" {
MGPU_DEVICE unsigned tally_count = kFirstTally;
}

// Counts its launches in a variable of the module.
MGPU_KERNEL void tally(unsigned* to) {
  if (Thread() == 0) *to = ++tally_count;
}

}  // namespace mgpu::conformance::kernels

#endif  // MGPU_CONFORMANCE_KERNELS_KERNELS_H_
