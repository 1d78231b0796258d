// Where wgmma finds a matrix in shared memory.

#ifndef MGPU_SIM_PTX_ISA_MATRIX_DESCRIPTOR_H_
#define MGPU_SIM_PTX_ISA_MATRIX_DESCRIPTOR_H_

#include <cstdint>

#include "sim/ptx/isa/async/swizzle.h"

namespace mgpu::sim::ptx {

// A matrix is made of lines, which are its rows, or if it is transposed, have
// one k each. Lines come in groups of 8, and are cut into chunks of 16 bytes.
class MatrixDescriptor {
 public:
  explicit MatrixDescriptor(uint64_t bits)
      : start_(Field(bits, 0)),
        leading_(Field(bits, 16)),
        stride_(Field(bits, 32)),
        base_offset_(bits >> 49 & 7),
        width_(bits >> 62 == 0 ? kChunkBytes : 256 >> (bits >> 62)) {}

  // Returns the shared address of a chunk.
  uint32_t Address(uint32_t line, uint32_t chunk, bool transposed) const {
    // A group holds `width_` bytes of each line; further bytes are in the next.
    const bool swapped = transposed && width_ == kChunkBytes;
    const uint32_t byte = chunk * kChunkBytes;
    const uint32_t address = start_ + line % 8 * width_ + byte % width_ +
                             line / 8 * (swapped ? leading_ : stride_) +
                             byte / width_ * (swapped ? stride_ : leading_);
    return Swizzle(address, width_, base_offset_);
  }

 private:
  static uint32_t Field(uint64_t bits, int at) {
    return (bits >> at & 0x3fff) * kChunkBytes;
  }

  uint32_t start_;
  uint32_t leading_;
  uint32_t stride_;
  uint32_t base_offset_;
  uint32_t width_;
};

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_MATRIX_DESCRIPTOR_H_
