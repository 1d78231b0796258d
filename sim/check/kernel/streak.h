// The shape of an instruction's latest access to a buffer by a whole block. The
// next mostly has that shape at another offset, and then needs no pattern.

#ifndef MGPU_SIM_CHECK_KERNEL_STREAK_H_
#define MGPU_SIM_CHECK_KERNEL_STREAK_H_

#include <cstdint>

#include "sim/check/kernel/area.h"
#include "sim/check/kernel/history/access_log.h"
#include "sim/check/kernel/history/pattern.h"
#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"

namespace mgpu::sim::kernel {

struct Streak {
  // For an affine access by all lanes. It changes nothing unless the pattern is
  // one tile, which begins with the first lane.
  void Begin(const Access& access, const Pattern& pattern,
             const AccessLog::Bookmark& logged) {
    const Affine& offsets = *access.affine;
    if (pattern.tiles.size() != 1 || pattern.every_thread ||
        pattern.hull.begin != offsets.base) {
      return;
    }
    *this = {{0, offsets.x, offsets.y, offsets.z},
             access.size,
             pattern.hull.size(),
             Area::Of(pattern.tiles[0], access.size),
             logged};
  }
  // Likewise.
  bool Takes(const Access& access) const {
    const Affine& offsets = *access.affine;
    return access.size == size && offsets.x == strides.x &&
           offsets.y == strides.y && offsets.z == strides.z;
  }

  Affine strides;
  uint32_t size = 0;    // Of one thread's access; 0 before `Begin`.
  uint64_t length = 0;  // Of the hull.
  Area area;
  AccessLog::Bookmark bookmark;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_STREAK_H_
