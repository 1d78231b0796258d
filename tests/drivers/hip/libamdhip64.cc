// A double of libamdhip64 that runs PTX on the simulator, under the profile
// `hip`. Its `hipLaunchKernel` takes a module's function as the key.

#pragma GCC visibility push(default)
#include <hip/hip_runtime_api.h>
extern "C" hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t, unsigned,
                                                       unsigned, unsigned,
                                                       unsigned, unsigned,
                                                       unsigned, unsigned,
                                                       hipStream_t, void**);
#pragma GCC visibility pop

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <functional>

#include "runtime/backend.h"
#include "runtime/options.h"
#include "runtime/result.h"
#include "tests/drivers/simulated_device.h"

namespace {

using mgpu::Status;
using mgpu::driver::Store;
using Device = mgpu::driver::SimulatedDevice;
using Body = std::function<Status(Device&)>;

thread_local int current_device = 0;

Device& TheDevice() { return Device::Get(mgpu::Profile::kHip); }

hipError_t Run(const char* name, const Body& body) {
  if (Device::HasShutDown()) return hipErrorDeinitialized;
  const Status status = TheDevice().Call(name, current_device, body);
  if (status) return hipSuccess;
  switch (status.error().kind) {
    case mgpu::Kind::kOutOfMemory:
      return hipErrorOutOfMemory;
    case mgpu::Kind::kInvalidHandle:
      return hipErrorInvalidHandle;
    default:
      return hipErrorInvalidValue;
  }
}

hipError_t Launch(const void* function, dim3 grid, dim3 block, size_t shared,
                  hipStream_t stream, void** params, bool cooperative) {
  return Run("a launch", [&](Device& d) {
    return d->Launch(d.FunctionOf(function),
                     {.grid = {grid.x, grid.y, grid.z},
                      .block = {block.x, block.y, block.z},
                      .shared_bytes = static_cast<int32_t>(shared),
                      .cooperative = cooperative,
                      .params = params},
                     d.StreamOf(stream));
  });
}

}  // namespace

// Calls a method of the device `d`.
#define MGPU_RUN(call) Run(__func__, [&](Device& d) -> Status { return call; })

const char* hipGetErrorName(hipError_t error) {
  return error == hipErrorOutOfMemory ? "hipErrorOutOfMemory"
                                      : "an error of the double";
}

hipError_t hipGetDeviceCount(int* count) {
  *count = Device::kDevices;
  return hipSuccess;
}
hipError_t hipDeviceGetName(char* name, int size, hipDevice_t device) {
  std::snprintf(name, size, "Double %d", device);
  return hipSuccess;
}
hipError_t hipDeviceTotalMem(size_t* bytes, hipDevice_t) {
  *bytes = Device::kMemoryBytes;
  return hipSuccess;
}
hipError_t hipGetDevice(int* device) {
  *device = current_device;
  return hipSuccess;
}
hipError_t hipSetDevice(int device) {
  current_device = device;
  return hipSuccess;
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  return MGPU_RUN(Store(d.LoadModule(image), module));
}
hipError_t hipModuleUnload(hipModule_t module) {
  return MGPU_RUN(d.Destroy<mgpu::sim::Module>(module));
}
hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module,
                                const char* name) {
  return MGPU_RUN(Store(d.GetFunction(module, name), function));
}
hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned gx,
                                 unsigned gy, unsigned gz, unsigned bx,
                                 unsigned by, unsigned bz, unsigned shared,
                                 hipStream_t stream, void** params, void**) {
  return Launch(function, {gx, gy, gz}, {bx, by, bz}, shared, stream, params,
                /*cooperative=*/false);
}
hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t function, unsigned gx,
                                            unsigned gy, unsigned gz,
                                            unsigned bx, unsigned by,
                                            unsigned bz, unsigned shared,
                                            hipStream_t stream, void** params) {
  return Launch(function, {gx, gy, gz}, {bx, by, bz}, shared, stream, params,
                /*cooperative=*/true);
}
hipError_t hipLaunchKernel(const void* key, dim3 grid, dim3 block,
                           void** params, size_t shared, hipStream_t stream) {
  return Launch(key, grid, block, shared, stream, params,
                /*cooperative=*/false);
}

hipError_t hipStreamCreate(hipStream_t* stream) {
  return MGPU_RUN(Store(d.CreateStream(), stream));
}
// It waits, as `HostQueue::terminate` of ROCm's CLR does.
hipError_t hipStreamDestroy(hipStream_t stream) {
  const hipError_t waited = hipStreamSynchronize(stream);
  return waited != hipSuccess ? waited
                              : MGPU_RUN(d.Destroy<mgpu::sim::Stream>(stream));
}
hipError_t hipStreamSynchronize(hipStream_t stream) {
  return MGPU_RUN(d.SynchronizeStream(stream));
}
hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned) {
  return MGPU_RUN(d.WaitEvent(stream, event));
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned) {
  return MGPU_RUN(Store(d.CreateEvent(), event));
}
hipError_t hipEventDestroy(hipEvent_t event) {
  return MGPU_RUN(d.Destroy<mgpu::sim::Event>(event));
}
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  return MGPU_RUN(d.RecordEvent(event, stream));
}
hipError_t hipEventSynchronize(hipEvent_t event) {
  return MGPU_RUN(d.SynchronizeEvent(event));
}

hipError_t hipMalloc(void** address, size_t bytes) {
  return MGPU_RUN(Store(d.Allocate(bytes, false), address));
}
hipError_t hipMallocManaged(void** address, size_t bytes, unsigned) {
  return MGPU_RUN(Store(d.Allocate(bytes, true), address));
}
hipError_t hipFree(void* address) {
  return MGPU_RUN(d->Free(address, d.StreamOf(nullptr)));
}
hipError_t hipMemcpyAsync(void* to, const void* from, size_t bytes,
                          hipMemcpyKind kind, hipStream_t stream) {
  if (kind != hipMemcpyDefault) return hipErrorNotSupported;
  return MGPU_RUN(d->Copy(to, from, bytes, d.StreamOf(stream)));
}
hipError_t hipMemsetD16Async(hipDeviceptr_t to, unsigned short value,
                             size_t count, hipStream_t stream) {
  return MGPU_RUN(d->Fill(to, value, 2, count, d.StreamOf(stream)));
}
hipError_t hipMemsetD32Async(hipDeviceptr_t to, int value, size_t count,
                             hipStream_t stream) {
  return MGPU_RUN(d->Fill(to, value, 4, count, d.StreamOf(stream)));
}
hipError_t hipHostRegister(void* host, size_t bytes, unsigned) {
  return MGPU_RUN(d.Register(host, bytes));
}
hipError_t hipHostUnregister(void* host) {
  return MGPU_RUN(d->Unregister(host));
}
hipError_t hipHostGetDevicePointer(void** address, void* host, unsigned) {
  return MGPU_RUN(Store(d->DeviceAddress(host), address));
}
