#include "sim/check/kernel/pattern.h"

#include <algorithm>

namespace mgpu::sim::kernel {

bool Pattern::IsDisjoint() const {
  uint64_t end = 0;
  for (const Tile& tile : tiles) {
    const int64_t width = (tile.count - 1) * tile.stride + size;
    if (tile.offset < end || (tile.count > 1 && tile.stride < size) ||
        (tile.rows > 1 && tile.row_stride < width)) {
      return false;
    }
    end = tile.offset + (tile.rows - 1) * tile.row_stride + width;
  }
  return scattered.empty();
}

bool Pattern::Repeats() const {
  return std::ranges::any_of(tiles, [](const Tile& tile) {
    return (tile.count > 1 && tile.stride == 0) ||
           (tile.rows > 1 && tile.row_stride == 0);
  });
}

}  // namespace mgpu::sim::kernel
