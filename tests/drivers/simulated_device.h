// What the doubles of libcuda and libamdhip64 sit on: a checked device, their
// handles for its objects, and what a driver knows of its streams.

#ifndef MGPU_TESTS_DRIVERS_SIMULATED_DEVICE_H_
#define MGPU_TESTS_DRIVERS_SIMULATED_DEVICE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <type_traits>
#include <utility>

#include "runtime/backend.h"
#include "runtime/options.h"
#include "runtime/result.h"
#include "sim/api/handles.h"
#include "sim/device/device.h"

namespace mgpu::driver {

// An error that the simulator finds, a race for one, ends the process with 66.
class SimulatedDevice {
 public:
  static constexpr int kDevices = 2;
  static constexpr uint64_t kMemoryBytes = uint64_t{1} << 30;

  // The process's instance. The MGPU_* variables set its schedule.
  static SimulatedDevice& Get(Profile profile);
  // Whether the process has begun to exit, as a real driver's handler would
  // see.
  static bool HasShutDown();

  // Runs `body` under the device's lock, as the driver's function `name` on the
  // GPU `ordinal`. A `value()` that fails in it fails the call. Thread-safe.
  Status Call(const char* name, int ordinal,
              const std::function<Status(SimulatedDevice&)>& body);

  // A stream is busy from each use until the host has waited for it or for the
  // device, which is as late as a driver could say otherwise. Thread-safe.
  bool IsBusy(const void* stream);

  // The rest are for the body of a call.

  sim::Device* operator->() { return device_.get(); }
  // Null is the null stream.
  sim::Stream& StreamOf(const void* handle);
  const sim::Function& FunctionOf(const void* handle) {
    return *handles_.Find<sim::Function>(handle).value();
  }
  void MarkBusy(const void* stream);

  Result<void*> LoadModule(const void* image);
  Result<void*> GetFunction(const void* module, const char* name) {
    return handles_.FunctionOf(module, name);
  }
  Result<void*> CreateStream();
  Result<void*> CreateEvent();
  Result<void*> Allocate(uint64_t bytes, bool host_shared);
  Status Register(void* address, uint64_t bytes);

  // `T` is the type of the handle's object.
  template <typename T>
  Status Destroy(const void* handle) {
    return handles_.Find<T>(handle).map([&](const T* object) {
      if constexpr (!std::is_same_v<T, sim::Module>) {
        device_->streams().Destroy(*object);
      }
      handles_.Remove(handle);
    });
  }

  Status RecordEvent(const void* event, const void* stream);
  Status WaitEvent(const void* stream, const void* event);
  Status SynchronizeEvent(const void* event);
  Status SynchronizeStream(const void* stream);
  void SynchronizeDevice();

 private:
  struct LastUse {
    uint64_t time;
    int ordinal;
  };

  explicit SimulatedDevice(std::unique_ptr<sim::Device> device)
      : device_(std::move(device)) {}

  const std::unique_ptr<sim::Device> device_;
  sim::Handles handles_;
  uint64_t time_ = 0;
  std::map<const void*, LastUse> busy_;
};

// Stores the value of `result`, if it has one, as the vendor's type.
template <typename Native>
Status Store(const Result<void*>& result, Native* out) {
  return result.map(
      [&](void* value) { *out = reinterpret_cast<Native>(value); });
}

}  // namespace mgpu::driver

#endif  // MGPU_TESTS_DRIVERS_SIMULATED_DEVICE_H_
