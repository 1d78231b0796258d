// The permutation of shared memory that tensor copies and wgmma share.

#ifndef MGPU_SIM_PTX_ISA_ASYNC_SWIZZLE_H_
#define MGPU_SIM_PTX_ISA_ASYNC_SWIZZLE_H_

#include <cstdint>

namespace mgpu::sim::ptx {

inline constexpr uint32_t kChunkBytes = 16;
inline constexpr uint32_t kSwizzleLineBytes = 128;

// Permutes the chunks of each `width` bytes by the number of their 128-byte
// line, counted from `first_line`. A width of 16 leaves them alone. The pattern
// follows the shared address itself, not the offset in a tile.
constexpr uint32_t Swizzle(uint32_t address, uint32_t width,
                           uint32_t first_line = 0) {
  const uint32_t line = address / kSwizzleLineBytes - first_line;
  return address ^ (line * kChunkBytes & (width - 1));
}

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_ASYNC_SWIZZLE_H_
