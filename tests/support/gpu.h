// Short names for the C ABI, and the kernels of the checkers' tests.

#ifndef MGPU_TESTS_SUPPORT_GPU_H_
#define MGPU_TESTS_SUPPORT_GPU_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "mgpu/mgpu.h"

namespace mgpu::sim::test {

using Word = uint32_t;

// Buffers of `count` words. All but the first are zeroed, and nothing is left
// to wait for.
Word* Uninitialized(size_t count);
Word* Device(size_t count);
Word* Shared(size_t count);
Word* Registered(size_t count);
Word* Pageable(size_t count);

// Makes `waiter` wait for the work of `stream` so far.
void Wait(MgpuStream waiter, MgpuStream stream);
void Synchronize(std::initializer_list<MgpuStream> streams);

inline void Fill(MgpuStream stream, Word* to, size_t count, Word value = 0) {
  mgpuMemset32(to, value, count, stream);
}

inline void Copy(MgpuStream stream, Word* to, Word* from, size_t count) {
  mgpuMemcpy(to, from, count * sizeof(Word), stream);
}

// Launches a kernel of gpu.cc. Its arguments take 64 bits each.
void Launch(const char* kernel, MgpuStream stream, int threads,
            std::initializer_list<const void*> arguments, int blocks = 1);

// to[i * stride] = from[i * stride] + 1, for each i below `count`.
void Step(MgpuStream stream, Word* to, const Word* from, int count,
          size_t stride = 1);

// Spins until the volatile `*flag` is not 0.
inline void Gate(MgpuStream stream, const Word* flag) {
  Launch("gate", stream, 1, {flag});
}

// Stores 7 to `*data`, and then 1 to the volatile `*flag`.
inline void Publish(MgpuStream stream, Word* data, Word* flag, bool fence) {
  Launch(fence ? "publish" : "publish_without_fence", stream, 1, {data, flag});
}

}  // namespace mgpu::sim::test

#endif  // MGPU_TESTS_SUPPORT_GPU_H_
