#include "runtime/hip/hip_backend.h"

#include <hip/hip_runtime_api.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "mgpu/mgpu.h"
#include "runtime/backend.h"
#include "runtime/devices/thread_devices.h"
#include "runtime/driver/driver.h"
#include "runtime/driver/driver_backend.h"
#include "runtime/hip/hip_api.h"
#include "runtime/result.h"
#include "support/format.h"

// As MGPU_CALL, for a function that may look at HIP's current device.
#define MGPU_CALL_ON_DEVICE(function, ...) \
  OnOwnDevice([&] { return MGPU_CALL(function, __VA_ARGS__); })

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

// It supports no pools, so each call waits wherever HIP's own does:
// `hipStreamDestroy` for the stream's work, and `hipFree` for the device. HIP
// also gives no sign of a `hipDeviceReset`, which destroys streams.
class HipDriver final : public driver::Driver {
 public:
  HipDriver(const Api& api, int devices) : api_(api), devices_(devices) {}

  const char* Name() const override { return "hip"; }
  driver::Vendor vendor() const override { return driver::Vendor::kAmd; }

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
    return MGPU_CALL(hipSetDevice, device).map([&] {
      threads_.Choose(device);
    });
  }

  // A thread may also choose with `hipSetDevice`. That shows unless it chose 0.
  int CurrentDevice() override {
    const int device = HipsDevice();
    return device != 0 || threads_.HasChosen() ? device : threads_.Current();
  }

  Result<MgpuModule> LoadModule(const ModuleImage& image) override {
    hipModule_t module = nullptr;
    const Status loaded =
        MGPU_CALL_ON_DEVICE(hipModuleLoadData, &module, image.data);
    if (loaded) return reinterpret_cast<MgpuModule>(module);
    return Failure(loaded.error())
        .WithAdvice(image.jit_level ? "HIP compiles nothing at run time. Lower "
                                      "for a #rocdl.target with format=bin."
                                    : "");
  }

  Status UnloadModule(MgpuModule module) override {
    return MGPU_CALL_ON_DEVICE(hipModuleUnload, Native(module));
  }

  Result<MgpuFunction> GetFunction(MgpuModule module,
                                   const char* name) override {
    hipFunction_t function = nullptr;
    MGPU_RETURN_IF_ERROR(MGPU_CALL_ON_DEVICE(hipModuleGetFunction, &function,
                                             Native(module), name));
    return reinterpret_cast<MgpuFunction>(function);
  }

  Status Launch(MgpuFunction handle, const LaunchConfig& config,
                MgpuStream stream) override {
    if (config.cluster) return Fail(Kind::kUnsupported, "HIP has no clusters");
    const auto function = reinterpret_cast<hipFunction_t>(handle);
    const dim3 grid = Native(config.grid);
    const dim3 block = Native(config.block);
    if (!config.cooperative) {
      return MGPU_CALL_ON_DEVICE(hipModuleLaunchKernel, function, grid.x,
                                 grid.y, grid.z, block.x, block.y, block.z,
                                 config.shared_bytes, Native(stream),
                                 config.params, config.extra);
    }
    if (api_.hipModuleLaunchCooperativeKernel == nullptr) {
      return Fail(Kind::kUnsupported,
                  "this ROCm has no hipModuleLaunchCooperativeKernel");
    }
    return MGPU_CALL_ON_DEVICE(hipModuleLaunchCooperativeKernel, function,
                               grid.x, grid.y, grid.z, block.x, block.y,
                               block.z, config.shared_bytes, Native(stream),
                               config.params);
  }

  // HIP's driver and runtime are one library, so this is the program's own.
  Status LaunchRegistered(const void* key, const LaunchConfig& config,
                          MgpuStream stream) override {
    return MGPU_CALL_ON_DEVICE(hipLaunchKernel, key, Native(config.grid),
                               Native(config.block), config.params,
                               config.shared_bytes, Native(stream));
  }

  Result<MgpuStream> CreateStream() override {
    hipStream_t stream = nullptr;
    MGPU_RETURN_IF_ERROR(MGPU_CALL_ON_DEVICE(hipStreamCreate, &stream));
    return reinterpret_cast<MgpuStream>(stream);
  }

  Status DestroyStream(MgpuStream stream) override {
    return MGPU_CALL(hipStreamDestroy, Native(stream));
  }

  Status SynchronizeStream(MgpuStream stream) override {
    return MGPU_CALL_ON_DEVICE(hipStreamSynchronize, Native(stream));
  }

  Status WaitEvent(MgpuStream stream, MgpuEvent event) override {
    return MGPU_CALL_ON_DEVICE(hipStreamWaitEvent, Native(stream),
                               Native(event), 0);
  }

  Result<MgpuEvent> CreateEvent() override {
    hipEvent_t event = nullptr;
    MGPU_RETURN_IF_ERROR(MGPU_CALL_ON_DEVICE(hipEventCreateWithFlags, &event,
                                             hipEventDisableTiming));
    return reinterpret_cast<MgpuEvent>(event);
  }

  Status DestroyEvent(MgpuEvent event) override {
    return MGPU_CALL(hipEventDestroy, Native(event));
  }

  Status SynchronizeEvent(MgpuEvent event) override {
    return MGPU_CALL(hipEventSynchronize, Native(event));
  }

  Status RecordEvent(MgpuEvent event, MgpuStream stream) override {
    return MGPU_CALL_ON_DEVICE(hipEventRecord, Native(event), Native(stream));
  }

  Result<void*> Allocate(uint64_t bytes, bool host_shared,
                         MgpuStream) override {
    void* address = nullptr;
    MGPU_RETURN_IF_ERROR(host_shared
                             ? MGPU_CALL_ON_DEVICE(hipMallocManaged, &address,
                                                   bytes, hipMemAttachGlobal)
                             : MGPU_CALL_ON_DEVICE(hipMalloc, &address, bytes));
    return address;
  }

  Status Free(void* address, MgpuStream) override {
    return MGPU_CALL(hipFree, address);
  }

  Status Copy(void* to, const void* from, size_t bytes,
              MgpuStream stream) override {
    return MGPU_CALL_ON_DEVICE(hipMemcpyAsync, to, from, bytes,
                               hipMemcpyDefault, Native(stream));
  }

  Status Fill(void* to, uint32_t value, size_t element_bytes, size_t count,
              MgpuStream stream) override {
    return element_bytes == 2
               ? MGPU_CALL_ON_DEVICE(hipMemsetD16Async, to, value, count,
                                     Native(stream))
               : MGPU_CALL_ON_DEVICE(hipMemsetD32Async, to, value, count,
                                     Native(stream));
  }

  Status Register(void* address, uint64_t bytes) override {
    return MGPU_CALL_ON_DEVICE(hipHostRegister, address, bytes, 0);
  }

  Status Unregister(void* address) override {
    return MGPU_CALL_ON_DEVICE(hipHostUnregister, address);
  }

  Result<void*> DeviceAddress(void* registered) override {
    void* address = nullptr;
    MGPU_RETURN_IF_ERROR(
        MGPU_CALL_ON_DEVICE(hipHostGetDevicePointer, &address, registered, 0));
    return address;
  }

  Status EncodeTensorMap(const TensorMapSpec&, void*) override {
    return Fail(Kind::kUnsupported, "HIP has no tensor maps");
  }

 private:
  int HipsDevice() const {
    int device = 0;
    return devices_ > 1 && api_.hipGetDevice(&device) == hipSuccess ? device
                                                                    : 0;
  }

  // Leaves HIP's current device as it found it.
  template <typename Call>
  Status OnOwnDevice(Call call) {
    const int wanted = CurrentDevice();
    const int found = HipsDevice();
    if (wanted == found) return call();
    MGPU_RETURN_IF_ERROR(MGPU_CALL(hipSetDevice, wanted));
    Status status = call();
    MGPU_RETURN_IF_ERROR(MGPU_CALL(hipSetDevice, found));
    return status;
  }

  const Api api_;
  const int devices_;
  ThreadDevices threads_;
};

}  // namespace
}  // namespace hip

Result<std::unique_ptr<Backend>> CreateHipBackend(
    const BackendContext& context) {
  MGPU_ASSIGN_OR_RETURN(const hip::Api api, hip::Api::Load());
  int devices = 0;
  const hipError_t error = api.hipGetDeviceCount(&devices);
  if (error != hipSuccess && error != hipErrorNoDevice) {
    return Fail(Kind::kDriverError, "{}",
                api.Failed(error, "hipGetDeviceCount").value().message);
  }
  if (error == hipSuccess && devices > 0) {
    return driver::WithChecksAndPools(
        std::make_unique<hip::HipDriver>(api, devices), context);
  }
  // HIP also counts no device when it is locked out of the kernel's driver.
  if (access("/dev/kfd", R_OK | W_OK) != 0 && errno == EACCES) {
    return Fail(Kind::kDriverError,
                "HIP finds no device, since this user may not open /dev/kfd");
  }
  return Fail(Kind::kUnsupported, "no device: hipGetDeviceCount counts none");
}

}  // namespace mgpu
