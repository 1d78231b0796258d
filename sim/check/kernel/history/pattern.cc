#include "sim/check/kernel/history/pattern.h"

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

bool Pattern::AgreesWith(const Pattern& other) const {
  if (!hull.Overlaps(other.hull)) return true;
  if (size != other.size || !IsDisjoint() || !other.scattered.empty()) {
    return false;
  }
  if (std::ranges::equal(tiles, other.tiles)) return true;
  if (tiles.size() != 1 || other.tiles.size() != 1) return false;
  // Two rows that start alike, of which one is longer.
  Tile longer = tiles[0];
  longer.count = other.tiles[0].count;
  return longer.rows == 1 && longer.stride >= size && longer == other.tiles[0];
}

bool Pattern::IsSparse() const {
  constexpr uint32_t kShortRow = 8;
  return !scattered.empty() || tiles.size() > kMaxChunks / 2 ||
         std::ranges::any_of(tiles, [](const Tile& tile) {
           return tile.stride > Owners::kLongestStride ||
                  (tile.count < kShortRow && tile.rows > kShortRow);
         });
}

bool Pattern::Repeats() const {
  return std::ranges::any_of(tiles, [](const Tile& tile) {
    return (tile.count > 1 && tile.stride == 0) ||
           (tile.rows > 1 && tile.row_stride == 0);
  });
}

}  // namespace mgpu::sim::kernel
