#include "runtime/cuda/launcher.h"

#include <array>
#include <cstddef>

#include "support/format.h"

namespace mgpu::cuda {
namespace {

// The CUDA runtime's `dim3`. Its header needs parts of the compiler's package.
struct RuntimeDim3 {
  explicit RuntimeDim3(const Dim3& size) : x(size.x), y(size.y), z(size.z) {}
  unsigned x, y, z;
};

}  // namespace

Status Launcher::Launch(MgpuFunction handle, const LaunchConfig& config,
                        MgpuStream stream) const {
  const auto function = reinterpret_cast<CUfunction>(handle);
  const Dim3& grid = config.grid;
  const Dim3& block = config.block;
  MGPU_RETURN_IF_ERROR(AllowSharedMemory(function, config.shared_bytes));
  if (config.cluster) return LaunchClusters(function, config, stream);
  if (config.cooperative) {
    return MGPU_CALL(cuLaunchCooperativeKernel, function, grid.x, grid.y,
                     grid.z, block.x, block.y, block.z, config.shared_bytes,
                     Native(stream), config.params);
  }
  return MGPU_CALL(cuLaunchKernel, function, grid.x, grid.y, grid.z, block.x,
                   block.y, block.z, config.shared_bytes, Native(stream),
                   config.params, config.extra);
}

Status Launcher::LaunchRegistered(const void* key, const LaunchConfig& config,
                                  MgpuStream stream) {
  const auto launch =
      reinterpret_cast<int (*)(const void*, RuntimeDim3, RuntimeDim3, void**,
                               size_t, CUstream)>(launch_kernel_.For(key));
  if (launch == nullptr) {
    return Fail(Kind::kInvalidArgument,
                "the program has no cudaLaunchKernel for the kernel at {}", key)
        .WithAdvice(
            "Link it with the CUDA runtime: with `-cudart shared`, or "
            "statically and not stripped.");
  }
  const int error =
      launch(key, RuntimeDim3(config.grid), RuntimeDim3(config.block),
             config.params, config.shared_bytes, Native(stream));
  return CheckRuntime(error, key);
}

// Never lowers the limit, on which another thread's launch may rely.
Status Launcher::AllowSharedMemory(CUfunction function, int bytes) const {
  if (bytes == 0) return {};
  constexpr auto kLimit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
  int limit = 0;
  MGPU_RETURN_IF_ERROR(MGPU_CALL(cuFuncGetAttribute, &limit, kLimit, function));
  if (bytes <= limit) return {};
  return MGPU_CALL(cuFuncSetAttribute, function, kLimit, bytes);
}

Status Launcher::LaunchClusters(CUfunction function, const LaunchConfig& config,
                                MgpuStream stream) const {
  if (api_.cuLaunchKernelEx == nullptr) {
    return Fail(Kind::kUnsupported, "clusters need a CUDA 12 driver");
  }
  std::array<CUlaunchAttribute, 3> attributes = {};
  attributes[0].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
  attributes[0].value.clusterDim.x = config.cluster->x;
  attributes[0].value.clusterDim.y = config.cluster->y;
  attributes[0].value.clusterDim.z = config.cluster->z;
  attributes[1].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE;
  attributes[1].value.clusterSchedulingPolicyPreference =
      CU_CLUSTER_SCHEDULING_POLICY_SPREAD;
  attributes[2].id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
  attributes[2].value.cooperative = 1;
  const RuntimeDim3 grid(config.grid);
  const RuntimeDim3 block(config.block);
  const CUlaunchConfig launch = {
      .gridDimX = grid.x,
      .gridDimY = grid.y,
      .gridDimZ = grid.z,
      .blockDimX = block.x,
      .blockDimY = block.y,
      .blockDimZ = block.z,
      .sharedMemBytes = static_cast<unsigned>(config.shared_bytes),
      .hStream = Native(stream),
      .attrs = attributes.data(),
      .numAttrs = config.cooperative ? 3U : 2U};
  return MGPU_CALL(cuLaunchKernelEx, &launch, function, config.params,
                   config.extra);
}

// The runtime numbers its errors as the driver does, but has more of them.
Status Launcher::CheckRuntime(int error, const void* key) {
  const Status status = api_.Check(static_cast<CUresult>(error), "");
  if (status) return {};
  const auto name =
      reinterpret_cast<const char* (*)(int)>(error_name_.For(key));
  return Fail(status.error().kind, "cudaLaunchKernel failed with {}",
              name != nullptr ? name(error) : Format("error {}", error));
}

}  // namespace mgpu::cuda
