// How a block's threads map to lanes.

#ifndef MGPU_SIM_MACHINE_SHAPE_H_
#define MGPU_SIM_MACHINE_SHAPE_H_

#include <array>
#include <cstdint>
#include <vector>

#include "sim/kernel/lanes.h"

namespace mgpu::sim {

struct BlockShape {
  // Lanes of one chunk that lie in one row of the block. An affine value is an
  // arithmetic progression along them.
  struct Segment {
    int32_t x;  // The thread index in x that the chunk's lane 0 would have in
                // this row.
    uint16_t y;
    uint16_t z;
    uint16_t chunk;
    uint16_t mask;
  };

  // `size` has from 1 to kMaxLanes threads. Cheap if nothing changes.
  void Set(const Index3& size, WaveWidth waves);

  Index3 Thread(uint32_t lane) const {
    return {tid_x[lane], tid_y[lane], tid_z[lane]};
  }

  // Whether `value` is `value.base + lane * LinearStep(value)`.
  bool IsLinear(const Affine& value) const {
    const uint64_t step = LinearStep(value);
    return value.y == step * lane_index.y && value.z == step * lane_index.z;
  }
  uint64_t LinearStep(const Affine& value) const {
    return last.x != 0 ? value.x : last.y != 0 ? value.y : value.z;
  }

  Index3 size;
  Index3 last;        // The largest thread index.
  Affine lane_index;  // An axis of size 1 has no coefficient.
  uint32_t lanes = 0;
  uint32_t chunks = 0;
  uint32_t padded_lanes = 0;  // Rounded up to whole waves.
  LaneMask all;
  std::vector<Segment> segments;  // In order of lanes.
  // Zero from `lanes` to `padded_lanes`.
  alignas(64) std::array<uint32_t, kMaxLanes> tid_x;
  alignas(64) std::array<uint32_t, kMaxLanes> tid_y;
  alignas(64) std::array<uint32_t, kMaxLanes> tid_z;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_SHAPE_H_
