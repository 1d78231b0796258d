#include "runtime/hip/hip_backend.h"

#include <hip/hip_runtime_api.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "mgpu/mgpu.h"
#include "runtime/backend.h"
#include "runtime/driver/driver.h"
#include "runtime/driver/driver_backend.h"
#include "runtime/format.h"
#include "runtime/hip/hip_api.h"
#include "runtime/result.h"

namespace mgpu {
namespace hip {
namespace {

hipModule_t Native(MgpuModule handle) {
  return reinterpret_cast<hipModule_t>(handle);
}
hipStream_t Native(MgpuStream handle) {
  return reinterpret_cast<hipStream_t>(handle);
}
hipEvent_t Native(MgpuEvent handle) {
  return reinterpret_cast<hipEvent_t>(handle);
}
dim3 Native(const Dim3& size) { return dim3(size.x, size.y, size.z); }

class HipDriver final : public driver::Driver {
 public:
  HipDriver(const Api& api, int devices) : api_(api), devices_(devices) {}

  const char* Name() const override { return "hip"; }

  std::vector<std::string> DescribeDevices() override {
    std::vector<std::string> lines;
    for (int device = 0; device < devices_; ++device) {
      std::array<char, 256> name = {};
      size_t bytes = 0;
      const Status known =
          MGPU_CALL(hipDeviceGetName, name.data(), name.size() - 1, device)
              .and_then(
                  [&] { return MGPU_CALL(hipDeviceTotalMem, &bytes, device); });
      lines.push_back(known ? Format("{}, {} MiB", name.data(), bytes >> 20)
                            : known.error().message);
    }
    return lines;
  }

  Status SetDevice(int device) override {
    if (device < 0 || device >= devices_) {
      return Fail(Kind::kInvalidArgument,
                  "there is no device {}: HIP has devices 0 to {}", device,
                  devices_ - 1);
    }
    return MGPU_CALL(hipSetDevice, device);
  }

  int CurrentDevice() override {
    int device = 0;
    return devices_ > 1 && api_.hipGetDevice(&device) == hipSuccess ? device
                                                                    : 0;
  }

  Status SynchronizeDevice(int device) override {
    const int current = CurrentDevice();
    if (device == current) return MGPU_CALL(hipDeviceSynchronize);
    MGPU_RETURN_IF_ERROR(MGPU_CALL(hipSetDevice, device));
    Status waited = MGPU_CALL(hipDeviceSynchronize);
    MGPU_RETURN_IF_ERROR(MGPU_CALL(hipSetDevice, current));
    return waited;
  }

  Result<MgpuModule> LoadModule(const ModuleImage& image) override {
    hipModule_t module = nullptr;
    const Status loaded = MGPU_CALL(hipModuleLoadData, &module, image.data);
    if (loaded) return reinterpret_cast<MgpuModule>(module);
    return Fail(loaded.error().kind, "{}{}", loaded.error().message,
                image.jit_level ? "\nHIP compiles nothing at run time. Lower "
                                  "for a #rocdl.target with format=bin."
                                : "");
  }

  Status UnloadModule(MgpuModule module) override {
    return MGPU_CALL(hipModuleUnload, Native(module));
  }

  Result<MgpuFunction> GetFunction(MgpuModule module,
                                   const char* name) override {
    hipFunction_t function = nullptr;
    MGPU_RETURN_IF_ERROR(
        MGPU_CALL(hipModuleGetFunction, &function, Native(module), name));
    return reinterpret_cast<MgpuFunction>(function);
  }

  std::optional<std::span<std::byte>> FindGlobal(MgpuModule module,
                                                 const char* name) override {
    void* address = nullptr;
    size_t bytes = 0;
    if (!MGPU_CALL(hipModuleGetGlobal, &address, &bytes, Native(module),
                   name)) {
      return std::nullopt;
    }
    return std::span(static_cast<std::byte*>(address), bytes);
  }

  Status Launch(MgpuFunction handle, const LaunchConfig& config,
                MgpuStream stream) override {
    if (config.cluster) return Fail(Kind::kUnsupported, "HIP has no clusters");
    const auto function = reinterpret_cast<hipFunction_t>(handle);
    const dim3 grid = Native(config.grid);
    const dim3 block = Native(config.block);
    if (!config.cooperative) {
      return MGPU_CALL(hipModuleLaunchKernel, function, grid.x, grid.y, grid.z,
                       block.x, block.y, block.z, config.shared_bytes,
                       Native(stream), config.params, config.extra);
    }
    if (api_.hipModuleLaunchCooperativeKernel == nullptr) {
      return Fail(Kind::kUnsupported,
                  "this ROCm has no hipModuleLaunchCooperativeKernel");
    }
    return MGPU_CALL(hipModuleLaunchCooperativeKernel, function, grid.x, grid.y,
                     grid.z, block.x, block.y, block.z, config.shared_bytes,
                     Native(stream), config.params);
  }

  // HIP's driver and runtime are one library, so this is the program's own.
  Status LaunchRegistered(const void* key, const LaunchConfig& config,
                          MgpuStream stream) override {
    return MGPU_CALL(hipLaunchKernel, key, Native(config.grid),
                     Native(config.block), config.params, config.shared_bytes,
                     Native(stream));
  }

  Result<MgpuStream> CreateStream() override {
    hipStream_t stream = nullptr;
    MGPU_RETURN_IF_ERROR(MGPU_CALL(hipStreamCreate, &stream));
    return reinterpret_cast<MgpuStream>(stream);
  }

  Status DestroyStream(MgpuStream stream) override {
    return MGPU_CALL(hipStreamDestroy, Native(stream));
  }

  Status SynchronizeStream(MgpuStream stream) override {
    return MGPU_CALL(hipStreamSynchronize, Native(stream));
  }

  bool IsIdle(MgpuStream stream) override {
    return api_.hipStreamQuery(Native(stream)) == hipSuccess;
  }

  Status WaitEvent(MgpuStream stream, MgpuEvent event) override {
    return MGPU_CALL(hipStreamWaitEvent, Native(stream), Native(event), 0);
  }

  Result<MgpuEvent> CreateEvent() override {
    hipEvent_t event = nullptr;
    MGPU_RETURN_IF_ERROR(
        MGPU_CALL(hipEventCreateWithFlags, &event, hipEventDisableTiming));
    return reinterpret_cast<MgpuEvent>(event);
  }

  Status DestroyEvent(MgpuEvent event) override {
    return MGPU_CALL(hipEventDestroy, Native(event));
  }

  Status SynchronizeEvent(MgpuEvent event) override {
    return MGPU_CALL(hipEventSynchronize, Native(event));
  }

  // HIP does not allow a pending event to be recorded again. A complete one
  // behaves as one never recorded.
  bool Reset(MgpuEvent event, int /*device*/) override {
    return api_.hipEventQuery(Native(event)) == hipSuccess;
  }

  Status RecordEvent(MgpuEvent event, MgpuStream stream) override {
    return MGPU_CALL(hipEventRecord, Native(event), Native(stream));
  }

  Result<void*> Allocate(uint64_t bytes, bool host_shared,
                         MgpuStream) override {
    void* address = nullptr;
    MGPU_RETURN_IF_ERROR(host_shared ? MGPU_CALL(hipMallocManaged, &address,
                                                 bytes, hipMemAttachGlobal)
                                     : MGPU_CALL(hipMalloc, &address, bytes));
    return address;
  }

  Status Free(void* address, MgpuStream) override {
    return MGPU_CALL(hipFree, address);
  }

  uint64_t AllocationSize(void* address, int /*device*/) override {
    void* start = nullptr;
    size_t bytes = 0;
    return MGPU_CALL(hipMemGetAddressRange, &start, &bytes, address) &&
                   start == address
               ? bytes
               : 0;
  }

  Status Copy(void* to, const void* from, size_t bytes,
              MgpuStream stream) override {
    return MGPU_CALL(hipMemcpyAsync, to, from, bytes, hipMemcpyDefault,
                     Native(stream));
  }

  Status Fill(void* to, uint32_t value, size_t element_bytes, size_t count,
              MgpuStream stream) override {
    return element_bytes == 2
               ? MGPU_CALL(hipMemsetD16Async, to, value, count, Native(stream))
               : MGPU_CALL(hipMemsetD32Async, to, value, count, Native(stream));
  }

  Status Register(void* address, uint64_t bytes) override {
    return MGPU_CALL(hipHostRegister, address, bytes, 0);
  }

  Status Unregister(void* address) override {
    return MGPU_CALL(hipHostUnregister, address);
  }

  Result<void*> DeviceAddress(void* registered) override {
    void* address = nullptr;
    MGPU_RETURN_IF_ERROR(
        MGPU_CALL(hipHostGetDevicePointer, &address, registered, 0));
    return address;
  }

  Status EncodeTensorMap(const TensorMapSpec&, void*) override {
    return Fail(Kind::kUnsupported, "HIP has no tensor maps");
  }

 private:
  const Api api_;
  const int devices_;
};

}  // namespace
}  // namespace hip

Result<std::unique_ptr<Backend>> CreateHipBackend(
    const BackendContext& context) {
  MGPU_ASSIGN_OR_RETURN(const hip::Api api, hip::Api::Load());
  int devices = 0;
  const Status counted =
      api.Check(api.hipGetDeviceCount(&devices), "hipGetDeviceCount");
  if (!counted || devices == 0) {
    return Fail(Kind::kUnsupported, "no device: {}",
                counted ? "HIP counts none" : counted.error().message);
  }
  return std::make_unique<driver::DriverBackend<hip::HipDriver>>(
      std::make_unique<hip::HipDriver>(api, devices), context);
}

}  // namespace mgpu
