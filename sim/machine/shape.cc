#include "sim/machine/shape.h"

#include <cstdint>

#include "sim/kernel/lanes.h"

namespace mgpu::sim {

void BlockShape::Set(const Index3& new_size, WaveWidth waves) {
  const uint32_t padded = waves.FirstLane(waves.Count(new_size.Volume()));
  if (size == new_size && padded_lanes == padded) return;
  size = new_size;
  last = {size.x - 1, size.y - 1, size.z - 1};
  lane_index = {.x = last.x != 0,
                .y = last.y != 0 ? size.x : 0,
                .z = last.z != 0 ? size.x * size.y : 0};
  lanes = static_cast<uint32_t>(size.Volume());
  chunks = (lanes + kChunkLanes - 1) / kChunkLanes;
  padded_lanes = padded;
  all = LaneMask::First(lanes);
  segments.clear();

  uint32_t lane = 0;
  for (uint32_t z = 0; z < size.z; ++z) {
    for (uint32_t y = 0; y < size.y; ++y) {
      for (uint32_t x = 0; x < size.x; ++x, ++lane) {
        tid_x[lane] = x;
        tid_y[lane] = y;
        tid_z[lane] = z;
        const uint32_t position = lane % kChunkLanes;
        if (x == 0 || position == 0) {
          segments.push_back(
              {.x = static_cast<int32_t>(x - position),
               .y = static_cast<uint16_t>(y),
               .z = static_cast<uint16_t>(z),
               .chunk = static_cast<uint16_t>(lane / kChunkLanes),
               .mask = 0});
        }
        segments.back().mask |= 1U << position;
      }
    }
  }
  for (; lane < padded_lanes; ++lane) {
    tid_x[lane] = tid_y[lane] = tid_z[lane] = 0;
  }
}

}  // namespace mgpu::sim
