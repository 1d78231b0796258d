// The chips that the simulator can be.

#ifndef MGPU_SIM_DEVICE_CHIPS_H_
#define MGPU_SIM_DEVICE_CHIPS_H_

#include <array>
#include <cstdint>
#include <string_view>

#include "sim/kernel/chip.h"
#include "sim/kernel/lanes.h"

namespace mgpu::sim {

// What differs between NVIDIA's compute capabilities.
struct NvidiaRow {
  std::string_view name;
  uint32_t version;
  uint64_t shared_kib_per_block;
  uint64_t shared_kib_per_multiprocessor;
  uint32_t blocks_per_multiprocessor;
  uint32_t warps_per_multiprocessor;
  uint32_t registers_per_block = 64 << 10;
};

constexpr Chip NvidiaChip(const NvidiaRow& row) {
  return {
      .name = row.name,
      .version = row.version,
      .waves = WaveWidth(32),
      .matrix_group_lanes = 128,
      .max_grid = {INT32_MAX, 65535, 65535},
      .max_block = {1024, 1024, 64},
      .max_block_threads = 1024,
      .max_cluster_blocks = row.version >= 90 ? 8U : 1U,
      .max_block_registers = row.registers_per_block,
      .max_shared_bytes = row.shared_kib_per_block << 10,
      .max_local_bytes = 512 << 10,
      .max_constant_bytes = 64 << 10,
      .max_argument_bytes = row.version >= 70 ? 32764U : 4096U,
      // GPUs of one capability differ in this, so each gets an H200's.
      .multiprocessors = 132,
      .blocks_per_multiprocessor = row.blocks_per_multiprocessor,
      .waves_per_multiprocessor = row.warps_per_multiprocessor,
      .shared_bytes_per_multiprocessor = row.shared_kib_per_multiprocessor
                                         << 10,
      .reserved_shared_bytes = row.version >= 80 ? 1024U : 0U,
      .wave_term = "warp",
      .wave_barrier_term = "__syncwarp",
      .shared_barrier_term = "mbarrier",
      .copy_wait_term = "cp.async.wait_group",
      .bulk_wait_term = "cp.async.bulk.wait_group",
      .matrix_wait_term = "wgmma.wait_group",
      .matrix_fence_term = "wgmma.fence",
      .proxy_fence_term = "fence.proxy.async",
      .tensor_map_fence_term = "fence.proxy.tensormap::generic.acquire",
  };
}

// An H200.
inline constexpr Chip kSm90 = NvidiaChip({"sm_90", 90, 227, 228, 32, 64});

// The oldest first.
inline constexpr std::array kNvidiaChips = {
    NvidiaChip({"sm_50", 50, 48, 64, 32, 64}),
    NvidiaChip({"sm_52", 52, 48, 96, 32, 64}),
    NvidiaChip({"sm_53", 53, 48, 64, 32, 64, 32 << 10}),
    NvidiaChip({"sm_60", 60, 48, 64, 32, 64}),
    NvidiaChip({"sm_61", 61, 48, 96, 32, 64}),
    NvidiaChip({"sm_62", 62, 48, 64, 32, 64, 32 << 10}),
    NvidiaChip({"sm_70", 70, 96, 96, 32, 64}),
    NvidiaChip({"sm_72", 72, 96, 96, 32, 64}),
    NvidiaChip({"sm_75", 75, 64, 64, 16, 32}),
    NvidiaChip({"sm_80", 80, 163, 164, 32, 64}),
    NvidiaChip({"sm_86", 86, 99, 100, 16, 48}),
    NvidiaChip({"sm_87", 87, 163, 164, 16, 48}),
    NvidiaChip({"sm_89", 89, 99, 100, 24, 48}),
    kSm90,
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_DEVICE_CHIPS_H_
