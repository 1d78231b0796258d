// The benchmark's baseline: the driver calls that upstream's CUDA wrapper
// makes, and no others. Whoever opens it must open libcuda globally first.

#include <cuda.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "mgpu/mgpu.h"

namespace {

thread_local int32_t default_device = 0;

void Check(CUresult result) {
  if (result == CUDA_SUCCESS) return;
  std::fprintf(stderr, "the plain wrapper got CUDA error %d\n", result);
  std::exit(1);
}

class PushedContext {
 public:
  PushedContext() {
    static const CUcontext primary = [] {
      CUcontext context = nullptr;
      Check(cuInit(0));
      Check(cuDevicePrimaryCtxRetain(&context, default_device));
      return context;
    }();
    Check(cuCtxPushCurrent(primary));
  }
  ~PushedContext() { Check(cuCtxPopCurrent(nullptr)); }
};

template <typename Native>
Native As(const void* handle) {
  return reinterpret_cast<Native>(const_cast<void*>(handle));
}

void RaiseSharedMemoryLimit(CUfunction function, int32_t bytes) {
  if (bytes == 0) return;
  CUdevice device = 0;
  int most = 0;
  Check(cuDeviceGet(&device, default_device));
  Check(cuDeviceGetAttribute(
      &most, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, device));
  Check(cuFuncSetAttribute(
      function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes));
}

}  // namespace

MgpuModule mgpuModuleLoad(const void* data, size_t) {
  const PushedContext context;
  CUmodule module = nullptr;
  Check(cuModuleLoadData(&module, data));
  return As<MgpuModule>(module);
}

MgpuModule mgpuModuleLoadJIT(const void* data, int opt_level) {
  const PushedContext context;
  std::array<char, 4096> log = {};
  std::array keys = {CU_JIT_ERROR_LOG_BUFFER,
                     CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                     CU_JIT_OPTIMIZATION_LEVEL};
  std::array<void*, 3> values = {log.data(),
                                 reinterpret_cast<void*>(log.size()),
                                 reinterpret_cast<void*>(intptr_t{opt_level})};
  CUmodule module = nullptr;
  Check(cuModuleLoadDataEx(&module, data, 3, keys.data(), values.data()));
  return As<MgpuModule>(module);
}

void mgpuModuleUnload(MgpuModule module) {
  Check(cuModuleUnload(As<CUmodule>(module)));
}

MgpuFunction mgpuModuleGetFunction(MgpuModule module, const char* name) {
  CUfunction function = nullptr;
  Check(cuModuleGetFunction(&function, As<CUmodule>(module), name));
  return As<MgpuFunction>(function);
}

void mgpuLaunchKernel(MgpuFunction function, intptr_t grid_x, intptr_t grid_y,
                      intptr_t grid_z, intptr_t block_x, intptr_t block_y,
                      intptr_t block_z, int32_t smem, MgpuStream stream,
                      void** params, void** extra, size_t) {
  const PushedContext context;
  RaiseSharedMemoryLimit(As<CUfunction>(function), smem);
  Check(cuLaunchKernel(As<CUfunction>(function), grid_x, grid_y, grid_z,
                       block_x, block_y, block_z, smem, As<CUstream>(stream),
                       params, extra));
}

void mgpuLaunchClusterKernel(MgpuFunction function, intptr_t cluster_x,
                             intptr_t cluster_y, intptr_t cluster_z,
                             intptr_t grid_x, intptr_t grid_y, intptr_t grid_z,
                             intptr_t block_x, intptr_t block_y,
                             intptr_t block_z, int32_t smem, MgpuStream stream,
                             void** params, void** extra, size_t) {
  const PushedContext context;
  RaiseSharedMemoryLimit(As<CUfunction>(function), smem);
  const auto narrow = [](intptr_t size) { return static_cast<unsigned>(size); };
  std::array<CUlaunchAttribute, 2> attributes = {
      {{.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION},
       {.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE}}};
  attributes[0].value.clusterDim = {narrow(cluster_x), narrow(cluster_y),
                                    narrow(cluster_z)};
  attributes[1].value.clusterSchedulingPolicyPreference =
      CU_CLUSTER_SCHEDULING_POLICY_SPREAD;
  const CUlaunchConfig config = {
      narrow(grid_x),    narrow(grid_y),   narrow(grid_z), narrow(block_x),
      narrow(block_y),   narrow(block_z),  narrow(smem),   As<CUstream>(stream),
      attributes.data(), attributes.size()};
  Check(cuLaunchKernelEx(&config, As<CUfunction>(function), params, extra));
}

MgpuStream mgpuStreamCreate() {
  const PushedContext context;
  CUstream stream = nullptr;
  Check(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  return As<MgpuStream>(stream);
}

void mgpuStreamDestroy(MgpuStream stream) {
  Check(cuStreamDestroy(As<CUstream>(stream)));
}

void mgpuStreamSynchronize(MgpuStream stream) {
  Check(cuStreamSynchronize(As<CUstream>(stream)));
}

void mgpuStreamWaitEvent(MgpuStream stream, MgpuEvent event) {
  Check(cuStreamWaitEvent(As<CUstream>(stream), As<CUevent>(event), 0));
}

MgpuEvent mgpuEventCreate() {
  const PushedContext context;
  CUevent event = nullptr;
  Check(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
  return As<MgpuEvent>(event);
}

void mgpuEventDestroy(MgpuEvent event) {
  Check(cuEventDestroy(As<CUevent>(event)));
}

void mgpuEventSynchronize(MgpuEvent event) {
  Check(cuEventSynchronize(As<CUevent>(event)));
}

void mgpuEventRecord(MgpuEvent event, MgpuStream stream) {
  Check(cuEventRecord(As<CUevent>(event), As<CUstream>(stream)));
}

void* mgpuMemAlloc(uint64_t bytes, MgpuStream, unsigned host_shared) {
  const PushedContext context;
  CUdeviceptr address = 0;
  if (bytes == 0) return nullptr;
  Check(host_shared != 0
            ? cuMemAllocManaged(&address, bytes, CU_MEM_ATTACH_GLOBAL)
            : cuMemAlloc(&address, bytes));
  return reinterpret_cast<void*>(address);
}

void mgpuMemFree(void* ptr, MgpuStream) {
  Check(cuMemFree(As<CUdeviceptr>(ptr)));
}

void mgpuMemcpy(void* dst, const void* src, size_t bytes, MgpuStream stream) {
  Check(cuMemcpyAsync(As<CUdeviceptr>(dst), As<CUdeviceptr>(src), bytes,
                      As<CUstream>(stream)));
}

void mgpuMemset32(void* dst, unsigned value, size_t count, MgpuStream stream) {
  Check(cuMemsetD32Async(As<CUdeviceptr>(dst), value, count,
                         As<CUstream>(stream)));
}

void mgpuMemset16(void* dst, unsigned value, size_t count, MgpuStream stream) {
  Check(cuMemsetD16Async(As<CUdeviceptr>(dst), value, count,
                         As<CUstream>(stream)));
}

void mgpuMemHostRegister(void* ptr, uint64_t bytes) {
  const PushedContext context;
  Check(cuMemHostRegister(ptr, bytes, 0));
}

void mgpuMemHostUnregister(void* ptr) {
  const PushedContext context;
  Check(cuMemHostUnregister(ptr));
}

void mgpuSetDefaultDevice(int32_t device) { default_device = device; }
