#include "runtime/cuda/cuda_backend.h"

#include <cuda.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mgpu/mgpu.h"
#include "runtime/backend.h"
#include "runtime/cuda/cuda_api.h"
#include "runtime/driver/driver.h"
#include "runtime/driver/driver_backend.h"
#include "runtime/driver/program_symbols.h"
#include "runtime/format.h"
#include "runtime/result.h"
#include "runtime/text.h"

#define MGPU_CALL(function, ...) \
  api_.Check(api_.function(__VA_ARGS__), #function)

namespace mgpu {
namespace cuda {
namespace {

[[gnu::tls_model("initial-exec")]] thread_local int thread_device = 0;

CUmodule Native(MgpuModule handle) {
  return reinterpret_cast<CUmodule>(handle);
}
CUstream Native(MgpuStream handle) {
  return reinterpret_cast<CUstream>(handle);
}
CUevent Native(MgpuEvent handle) { return reinterpret_cast<CUevent>(handle); }
CUdeviceptr Address(const void* pointer) {
  return reinterpret_cast<CUdeviceptr>(pointer);
}

// These name a stream of whichever context is current.
bool IsDefault(MgpuStream stream) {
  return stream == nullptr || Native(stream) == CU_STREAM_LEGACY ||
         Native(stream) == CU_STREAM_PER_THREAD;
}

// The CUDA runtime's `dim3`. Its header needs parts of the compiler's package.
struct RuntimeDim3 {
  explicit RuntimeDim3(const Dim3& size) : x(size.x), y(size.y), z(size.z) {}
  unsigned x, y, z;
};

class CudaDriver final : public driver::Driver {
 public:
  CudaDriver(const Api& api, int devices) : api_(api), devices_(devices) {}

  const char* Name() const override { return "cuda"; }

  std::vector<std::string> DescribeDevices() override {
    std::vector<std::string> lines;
    for (int ordinal = 0; ordinal < DeviceCount(); ++ordinal) {
      const Result<std::string> line = Describe(ordinal);
      lines.push_back(line ? *line : line.error().message);
    }
    return lines;
  }

  Status SetDevice(int device) override {
    if (device < 0 || device >= DeviceCount()) {
      return Fail(Kind::kInvalidArgument,
                  "there is no device {}: CUDA has devices 0 to {}", device,
                  DeviceCount() - 1);
    }
    thread_device = device;
    return {};
  }

  int CurrentDevice() override { return thread_device; }

  Status SynchronizeDevice(int device) override {
    return OnDevice(device, [&] { return MGPU_CALL(cuCtxSynchronize); });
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
    const Status loaded = OnDevice(thread_device, [&] {
      return MGPU_CALL(cuModuleLoadDataEx, &module, image.data,
                       image.jit_level ? 3 : 2, options.data(), values.data());
    });
    if (loaded) return reinterpret_cast<MgpuModule>(module);
    return Fail(loaded.error().kind, "{}{}{}", loaded.error().message,
                log[0] == '\0' ? "" : "\n", Trim(log.data()));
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

  std::optional<std::span<std::byte>> FindGlobal(MgpuModule module,
                                                 const char* name) override {
    CUdeviceptr address = 0;
    size_t bytes = 0;
    const Status found = OnDevice(thread_device, [&] {
      return MGPU_CALL(cuModuleGetGlobal, &address, &bytes, Native(module),
                       name);
    });
    if (!found) return std::nullopt;
    return std::span(reinterpret_cast<std::byte*>(address), bytes);
  }

  Status Launch(MgpuFunction handle, const LaunchConfig& config,
                MgpuStream stream) override {
    const auto function = reinterpret_cast<CUfunction>(handle);
    const Dim3& grid = config.grid;
    const Dim3& block = config.block;
    return InContextOf(stream, [&]() -> Status {
      MGPU_RETURN_IF_ERROR(AllowSharedMemory(function, config.shared_bytes));
      if (config.cluster) return LaunchClusters(function, config, stream);
      if (config.cooperative) {
        return MGPU_CALL(cuLaunchCooperativeKernel, function, grid.x, grid.y,
                         grid.z, block.x, block.y, block.z, config.shared_bytes,
                         Native(stream), config.params);
      }
      return MGPU_CALL(cuLaunchKernel, function, grid.x, grid.y, grid.z,
                       block.x, block.y, block.z, config.shared_bytes,
                       Native(stream), config.params, config.extra);
    });
  }

  Status LaunchRegistered(const void* key, const LaunchConfig& config,
                          MgpuStream stream) override {
    const auto launch =
        reinterpret_cast<int (*)(const void*, RuntimeDim3, RuntimeDim3, void**,
                                 size_t, CUstream)>(launch_kernel_.For(key));
    if (launch == nullptr) {
      return Fail(Kind::kInvalidArgument,
                  "the program has no cudaLaunchKernel for the kernel at {}\n"
                  "Link it with the CUDA runtime: with `-cudart shared`, or "
                  "statically and not stripped.",
                  key);
    }
    return InContextOf(stream, [&]() -> Status {
      const int error =
          launch(key, RuntimeDim3(config.grid), RuntimeDim3(config.block),
                 config.params, config.shared_bytes, Native(stream));
      return CheckRuntime(error, key);
    });
  }

  Result<MgpuStream> CreateStream() override {
    return CreateStreamOn(thread_device);
  }

  Status DestroyStream(MgpuStream stream) override {
    return MGPU_CALL(cuStreamDestroy, Native(stream));
  }

  Status SynchronizeStream(MgpuStream stream) override {
    return OnStream(
        stream, [&] { return MGPU_CALL(cuStreamSynchronize, Native(stream)); });
  }

  bool IsIdle(MgpuStream stream) override {
    return api_.cuStreamQuery(Native(stream)) == CUDA_SUCCESS;
  }

  Status WaitEvent(MgpuStream stream, MgpuEvent event) override {
    return OnStream(stream, [&] {
      return MGPU_CALL(cuStreamWaitEvent, Native(stream), Native(event), 0);
    });
  }

  Result<MgpuEvent> CreateEvent() override {
    CUevent event = nullptr;
    MGPU_RETURN_IF_ERROR(OnDevice(thread_device, [&] {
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

  // Recording an empty stream is quicker than asking whether the event is
  // complete, and always works.
  bool Reset(MgpuEvent event, int device) override {
    std::atomic<CUstream>& empty = devices_[device].empty_stream;
    if (empty.load() == nullptr) [[unlikely]] {
      const Result<MgpuStream> stream = CreateStreamOn(device);
      if (!stream) return false;
      empty.store(Native(*stream));
    }
    return api_.cuEventRecord(Native(event), empty.load()) == CUDA_SUCCESS;
  }

  Status RecordEvent(MgpuEvent event, MgpuStream stream) override {
    return OnStream(stream, [&] {
      return MGPU_CALL(cuEventRecord, Native(event), Native(stream));
    });
  }

  Result<void*> Allocate(uint64_t bytes, bool host_shared,
                         MgpuStream) override {
    CUdeviceptr address = 0;
    MGPU_RETURN_IF_ERROR(OnDevice(thread_device, [&] {
      return host_shared ? MGPU_CALL(cuMemAllocManaged, &address, bytes,
                                     CU_MEM_ATTACH_GLOBAL)
                         : MGPU_CALL(cuMemAlloc, &address, bytes);
    }));
    return reinterpret_cast<void*>(address);
  }

  Status Free(void* address, MgpuStream) override {
    return MGPU_CALL(cuMemFree, Address(address));
  }

  uint64_t AllocationSize(void* address, int device) override {
    CUdeviceptr start = 0;
    size_t bytes = 0;
    const Status found = OnDevice(device, [&] {
      return MGPU_CALL(cuMemGetAddressRange, &start, &bytes, Address(address));
    });
    return found && start == Address(address) ? bytes : 0;
  }

  Status Copy(void* to, const void* from, size_t bytes,
              MgpuStream stream) override {
    return OnStream(stream, [&] {
      return MGPU_CALL(cuMemcpyAsync, Address(to), Address(from), bytes,
                       Native(stream));
    });
  }

  Status Fill(void* to, uint32_t value, size_t element_bytes, size_t count,
              MgpuStream stream) override {
    return OnStream(stream, [&] {
      return element_bytes == 2 ? MGPU_CALL(cuMemsetD16Async, Address(to),
                                            value, count, Native(stream))
                                : MGPU_CALL(cuMemsetD32Async, Address(to),
                                            value, count, Native(stream));
    });
  }

  Status Register(void* address, uint64_t bytes) override {
    return OnDevice(thread_device, [&] {
      return MGPU_CALL(cuMemHostRegister, address, bytes, 0);
    });
  }

  Status Unregister(void* address) override {
    return OnDevice(thread_device,
                    [&] { return MGPU_CALL(cuMemHostUnregister, address); });
  }

  Result<void*> DeviceAddress(void* registered) override {
    CUdeviceptr address = 0;
    MGPU_RETURN_IF_ERROR(OnDevice(thread_device, [&] {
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
    MGPU_RETURN_IF_ERROR(OnDevice(thread_device, [&] {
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
  // Made on first use and never released, so two threads may both make one.
  struct Device {
    std::atomic<CUcontext> context;
    std::atomic<CUstream> empty_stream;
  };

  int DeviceCount() const { return static_cast<int>(devices_.size()); }

  Result<MgpuStream> CreateStreamOn(int device) {
    CUstream stream = nullptr;
    MGPU_RETURN_IF_ERROR(OnDevice(device, [&] {
      return MGPU_CALL(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    }));
    return reinterpret_cast<MgpuStream>(stream);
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

  template <typename Call>
  Status InContext(CUcontext context, Call call) {
    const CUresult pushed = api_.cuCtxPushCurrent(context);
    if (pushed != CUDA_SUCCESS) return api_.Check(pushed, "cuCtxPushCurrent");
    Status status = call();
    api_.cuCtxPopCurrent(nullptr);
    return status;
  }

  // Not inlined, which keeps the calls that need no context short.
  template <typename Call>
  [[gnu::noinline, gnu::flatten]] Status OnDevice(int ordinal, Call call) {
    CUcontext context =
        devices_[ordinal].context.load(std::memory_order_acquire);
    if (context == nullptr) [[unlikely]] {
      CUdevice device = 0;
      MGPU_RETURN_IF_ERROR(MGPU_CALL(cuDeviceGet, &device, ordinal));
      MGPU_RETURN_IF_ERROR(
          MGPU_CALL(cuDevicePrimaryCtxRetain, &context, device));
      devices_[ordinal].context.store(context, std::memory_order_release);
    }
    return InContext(context, call);
  }

  // For the calls that take their context from their stream.
  template <typename Call>
  Status OnStream(MgpuStream stream, Call call) {
    return IsDefault(stream) ? OnDevice(thread_device, call) : call();
  }

  // For launches, which also look at the current context.
  template <typename Call>
  Status InContextOf(MgpuStream stream, Call call) {
    if (IsDefault(stream)) return OnDevice(thread_device, call);
    CUcontext context = nullptr;
    MGPU_RETURN_IF_ERROR(MGPU_CALL(cuStreamGetCtx, Native(stream), &context));
    return InContext(context, call);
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

  // The runtime numbers its errors as the driver does, but has more of them.
  Status CheckRuntime(int error, const void* key) {
    const Status status = api_.Check(static_cast<CUresult>(error), "");
    if (status) return {};
    const auto name =
        reinterpret_cast<const char* (*)(int)>(error_name_.For(key));
    return Fail(status.error().kind, "cudaLaunchKernel failed with {}",
                name != nullptr ? name(error) : Format("error {}", error));
  }

  const Api api_;
  std::vector<Device> devices_;
  driver::RuntimeFunction launch_kernel_{"cudaLaunchKernel"};
  driver::RuntimeFunction error_name_{"cudaGetErrorName"};
};

}  // namespace
}  // namespace cuda

Result<std::unique_ptr<Backend>> CreateCudaBackend(
    const BackendContext& context) {
  MGPU_ASSIGN_OR_RETURN(const cuda::Api api, cuda::Api::Load());
  int devices = 0;
  const Status started = api.Check(api.cuInit(0), "cuInit").and_then([&] {
    return api.Check(api.cuDeviceGetCount(&devices), "cuDeviceGetCount");
  });
  if (!started || devices == 0) {
    return Fail(Kind::kUnsupported, "no device: {}",
                started ? "the driver counts none" : started.error().message);
  }
  return std::make_unique<driver::DriverBackend<cuda::CudaDriver>>(
      std::make_unique<cuda::CudaDriver>(api, devices), context);
}

}  // namespace mgpu
