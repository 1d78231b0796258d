// A quick proof that each byte of a buffer is one thread's alone.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_GRID_LAYOUT_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_GRID_LAYOUT_H_

#include <cstdint>
#include <optional>

#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"

namespace mgpu::sim::kernel {

struct PlacedBlock {
  const LaunchInfo& launch;
  Index3 position;
};

// Most kernels index a buffer by a thread's position in the whole grid. That
// gives each thread a cell: an element, a struct or a row. No two cells
// overlap, and the grid's cells repeat to the end of the buffer, as they do in
// a grid-stride loop.
class GridLayout {
 public:
  // The layout that one access suggests, which need not hold for any.
  static std::optional<GridLayout> Guess(const Access& access,
                                         const PlacedBlock& block);

  // True only if each lane keeps to a cell of its own, though not of all such.
  bool Holds(const Access& access, const PlacedBlock& block) const {
    const Affine* offsets = access.affine;
    if (offsets == nullptr || offsets->x != by_thread_.x ||
        offsets->y != by_thread_.y || offsets->z != by_thread_.z ||
        access.size > cell_) {
      return false;
    }
    const Index3& at = block.position;
    const uint64_t within = offsets->base - by_block_.At(at);
    const uint64_t most = cell_ - access.size;
    if (within > most && (within > kLongest || within % period_ > most)) {
      return false;
    }
    return (at.x < whole_.x && at.y < whole_.y && at.z < whole_.z) ||
           HasCells(*access.lanes, block);
  }

 private:
  // Two such lengths have a sum that does not wrap.
  static constexpr uint64_t kLongest = uint64_t{1} << 62;

  struct Extent {
    uint64_t x = 0;
    uint64_t y = 0;
    uint64_t z = 0;
  };

  bool HasCells(const LaneMask& lanes, const PlacedBlock& block) const;

  // A thread's first cell is at the sum of these two.
  Affine by_block_;
  Affine by_thread_;
  uint64_t cell_ = 0;
  uint64_t period_ = 0;
  // A grid may be wider than a matrix, and the threads beyond it have no cells.
  Extent room_;   // In threads.
  Extent whole_;  // In blocks.
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HISTORY_GRID_LAYOUT_H_
