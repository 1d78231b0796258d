#include "sim/ptx/launch_checks.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/kernel/launch_arguments.h"
#include "sim/machine/limits.h"
#include "sim/ptx/interpreter.h"
#include "support/format.h"

namespace mgpu::sim::exec {
namespace {

constexpr Dim3 kMaxGrid = {INT32_MAX, 65535, 65535};
constexpr Dim3 kMaxBlock = {1024, 1024, 64};
constexpr Dim3 kMaxCluster = {kMaxClusterBlocks, kMaxClusterBlocks,
                              kMaxClusterBlocks};

// Of a multiprocessor, and what it takes of that for each block.
constexpr uint64_t kSharedBytesPerMultiprocessor = 228 << 10;
constexpr uint64_t kReservedSharedBytes = 1 << 10;

std::string Describe(const Dim3& size) {
  return Format("{} x {} x {}", size.x, size.y, size.z);
}

int64_t Volume(const Dim3& size) { return size.x * size.y * size.z; }

Dim3 ToDim3(const ptx::LaunchBounds::Dimensions& size) {
  return {size[0], size[1], size[2]};
}

Index3 ToIndex3(const Dim3& size) {
  return {static_cast<uint32_t>(size.x), static_cast<uint32_t>(size.y),
          static_cast<uint32_t>(size.z)};
}

Status CheckSize(std::string_view what, const Dim3& size, const Dim3& most) {
  if (std::min({size.x, size.y, size.z}) >= 1 && size.x <= most.x &&
      size.y <= most.y && size.z <= most.z) {
    return {};
  }
  return Fail(Kind::kInvalidArgument,
              "a {} of {} is not between 1 x 1 x 1 and {}", what,
              Describe(size), Describe(most));
}

Status CheckCluster(const Dim3& cluster, const Dim3& grid) {
  MGPU_RETURN_IF_ERROR(CheckSize("cluster", cluster, kMaxCluster));
  if (Volume(cluster) > kMaxClusterBlocks) {
    return Fail(Kind::kInvalidArgument,
                "a cluster of {} has more than {} blocks", Describe(cluster),
                kMaxClusterBlocks);
  }
  if (grid.x % cluster.x != 0 || grid.y % cluster.y != 0 ||
      grid.z % cluster.z != 0) {
    return Fail(Kind::kInvalidArgument,
                "a grid of {} blocks does not divide into clusters of {}",
                Describe(grid), Describe(cluster));
  }
  return {};
}

Status CheckBlock(const ptx::Function& kernel, const Dim3& block) {
  const ptx::LaunchBounds& bounds = kernel.bounds;
  if (bounds.required_threads && ToDim3(*bounds.required_threads) != block) {
    return Fail(Kind::kInvalidArgument,
                "kernel {} requires blocks of {} (.reqntid), not {}",
                Quote(kernel.name), Describe(ToDim3(*bounds.required_threads)),
                Describe(block));
  }
  if (!bounds.max_threads) return {};
  uint64_t most = 1;
  for (uint32_t side : *bounds.max_threads) most *= std::min(side, kMaxLanes);
  if (static_cast<uint64_t>(Volume(block)) <= most) return {};
  return Fail(
      Kind::kInvalidArgument,
      "kernel {} allows {} threads in a block (.maxntid), and {} is more",
      Quote(kernel.name), most, Describe(block));
}

// Returns nothing for a launch without clusters.
Result<std::optional<Dim3>> ChooseCluster(const ptx::Function& kernel,
                                          const LaunchConfig& config) {
  const ptx::LaunchBounds& bounds = kernel.bounds;
  std::optional<Dim3> cluster = config.cluster;
  if (bounds.blocks_are_clusters) {
    return Fail(Kind::kUnsupported, ".blocksareclusters, in kernel {}",
                Quote(kernel.name));
  }
  if (bounds.required_cluster) {
    const Dim3 required = ToDim3(*bounds.required_cluster);
    if (cluster.value_or(required) != required) {
      return Fail(
          Kind::kInvalidArgument,
          "kernel {} requires clusters of {} (.reqnctapercluster), not {}",
          Quote(kernel.name), Describe(required), Describe(*cluster));
    }
    MGPU_RETURN_IF_ERROR(CheckCluster(required, config.grid));
    cluster = required;
  }
  if (!cluster && bounds.explicit_cluster) {
    return Fail(
        Kind::kInvalidArgument,
        "kernel {} must be launched with a cluster size (.explicitcluster)",
        Quote(kernel.name));
  }
  if (cluster &&
      Volume(*cluster) > bounds.max_cluster_rank.value_or(kMaxClusterBlocks)) {
    return Fail(Kind::kInvalidArgument,
                "kernel {} allows {} blocks in a cluster (.maxclusterrank), "
                "and {} is more",
                Quote(kernel.name), *bounds.max_cluster_rank,
                Describe(*cluster));
  }
  return cluster;
}

}  // namespace

Status CheckLaunchLimits(const LaunchConfig& config) {
  MGPU_RETURN_IF_ERROR(CheckSize("grid", config.grid, kMaxGrid));
  MGPU_RETURN_IF_ERROR(CheckSize("block", config.block, kMaxBlock));
  if (Volume(config.block) > kMaxLanes) {
    return Fail(Kind::kInvalidArgument,
                "a block of {} has {} threads, and the limit is {}",
                Describe(config.block), Volume(config.block), kMaxLanes);
  }
  if (static_cast<uint32_t>(config.shared_bytes) > kMaxSharedBytes) {
    return Fail(Kind::kInvalidArgument,
                "{} bytes of dynamic shared memory is not between 0 and {}",
                config.shared_bytes, kMaxSharedBytes);
  }
  return config.cluster ? CheckCluster(*config.cluster, config.grid) : Status();
}

Result<LaunchContext> ShapeLaunch(const ptx::Function& kernel, const Code& code,
                                  const LaunchConfig& config) {
  MGPU_RETURN_IF_ERROR(CheckLaunchLimits(config));
  MGPU_RETURN_IF_ERROR(CheckBlock(kernel, config.block));
  MGPU_ASSIGN_OR_RETURN(const std::optional<Dim3> cluster,
                        ChooseCluster(kernel, config));
  const auto dynamic_bytes = static_cast<uint32_t>(config.shared_bytes);
  if (code.static_shared_bytes + dynamic_bytes > kMaxSharedBytes) {
    return Fail(
        Kind::kInvalidArgument,
        "kernel {} has {} bytes of static and {} of dynamic shared memory, and "
        "the limit is {} in all",
        Quote(kernel.name), code.static_shared_bytes, dynamic_bytes,
        kMaxSharedBytes);
  }
  LaunchContext launch{
      .code = &code,
      .info = {code.info, ToIndex3(config.grid), ToIndex3(config.block),
               ToIndex3(cluster.value_or(Dim3())),
               code.info->dynamic_shared_address + dynamic_bytes},
      .dynamic_shared_bytes = dynamic_bytes,
      .explicit_cluster = cluster.has_value()};
  if (config.cooperative) {
    const uint64_t most =
        ResidentClusters(launch) * launch.info.cluster.Volume();
    if (launch.info.grid.Volume() > most) {
      return Fail(
          Kind::kInvalidArgument,
          "a cooperative grid of {} has more than the {} blocks of kernel {} "
          "that the device holds at once",
          Describe(config.grid), most, Quote(kernel.name));
    }
  }
  return launch;
}

Result<std::vector<std::byte>> CopyArguments(const ptx::Module& module,
                                             const ptx::Function& kernel,
                                             const LaunchConfig& config) {
  if (kernel.formal_bytes > kMaxArgumentBytes) {
    return Fail(Kind::kInvalidArgument,
                "kernel {} has {} bytes of parameters, and the limit is {}",
                Quote(kernel.name), kernel.formal_bytes, kMaxArgumentBytes);
  }
  std::vector<std::byte> arguments(kernel.formal_bytes);
  std::vector<ArgumentPlace> places;
  places.reserve(kernel.parameters.size());
  for (const uint32_t index : kernel.parameters) {
    const ptx::Variable& parameter = module.variables[index];
    places.push_back({parameter.offset, parameter.size});
  }
  MGPU_RETURN_IF_ERROR(CopyArguments(kernel.name, config, places, arguments));
  return arguments;
}

uint64_t ResidentClusters(const LaunchContext& launch) {
  const uint64_t warps =
      (launch.info.block.Volume() + kWarpLanes - 1) / kWarpLanes;
  const uint64_t shared_bytes = launch.code->static_shared_bytes +
                                launch.dynamic_shared_bytes +
                                kReservedSharedBytes;
  return std::min({uint64_t{kBlocksPerMultiprocessor},
                   kWarpsPerMultiprocessor / warps,
                   kSharedBytesPerMultiprocessor / shared_bytes}) *
         kMultiprocessors / launch.info.cluster.Volume();
}

}  // namespace mgpu::sim::exec
