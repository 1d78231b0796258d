// The chips that the simulator can be.

#ifndef MGPU_SIM_DEVICE_CHIPS_H_
#define MGPU_SIM_DEVICE_CHIPS_H_

#include <cstdint>

#include "sim/kernel/chip.h"
#include "sim/kernel/lanes.h"

namespace mgpu::sim {

// The limits are an H200's.
inline constexpr Chip kSm90 = {
    .name = "sm_90",
    .waves = WaveWidth(32),
    .matrix_group_lanes = 128,
    .max_grid = {INT32_MAX, 65535, 65535},
    .max_block = {1024, 1024, 64},
    .max_block_threads = 1024,
    .max_cluster_blocks = 8,
    .max_shared_bytes = 227 << 10,
    .max_local_bytes = 512 << 10,
    .max_constant_bytes = 64 << 10,
    .max_argument_bytes = 32764,
    .multiprocessors = 132,
    .blocks_per_multiprocessor = 32,
    .waves_per_multiprocessor = 64,
    .shared_bytes_per_multiprocessor = 228 << 10,
    .reserved_shared_bytes = 1 << 10,
    .wave_term = "warp",
    .wave_barrier_term = "__syncwarp",
    .shared_barrier_term = "mbarrier",
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_DEVICE_CHIPS_H_
