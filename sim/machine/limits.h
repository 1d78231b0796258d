// The simulated device's limits, which are an H200's where it has them.

#ifndef MGPU_SIM_MACHINE_LIMITS_H_
#define MGPU_SIM_MACHINE_LIMITS_H_

#include <cstdint>

namespace mgpu::sim::exec {

inline constexpr uint32_t kMultiprocessors = 132;
inline constexpr uint32_t kBlocksPerMultiprocessor = 32;
inline constexpr uint32_t kWarpsPerMultiprocessor = 64;
inline constexpr uint32_t kMaxClusterBlocks = 8;
inline constexpr uint32_t kNamedBarriers = 16;

inline constexpr uint64_t kMaxSharedBytes = 232448;  // For a block.
// Without a target such as sm_90a, more than this must be dynamic.
inline constexpr uint64_t kMaxPortableStaticSharedBytes = 48 << 10;
inline constexpr uint64_t kMaxLocalBytes = 512 << 10;  // For a thread.
inline constexpr uint64_t kMaxConstantBytes = 64 << 10;
inline constexpr uint64_t kMaxArgumentBytes = 32764;
inline constexpr uint32_t kMaxRecursionDepth = 4096;

}  // namespace mgpu::sim::exec

#endif  // MGPU_SIM_MACHINE_LIMITS_H_
