#include "sim/kernel/launch_limits.h"

#include <algorithm>
#include <string_view>

#include "support/format.h"

namespace mgpu::sim {
namespace {

Status CheckSize(std::string_view what, const Dim3& size, const Index3& most) {
  if (std::min({size.x, size.y, size.z}) >= 1 && size.x <= most.x &&
      size.y <= most.y && size.z <= most.z) {
    return {};
  }
  return Fail(Kind::kInvalidArgument,
              "a {} of {} is not between 1 x 1 x 1 and {}", what,
              DescribeSize(size), DescribeSize({most.x, most.y, most.z}));
}

Status CheckCluster(const Dim3& cluster, const Dim3& grid, const Chip& chip) {
  const uint32_t most = chip.max_cluster_blocks;
  if (most == 1 && cluster != Dim3()) {
    return Fail(Kind::kInvalidArgument,
                "the launch has clusters of {}, and {} has no clusters",
                DescribeSize(cluster), chip.name)
        .WithAdvice(AdviceOnChip(chip));
  }
  MGPU_RETURN_IF_ERROR(CheckSize("cluster", cluster, {most, most, most}));
  if (ToIndex3(cluster).Volume() > most) {
    return Fail(Kind::kInvalidArgument,
                "a cluster of {} has more than {} blocks",
                DescribeSize(cluster), most);
  }
  if (grid.x % cluster.x != 0 || grid.y % cluster.y != 0 ||
      grid.z % cluster.z != 0) {
    return Fail(Kind::kInvalidArgument,
                "a grid of {} blocks does not divide into clusters of {}",
                DescribeSize(grid), DescribeSize(cluster));
  }
  return {};
}

}  // namespace

Status CheckLaunchLimits(const Chip& chip, const LaunchConfig& config) {
  MGPU_RETURN_IF_ERROR(CheckSize("grid", config.grid, chip.max_grid));
  MGPU_RETURN_IF_ERROR(CheckSize("block", config.block, chip.max_block));
  const uint64_t threads = ToIndex3(config.block).Volume();
  if (threads > chip.max_block_threads) {
    return Fail(Kind::kInvalidArgument,
                "a block of {} has {} threads, and the limit is {}",
                DescribeSize(config.block), threads, chip.max_block_threads);
  }
  if (static_cast<uint32_t>(config.shared_bytes) > chip.max_shared_bytes) {
    return Fail(Kind::kInvalidArgument,
                "{} bytes of dynamic shared memory is not between 0 and {}",
                config.shared_bytes, chip.max_shared_bytes)
        .WithAdvice(AdviceOnChip(chip));
  }
  if (!config.cluster) return {};
  return CheckCluster(*config.cluster, config.grid, chip);
}

std::string AdviceOnChip(const Chip& chip) {
  return Format(
      "The simulated chip is {}. It is the module's target, unless --chip or "
      "MGPU_CHIP chooses another.",
      chip.name);
}

std::string DescribeSize(const Dim3& size) {
  return Format("{} x {} x {}", size.x, size.y, size.z);
}

}  // namespace mgpu::sim
