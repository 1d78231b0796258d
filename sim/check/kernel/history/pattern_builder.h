// Turns an observer's view of an access into a `Pattern`.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_PATTERN_BUILDER_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_PATTERN_BUILDER_H_

#include <array>
#include <cstdint>
#include <utility>

#include "sim/check/kernel/history/pattern.h"
#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"

namespace mgpu::sim::kernel {

// A pattern is valid until the builder's next, and no longer than its access.
class PatternBuilder {
 public:
  // Leaves the arrays uninitialized: most of their pages are never touched.
  explicit PatternBuilder(const Index3& block)
      : block_(block), threads_(block.Volume()) {}

  Pattern Build(const Access& access) {
    if (access.affine == nullptr || block_.z != 1) return BuildAny(access);
    // The usual case, which needs no sorting out.
    const Affine& affine = *access.affine;
    const bool linear = block_.y == 1 || affine.y == affine.x * block_.x;
    const auto stride = static_cast<int64_t>(affine.x);
    const auto row_stride = static_cast<int64_t>(linear ? 0 : affine.y);
    if (block_.x == 1 || stride < 0 || row_stride < 0 ||
        (row_stride != 0 && row_stride < stride)) {
      return BuildAny(access);
    }
    Tile& tile = tiles_[0];
    if (!access.all_lanes) {
      const auto [first, count] = OnlyRunOf(*access.lanes);
      if (!linear || count == 0) return BuildAny(access);
      const uint64_t begin = affine.base + first * affine.x;
      tile = {begin, count == 1 ? 0 : stride,         0, count, 1,
              first, static_cast<int16_t>(count != 1)};
      return {.tiles = {&tile, 1},
              .hull = {begin, begin + (count - 1) * affine.x + access.size},
              .size = access.size};
    }
    const auto x = static_cast<uint16_t>(block_.x);
    const auto y = static_cast<uint16_t>(block_.y);
    if (linear) {
      tile = {affine.base, stride, 0, static_cast<uint16_t>(threads_), 1, 0, 1};
    } else if (stride != 0) {
      tile = {affine.base, stride, row_stride, x,
              y,           0,      1,          static_cast<int16_t>(x)};
    } else {
      tile = {affine.base, row_stride, 0, y, x, 0, static_cast<int16_t>(x), 1};
    }
    const uint64_t last = affine.base + (x - 1) * affine.x + (y - 1) * affine.y;
    return {.tiles = {&tile, 1},
            .hull = {affine.base, last + access.size},
            .size = access.size};
  }
  // Those of the access's lanes that are in `lanes`, to be walked lowest first.
  // Of neighbours that share an offset it has the first and the last.
  Pattern BuildInOrder(const Access& access, const LaneMask& lanes);

  // For any of the access's lanes.
  uint64_t OffsetOf(const Access& access, uint32_t lane) const {
    const Affine* affine = access.affine;
    if (affine == nullptr) return access.offsets[lane];
    return threads_ == block_.x ? affine->base + lane * affine->x
                                : affine->At(block_.Position(lane));
  }

 private:
  // The first lane and their number, if they are adjacent; else a number of 0.
  std::pair<uint16_t, uint16_t> OnlyRunOf(const LaneMask& lanes) const {
    uint32_t edges[2] = {0, threads_};
    uint32_t found = 0;
    uint64_t carry = 0;
    for (uint32_t base = 0; base < threads_; base += 64) {
      const uint64_t word = lanes.word(base / 64);
      for (uint32_t bit : SetBits(word ^ (word << 1 | carry))) {
        if (found == 2) return {};
        edges[found++] = base + bit;
      }
      carry = word >> 63;
    }
    return {edges[0], found == 0 ? 0 : edges[1] - edges[0]};
  }
  Pattern BuildAny(const Access& access);
  void AddWholeBlock(const Affine& affine);
  void AddAffineLanes(const Affine& affine, const LaneMask& lanes);
  void AddPieces(const Access& access);
  // These two return the lanes' hull.
  ByteRange AddAffinePieces(const Access& access);
  ByteRange AddEachLane(const Access& access);
  bool IsFragmented(const LaneMask& lanes) const;
  // Adds a row of adjacent threads, to the last tile if it continues that.
  void AddRow(uint64_t offset, int64_t stride, uint32_t thread, uint32_t count);
  // Whether the offset is a multiple of the lane, plus a constant.
  bool IsLinear(const Affine& affine) const;

  const Index3 block_;
  const uint32_t threads_;
  uint32_t tile_count_ = 0;
  uint32_t scattered_count_ = 0;
  std::array<Piece, kMaxChunks> scattered_;
  std::array<Tile, kMaxLanes> tiles_;
  std::array<uint64_t, kMaxLanes> offsets_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HISTORY_PATTERN_BUILDER_H_
