// A rectangle of a buffer's bytes.

#ifndef MGPU_SIM_CHECK_KERNEL_AREA_H_
#define MGPU_SIM_CHECK_KERNEL_AREA_H_

#include <algorithm>
#include <cstdint>

#include "sim/check/kernel/history/pattern.h"

namespace mgpu::sim::kernel {

// `rows` ranges of `width` bytes, each `pitch` after the one before.
struct Area {
  // It has no rows if the tile has gaps along both its axes.
  static Area Of(const Tile& tile, uint32_t size) {
    const auto stride = static_cast<uint64_t>(tile.stride);
    const auto row_stride = static_cast<uint64_t>(tile.row_stride);
    if (stride <= size) {
      return {tile.offset, (tile.count - 1) * stride + size, row_stride,
              row_stride == 0 ? 1U : tile.rows};
    }
    return {tile.offset, size, stride, row_stride == 0 ? tile.count : 0U};
  }

  // Grows to take in `next` if that leaves it an area.
  bool Absorb(const Area& next) {
    if (rows == 0 || next.pitch != pitch) return false;
    if (next.rows == rows && next.offset - offset <= width) {
      width = std::max(width, next.offset - offset + next.width);
      return true;
    }
    if (next.width == width && next.offset == offset + rows * pitch) {
      rows += next.rows;
      return true;
    }
    return false;
  }

  uint64_t offset = 0;
  uint64_t width = 0;
  uint64_t pitch = 0;
  uint64_t rows = 0;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_AREA_H_
