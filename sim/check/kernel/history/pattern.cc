#include "sim/check/kernel/history/pattern.h"

#include <algorithm>
#include <array>
#include <bit>

namespace mgpu::sim::kernel {
namespace {

// Whether the tiles have one stride, and each keeps to the other's gaps.
bool Interleave(const Tile& a, const Tile& b, uint32_t size) {
  const auto stride = static_cast<uint64_t>(a.stride);
  if (stride < 2 * size || a.stride != b.stride || a.row_stride % stride != 0 ||
      b.row_stride % stride != 0) {
    return false;
  }
  const uint64_t apart =
      (std::max(a.offset, b.offset) - std::min(a.offset, b.offset)) % stride;
  return apart >= size && apart <= stride - size;
}

}  // namespace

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
  if (Interleave(tiles[0], other.tiles[0], size)) return true;
  // Two rows that start alike, of which one is longer.
  Tile longer = tiles[0];
  longer.count = other.tiles[0].count;
  return longer.rows == 1 && longer.stride >= size && longer == other.tiles[0];
}

bool Pattern::IsWithin(const Pattern& other, uint64_t distance) const {
  if (size != other.size || !hull.Overlaps({other.hull.begin + distance,
                                            other.hull.end + distance})) {
    return false;
  }
  if (IsMoved(other, distance)) return true;
  // Most that differ do so in their first lane.
  if (scattered.empty() && other.scattered.empty()) {
    if (hull.begin < other.hull.begin + distance ||
        hull.end > other.hull.end + distance) {
      return false;
    }
  } else if (!scattered.empty() && !other.scattered.empty()) {
    const Piece& mine = scattered[0];
    const Piece& theirs = other.scattered[0];
    const uint32_t both = mine.mask & theirs.mask;
    const uint32_t lane = mine.first_lane + std::countr_zero(both);
    if (mine.step == Piece::Step::kScattered && mine.step == theirs.step &&
        mine.first_lane == theirs.first_lane && both != 0 &&
        OffsetAt(lane) != other.OffsetAt(lane) + distance) {
      return false;
    }
  }
  // A copy engine comes after the last lane.
  std::array<uint64_t, kMaxLanes + 1> by_thread;
  std::array<bool, kMaxLanes + 1> has = {};
  Pattern all = other;
  all.every_thread = true;
  all.ForEachThread([&](uint64_t offset, uint32_t thread) {
    by_thread[thread] = offset + distance;
    has[thread] = true;
  });
  bool within = true;
  all = *this;
  all.every_thread = true;
  all.ForEachThread([&](uint64_t offset, uint32_t thread) {
    within = within && has[thread] && by_thread[thread] == offset;
  });
  return within;
}

bool Pattern::EqualsScattered(const Pattern& other) const {
  const auto equal = [&](const Piece& a, const Piece& b) {
    if (a.first_lane != b.first_lane || a.mask != b.mask || a.step != b.step) {
      return false;
    }
    if (a.step != Piece::Step::kScattered) return a.offset == b.offset;
    uint64_t differences = 0;
    for (uint32_t bit : SetBits(a.mask)) {
      differences |=
          OffsetAt(a.first_lane + bit) ^ other.OffsetAt(a.first_lane + bit);
    }
    return differences == 0;
  };
  return size == other.size && every_thread == other.every_thread &&
         std::ranges::equal(tiles, other.tiles) &&
         std::ranges::equal(scattered, other.scattered, equal);
}

bool Pattern::Repeats() const {
  return std::ranges::any_of(tiles,
                             [](const Tile& tile) {
                               return (tile.count > 1 && tile.stride == 0) ||
                                      (tile.rows > 1 && tile.row_stride == 0);
                             }) ||
         std::ranges::any_of(scattered, [](const Piece& piece) {
           return piece.step == Piece::Step::kSame;
         });
}

}  // namespace mgpu::sim::kernel
