// Turns an observer's view of an access into a `Pattern`.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_PATTERN_BUILDER_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_PATTERN_BUILDER_H_

#include <array>
#include <cstdint>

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

  Pattern Build(const Access& access);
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
  void AddWholeBlock(const Affine& affine);
  void AddAffineLanes(const Affine& affine, const LaneMask& lanes);
  void AddPieces(const Access& access);
  void AddEachLane(const Access& access);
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
