#include "sim/check/kernel/history/grid_layout.h"

#include <algorithm>
#include <array>
#include <utility>

namespace mgpu::sim::kernel {
namespace {

struct Axis {
  uint64_t threads;  // In a block.
  uint64_t blocks;
  uint64_t stride;
  uint64_t room = 0;
};

}  // namespace

std::optional<GridLayout> GridLayout::Guess(const Access& access,
                                            const PlacedBlock& block) {
  if (access.affine == nullptr) return std::nullopt;
  const Affine& offsets = *access.affine;
  const LaunchInfo& launch = block.launch;
  Axis x{launch.block.x, launch.grid.x, offsets.x};
  Axis y{launch.block.y, launch.grid.y, offsets.y};
  Axis z{launch.block.z, launch.grid.z, offsets.z};
  // A block shows no stride where its size is 1. Those axes come last, and are
  // taken to leave no gaps.
  std::array axes = {&x, &y, &z};
  std::ranges::sort(axes, {}, [&](const Axis* axis) {
    return std::pair(axis->threads == 1 ? UINT64_MAX : axis->stride,
                     (axis != &x) + (axis == &z));
  });
  uint64_t span = access.size;
  Axis* inner = nullptr;
  for (Axis* axis : axes) {
    if (axis->threads == 1) axis->stride = span;
    if (axis->stride < access.size) return std::nullopt;
    if (inner != nullptr) inner->room = axis->stride / inner->stride;
    axis->room = axis->threads * axis->blocks;
    if (__builtin_mul_overflow(axis->stride, axis->room, &span) || span == 0 ||
        span > kLongest) {
      return std::nullopt;
    }
    inner = axis;
  }
  GridLayout layout;
  layout.by_block_ = {0, x.stride * x.threads, y.stride * y.threads,
                      z.stride * z.threads};
  layout.by_thread_ = {0, offsets.x, offsets.y, offsets.z};
  layout.cell_ = axes.front()->stride;
  layout.period_ = span;
  layout.room_ = {x.room, y.room, z.room};
  layout.whole_ = {x.room / x.threads, y.room / y.threads, z.room / z.threads};
  const uint64_t first =
      (offsets.base - layout.by_block_.At(block.position)) % span;
  const uint64_t within = first % layout.cell_;
  layout.by_block_.base =
      within + access.size <= layout.cell_ ? first - within : first;
  return layout;
}

bool GridLayout::HasCells(const LaneMask& lanes,
                          const PlacedBlock& block) const {
  const Index3& size = block.launch.block;
  const Index3& at = block.position;
  uint32_t lane = 0;
  for (uint64_t z = 0; z < size.z; ++z) {
    for (uint64_t y = 0; y < size.y; ++y) {
      const bool has_row = uint64_t{at.y} * size.y + y < room_.y &&
                           uint64_t{at.z} * size.z + z < room_.z;
      for (uint64_t x = 0; x < size.x; ++x, ++lane) {
        if (!(has_row && uint64_t{at.x} * size.x + x < room_.x) &&
            lanes.Has(lane)) {
          return false;
        }
      }
    }
  }
  return true;
}

}  // namespace mgpu::sim::kernel
