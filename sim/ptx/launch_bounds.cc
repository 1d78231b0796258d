#include "sim/ptx/launch_bounds.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "sim/kernel/launch_limits.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

Dim3 ToDim3(const LaunchBounds::Dimensions& size) {
  return {size[0], size[1], size[2]};
}

Status CheckKnownSize(const Function& kernel, std::string_view what,
                      const std::optional<LaunchBounds::Dimensions>& promise,
                      const Dim3& size) {
  if (!promise) return {};
  const Dim3 known = ToDim3(*promise);
  if (size.x <= known.x && size.y <= known.y && size.z <= known.z) return {};
  return Fail(Kind::kInvalidArgument,
              "kernel {} has a known_{}_size of {}, and is launched with {}",
              QuotedSymbol(kernel.name), what, DescribeSize(known),
              DescribeSize(size))
      .WithAdvice(
          "The compiler may assume that no index is past the known size, and "
          "drop the code for those that are. Correct the launch or the "
          "attribute.");
}

Status CheckBlock(const Function& kernel, const Dim3& block) {
  const LaunchBounds& bounds = kernel.bounds;
  if (bounds.required_threads && ToDim3(*bounds.required_threads) != block) {
    return Fail(Kind::kInvalidArgument,
                "kernel {} requires blocks of {} (.reqntid), not {}",
                QuotedSymbol(kernel.name),
                DescribeSize(ToDim3(*bounds.required_threads)),
                DescribeSize(block));
  }
  if (!bounds.max_threads) return {};
  uint64_t most = 1;
  for (uint32_t side : *bounds.max_threads) most *= std::min(side, kMaxLanes);
  if (ToIndex3(block).Volume() <= most) return {};
  return Fail(
      Kind::kInvalidArgument,
      "kernel {} allows {} threads in a block (.maxntid), and {} is more",
      QuotedSymbol(kernel.name), most, DescribeSize(block));
}

Status CheckCluster(const Function& kernel,
                    const std::optional<Dim3>& cluster) {
  const LaunchBounds& bounds = kernel.bounds;
  if (!cluster) {
    if (!bounds.explicit_cluster) return {};
    return Fail(
        Kind::kInvalidArgument,
        "kernel {} must be launched with a cluster size (.explicitcluster)",
        QuotedSymbol(kernel.name));
  }
  if (bounds.required_cluster && ToDim3(*bounds.required_cluster) != *cluster) {
    return Fail(
        Kind::kInvalidArgument,
        "kernel {} requires clusters of {} (.reqnctapercluster), not {}",
        QuotedSymbol(kernel.name),
        DescribeSize(ToDim3(*bounds.required_cluster)), DescribeSize(*cluster));
  }
  if (ToIndex3(*cluster).Volume() <=
      bounds.max_cluster_rank.value_or(UINT32_MAX))
    return {};
  return Fail(Kind::kInvalidArgument,
              "kernel {} allows {} blocks in a cluster (.maxclusterrank), and "
              "{} is more",
              QuotedSymbol(kernel.name), *bounds.max_cluster_rank,
              DescribeSize(*cluster));
}

}  // namespace

Result<LaunchConfig> ApplyLaunchBounds(const Chip& chip, const Function& kernel,
                                       LaunchConfig config) {
  if (kernel.bounds.blocks_are_clusters) {
    return Fail(Kind::kUnsupported, ".blocksareclusters, in kernel {}",
                QuotedSymbol(kernel.name));
  }
  if (!config.cluster && kernel.bounds.required_cluster) {
    config.cluster = ToDim3(*kernel.bounds.required_cluster);
  }
  MGPU_RETURN_IF_ERROR(CheckLaunchLimits(chip, config));
  MGPU_RETURN_IF_ERROR(
      CheckKnownSize(kernel, "grid", kernel.bounds.known_grid, config.grid));
  MGPU_RETURN_IF_ERROR(
      CheckKnownSize(kernel, "block", kernel.bounds.known_block, config.block));
  MGPU_RETURN_IF_ERROR(CheckBlock(kernel, config.block));
  MGPU_RETURN_IF_ERROR(CheckCluster(kernel, config.cluster));
  return config;
}

}  // namespace mgpu::sim::ptx
