// The C ABI: modules and launches.

#include "mgpu/mgpu.h"
#include "runtime/abi/entry.h"

using mgpu::Backend;
using mgpu::Dim3;
using mgpu::Fail;
using mgpu::Kind;
using mgpu::LaunchConfig;
using mgpu::Result;

namespace {

Result<MgpuModule> Load(Backend& backend, const mgpu::ModuleImage& image) {
  if (image.data == nullptr)
    return Fail(Kind::kInvalidArgument, "the module's image is null");
  return backend.LoadModule(image);
}

Result<MgpuFunction> GetFunction(Backend& backend, MgpuModule module,
                                 const char* name) {
  if (name == nullptr)
    return Fail(Kind::kInvalidArgument, "the kernel's name is null");
  if (backend.WantsPointersProbed() && !mgpu::IsReadableText(name)) {
    return Fail(Kind::kInvalidArgument,
                "the kernel's name at {} cannot be read",
                static_cast<const void*>(name));
  }
  return backend.GetFunction(module, name);
}

}  // namespace

MgpuModule mgpuModuleLoad(const void* data, size_t size) {
  const auto load = [&](Backend& backend) {
    return Load(backend, {.data = data, .size_hint = size});
  };
  return MGPU_ENTRY(data, size)(load, data);
}

MgpuModule mgpuModuleLoadJIT(const void* data, int opt_level) {
  const auto load = [&](Backend& backend) {
    return Load(backend, {.data = data, .jit_level = opt_level});
  };
  return MGPU_ENTRY(data, opt_level)(load, data);
}

void mgpuModuleUnload(MgpuModule module) {
  MGPU_ENTRY(module)(
      [&](Backend& backend) { return backend.UnloadModule(module); });
}

MgpuFunction mgpuModuleGetFunction(MgpuModule module, const char* name) {
  return MGPU_ENTRY(module, name)(
      [&](Backend& backend) { return GetFunction(backend, module, name); });
}

void mgpuLaunchKernel(MgpuFunction function, intptr_t grid_x, intptr_t grid_y,
                      intptr_t grid_z, intptr_t block_x, intptr_t block_y,
                      intptr_t block_z, int32_t smem, MgpuStream stream,
                      void** params, void** extra, size_t /*count*/) {
  const LaunchConfig config = {.grid = {grid_x, grid_y, grid_z},
                               .block = {block_x, block_y, block_z},
                               .shared_bytes = smem,
                               .params = params,
                               .extra = extra};
  MGPU_ENTRY(function, config, stream)([&](Backend& backend) {
    return backend.Launch(function, config, stream);
  });
}

void mgpuLaunchClusterKernel(MgpuFunction function, intptr_t cluster_x,
                             intptr_t cluster_y, intptr_t cluster_z,
                             intptr_t grid_x, intptr_t grid_y, intptr_t grid_z,
                             intptr_t block_x, intptr_t block_y,
                             intptr_t block_z, int32_t smem, MgpuStream stream,
                             void** params, void** extra, size_t /*count*/) {
  const LaunchConfig config = {.grid = {grid_x, grid_y, grid_z},
                               .block = {block_x, block_y, block_z},
                               .cluster = Dim3{cluster_x, cluster_y, cluster_z},
                               .shared_bytes = smem,
                               .params = params,
                               .extra = extra};
  MGPU_ENTRY(function, config, stream)([&](Backend& backend) {
    return backend.Launch(function, config, stream);
  });
}

void mgpuLaunchKernelCooperative(MgpuFunction function, intptr_t grid_x,
                                 intptr_t grid_y, intptr_t grid_z,
                                 intptr_t cluster_x, intptr_t cluster_y,
                                 intptr_t cluster_z, intptr_t block_x,
                                 intptr_t block_y, intptr_t block_z,
                                 int32_t smem, MgpuStream stream, void** params,
                                 void** extra) {
  LaunchConfig config = {.grid = {grid_x, grid_y, grid_z},
                         .block = {block_x, block_y, block_z},
                         .shared_bytes = smem,
                         .cooperative = true,
                         .params = params,
                         .extra = extra};
  if (const Dim3 cluster = {cluster_x, cluster_y, cluster_z};
      cluster != Dim3{0, 0, 0})
    config.cluster = cluster;
  MGPU_ENTRY(function, config, stream)([&](Backend& backend) {
    return backend.Launch(function, config, stream);
  });
}

void mgpuLaunchKernelRT(const void* key, intptr_t grid_x, intptr_t grid_y,
                        intptr_t grid_z, intptr_t block_x, intptr_t block_y,
                        intptr_t block_z, int32_t smem, MgpuStream stream,
                        void** params, void** /*extra*/, size_t /*count*/) {
  const LaunchConfig config = {.grid = {grid_x, grid_y, grid_z},
                               .block = {block_x, block_y, block_z},
                               .shared_bytes = smem,
                               .params = params};
  MGPU_ENTRY(key, config, stream)([&](Backend& backend) {
    return backend.LaunchRegistered(key, config, stream);
  });
}
