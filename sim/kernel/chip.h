// A model of GPU, as far as a kernel or its launch can tell. The table of them
// is sim/device/chips.h.

#ifndef MGPU_SIM_KERNEL_CHIP_H_
#define MGPU_SIM_KERNEL_CHIP_H_

#include <cstdint>
#include <string_view>

#include "sim/kernel/lanes.h"

namespace mgpu::sim {

struct Chip {
  std::string_view name;
  uint32_t version;  // 86 for sm_86.
  WaveWidth waves;
  // How many threads wait as one for an asynchronous matrix product.
  uint32_t matrix_group_lanes;

  // Limits of a launch.
  Index3 max_grid;
  Index3 max_block;
  uint32_t max_block_threads;   // At most kMaxLanes.
  uint32_t max_cluster_blocks;  // 1 if it has no clusters.
  uint32_t max_block_registers;
  uint64_t max_shared_bytes;    // For a block.
  uint64_t max_local_bytes;     // For a thread.
  uint64_t max_constant_bytes;  // For a module.
  uint64_t max_argument_bytes;

  // What decides how many blocks are resident at once.
  uint32_t multiprocessors;
  uint32_t blocks_per_multiprocessor;
  uint32_t waves_per_multiprocessor;
  uint64_t shared_bytes_per_multiprocessor;
  uint64_t reserved_shared_bytes;  // For each block, on top of its own.

  // The vendor's words, for advice.
  std::string_view wave_term;
  std::string_view wave_barrier_term;
  std::string_view shared_barrier_term;  // See SyncObject::Kind.
  // The instructions that advice on asynchronous work names.
  std::string_view copy_wait_term;
  std::string_view bulk_wait_term;
  std::string_view matrix_wait_term;
  std::string_view matrix_fence_term;
  std::string_view proxy_fence_term;
  std::string_view tensor_map_fence_term;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_KERNEL_CHIP_H_
