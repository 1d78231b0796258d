#include "runtime/cuda/cuda_backend.h"

#include <cuda.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "mgpu/mgpu.h"
#include "runtime/backend.h"
#include "runtime/cuda/contexts.h"
#include "runtime/cuda/cuda_api.h"
#include "runtime/cuda/pool_support.h"
#include "runtime/driver/driver.h"
#include "runtime/driver/driver_backend.h"
#include "runtime/driver/program_symbols.h"
#include "runtime/result.h"
#include "support/format.h"
#include "support/text.h"

namespace mgpu {
namespace cuda {
namespace {

// The CUDA runtime's `dim3`. Its header needs parts of the compiler's package.
struct RuntimeDim3 {
  explicit RuntimeDim3(const Dim3& size) : x(size.x), y(size.y), z(size.z) {}
  unsigned x, y, z;
};

class CudaDriver final : public driver::Driver {
 public:
  CudaDriver(const Api& api, int devices)
      : api_(api), contexts_(api, devices), pool_support_(api, contexts_) {}

  const char* Name() const override { return "cuda"; }
  driver::Vendor vendor() const override { return driver::Vendor::kNvidia; }

  std::vector<std::string> DescribeDevices() override {
    std::vector<std::string> lines;
    for (int ordinal = 0; ordinal < contexts_.count(); ++ordinal) {
      const Result<std::string> line = Describe(ordinal);
      lines.push_back(line ? *line : line.error().message);
    }
    return lines;
  }

  Status SetDevice(int device) override {
    if (device < 0 || device >= contexts_.count()) {
      return Fail(Kind::kInvalidArgument,
                  "there is no device {}: CUDA has devices 0 to {}", device,
                  contexts_.count() - 1);
    }
    contexts_.devices().Choose(device);
    return {};
  }

  int CurrentDevice() override { return contexts_.devices().Current(); }

  uint64_t ContextId(int device) override { return contexts_.Id(device); }

  driver::PoolSupport* pool_support() override {
    return pool_support_.IsAvailable() ? &pool_support_ : nullptr;
  }

  Result<MgpuModule> LoadModule(const ModuleImage& image) override {
    std::array<char, 4096> log = {};
    std::array options = {CU_JIT_ERROR_LOG_BUFFER,
                          CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                          CU_JIT_OPTIMIZATION_LEVEL};
    std::array<void*, 3> values = {
        log.data(), reinterpret_cast<void*>(log.size() - 1),
        reinterpret_cast<void*>(intptr_t{image.jit_level.value_or(0)})};
    CUmodule module = nullptr;
    const Status loaded = contexts_.OnOwnDevice([&] {
      return MGPU_CALL(cuModuleLoadDataEx, &module, image.data,
                       image.jit_level ? 3 : 2, options.data(), values.data());
    });
    if (loaded) return reinterpret_cast<MgpuModule>(module);
    return Failure(loaded.error()).WithAdvice(Trim(log.data()));
  }

  Status UnloadModule(MgpuModule module) override {
    return MGPU_CALL(cuModuleUnload, Native(module));
  }

  Result<MgpuFunction> GetFunction(MgpuModule module,
                                   const char* name) override {
    CUfunction function = nullptr;
    MGPU_RETURN_IF_ERROR(
        MGPU_CALL(cuModuleGetFunction, &function, Native(module), name));
    return reinterpret_cast<MgpuFunction>(function);
  }

  Status Launch(MgpuFunction function, const LaunchConfig& config,
                MgpuStream stream) override {
    return contexts_.InContextOf(
        stream, [&] { return LaunchInContext(function, config, stream); });
  }

  Status LaunchRegistered(const void* key, const LaunchConfig& config,
                          MgpuStream stream) override {
    return contexts_.InContextOf(
        stream, [&] { return LaunchThroughRuntime(key, config, stream); });
  }

  Result<MgpuStream> CreateStream() override {
    CUstream stream = nullptr;
    MGPU_RETURN_IF_ERROR(contexts_.OnOwnDevice([&] {
      return MGPU_CALL(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    }));
    return reinterpret_cast<MgpuStream>(stream);
  }

  Status DestroyStream(MgpuStream stream) override {
    return MGPU_CALL(cuStreamDestroy, Native(stream));
  }

  Status SynchronizeStream(MgpuStream stream) override {
    return contexts_.OnStream(
        stream, [&] { return MGPU_CALL(cuStreamSynchronize, Native(stream)); });
  }

  Status WaitEvent(MgpuStream stream, MgpuEvent event) override {
    return contexts_.OnStream(stream, [&] {
      return MGPU_CALL(cuStreamWaitEvent, Native(stream), Native(event), 0);
    });
  }

  Result<MgpuEvent> CreateEvent() override {
    CUevent event = nullptr;
    MGPU_RETURN_IF_ERROR(contexts_.OnOwnDevice([&] {
      return MGPU_CALL(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING);
    }));
    return reinterpret_cast<MgpuEvent>(event);
  }

  Status DestroyEvent(MgpuEvent event) override {
    return MGPU_CALL(cuEventDestroy, Native(event));
  }

  Status SynchronizeEvent(MgpuEvent event) override {
    return MGPU_CALL(cuEventSynchronize, Native(event));
  }

  Status RecordEvent(MgpuEvent event, MgpuStream stream) override {
    return contexts_.OnStream(stream, [&] {
      return MGPU_CALL(cuEventRecord, Native(event), Native(stream));
    });
  }

  Result<void*> Allocate(uint64_t bytes, bool host_shared,
                         MgpuStream) override {
    CUdeviceptr address = 0;
    MGPU_RETURN_IF_ERROR(contexts_.OnOwnDevice([&] {
      return host_shared ? MGPU_CALL(cuMemAllocManaged, &address, bytes,
                                     CU_MEM_ATTACH_GLOBAL)
                         : MGPU_CALL(cuMemAlloc, &address, bytes);
    }));
    return reinterpret_cast<void*>(address);
  }

  Status Free(void* address, MgpuStream) override {
    return MGPU_CALL(cuMemFree, Address(address));
  }

  Status Copy(void* to, const void* from, size_t bytes,
              MgpuStream stream) override {
    return contexts_.OnStream(stream, [&] {
      return MGPU_CALL(cuMemcpyAsync, Address(to), Address(from), bytes,
                       Native(stream));
    });
  }

  Status Fill(void* to, uint32_t value, size_t element_bytes, size_t count,
              MgpuStream stream) override {
    return contexts_.OnStream(stream, [&] {
      return element_bytes == 2 ? MGPU_CALL(cuMemsetD16Async, Address(to),
                                            value, count, Native(stream))
                                : MGPU_CALL(cuMemsetD32Async, Address(to),
                                            value, count, Native(stream));
    });
  }

  Status Register(void* address, uint64_t bytes) override {
    return contexts_.OnOwnDevice(
        [&] { return MGPU_CALL(cuMemHostRegister, address, bytes, 0); });
  }

  Status Unregister(void* address) override {
    return contexts_.OnOwnDevice(
        [&] { return MGPU_CALL(cuMemHostUnregister, address); });
  }

  Result<void*> DeviceAddress(void* registered) override {
    CUdeviceptr address = 0;
    MGPU_RETURN_IF_ERROR(contexts_.OnOwnDevice([&] {
      return MGPU_CALL(cuMemHostGetDevicePointer, &address, registered, 0);
    }));
    return reinterpret_cast<void*>(address);
  }

  Status EncodeTensorMap(const TensorMapSpec& spec, void* map) override {
    if (api_.cuTensorMapEncodeTiled == nullptr) {
      return Fail(Kind::kUnsupported, "tensor maps need a CUDA 12 driver");
    }
    CUtensorMap encoded = {};  // Aligned, which the caller's may not be.
    static_assert(sizeof encoded == TensorMapSpec::kEncodedBytes);
    MGPU_RETURN_IF_ERROR(contexts_.OnOwnDevice([&] {
      return MGPU_CALL(cuTensorMapEncodeTiled, &encoded,
                       static_cast<CUtensorMapDataType>(spec.data_type),
                       spec.rank, spec.address, spec.dims.data(),
                       spec.byte_strides.data(), spec.box.data(),
                       spec.element_strides.data(),
                       static_cast<CUtensorMapInterleave>(spec.interleave),
                       static_cast<CUtensorMapSwizzle>(spec.swizzle),
                       static_cast<CUtensorMapL2promotion>(spec.l2_promotion),
                       static_cast<CUtensorMapFloatOOBfill>(spec.oob_fill));
    }));
    std::memcpy(map, &encoded, sizeof encoded);
    return {};
  }

 private:
  // The stream's context is current, here and in the three functions below.
  Status LaunchInContext(MgpuFunction handle, const LaunchConfig& config,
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

  // Uses the CUDA runtime of the file that holds `key`.
  Status LaunchThroughRuntime(const void* key, const LaunchConfig& config,
                              MgpuStream stream) {
    const auto launch =
        reinterpret_cast<int (*)(const void*, RuntimeDim3, RuntimeDim3, void**,
                                 size_t, CUstream)>(launch_kernel_.For(key));
    if (launch == nullptr) {
      return Fail(Kind::kInvalidArgument,
                  "the program has no cudaLaunchKernel for the kernel at {}",
                  key)
          .WithAdvice(
              "Link it with the CUDA runtime: with `-cudart shared`, or "
              "statically and not stripped.");
    }
    const int error =
        launch(key, RuntimeDim3(config.grid), RuntimeDim3(config.block),
               config.params, config.shared_bytes, Native(stream));
    // The runtime numbers its errors as the driver does, but has more of them.
    const Status status = api_.Check(static_cast<CUresult>(error), "");
    if (status) return {};
    const auto name =
        reinterpret_cast<const char* (*)(int)>(error_name_.For(key));
    return Fail(status.error().kind, "cudaLaunchKernel failed with {}",
                name != nullptr ? name(error) : Format("error {}", error));
  }

  // Never lowers the limit, on which another thread's launch may rely.
  Status AllowSharedMemory(CUfunction function, int bytes) const {
    if (bytes == 0) return {};
    constexpr auto kLimit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    int limit = 0;
    MGPU_RETURN_IF_ERROR(
        MGPU_CALL(cuFuncGetAttribute, &limit, kLimit, function));
    if (bytes <= limit) return {};
    return MGPU_CALL(cuFuncSetAttribute, function, kLimit, bytes);
  }

  Status LaunchClusters(CUfunction function, const LaunchConfig& config,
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

  Result<std::string> Describe(int ordinal) const {
    CUdevice device = 0;
    std::array<char, 256> name = {};
    int major = 0;
    int minor = 0;
    size_t bytes = 0;
    int version = 0;
    MGPU_RETURN_IF_ERROR(MGPU_CALL(cuDeviceGet, &device, ordinal));
    MGPU_RETURN_IF_ERROR(
        MGPU_CALL(cuDeviceGetName, name.data(), name.size() - 1, device));
    MGPU_RETURN_IF_ERROR(MGPU_CALL(cuDeviceGetAttribute, &major,
                                   CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                                   device));
    MGPU_RETURN_IF_ERROR(MGPU_CALL(cuDeviceGetAttribute, &minor,
                                   CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                                   device));
    MGPU_RETURN_IF_ERROR(MGPU_CALL(cuDeviceTotalMem, &bytes, device));
    MGPU_RETURN_IF_ERROR(MGPU_CALL(cuDriverGetVersion, &version));
    return Format("{}, sm_{}{}, {} MiB, CUDA {}.{}", name.data(), major, minor,
                  bytes >> 20, version / 1000, version % 1000 / 10);
  }

  const Api api_;
  Contexts contexts_;
  driver::RuntimeFunction launch_kernel_{"cudaLaunchKernel"};
  driver::RuntimeFunction error_name_{"cudaGetErrorName"};
  PoolSupport pool_support_;
};

}  // namespace
}  // namespace cuda

Result<std::unique_ptr<Backend>> CreateCudaBackend(
    const BackendContext& context) {
  MGPU_ASSIGN_OR_RETURN(const cuda::Api api, cuda::Api::Load());
  int devices = 0;
  if (const CUresult error = api.cuDeviceGetCount(&devices)) {
    return Fail(
        error == CUDA_ERROR_NO_DEVICE ? Kind::kUnsupported : Kind::kDriverError,
        "{}", api.Failed(error, "cuDeviceGetCount").value().message);
  }
  if (devices == 0) return Fail(Kind::kUnsupported, "the driver has no device");
  return driver::WithChecksAndPools(
      std::make_unique<cuda::CudaDriver>(api, devices), context);
}

}  // namespace mgpu
