// What the doubles of libcuda and libamdhip64 sit on: a checked simulator, and
// the few things that a driver knows and a `Backend` does not.

#ifndef MGPU_TESTS_DRIVERS_SIMULATED_DEVICE_H_
#define MGPU_TESTS_DRIVERS_SIMULATED_DEVICE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "mgpu/mgpu.h"
#include "runtime/backend.h"
#include "runtime/finding.h"
#include "runtime/forwarding_backend.h"
#include "runtime/options.h"
#include "runtime/result.h"

namespace mgpu::driver {

// An error that the simulator finds, a race for one, ends the process with 66.
// Thread-safe.
class SimulatedDevice final : public ForwardingBackend {
 public:
  static constexpr int kDevices = 2;
  static constexpr uint64_t kMemoryBytes = uint64_t{1} << 30;

  // The process's instance. The MGPU_* variables set its schedule.
  static SimulatedDevice& Get(Profile profile);

  // Runs `call` as the driver's function `name`, on `device`.
  Status Call(const char* name, int device,
              const std::function<Status(SimulatedDevice&)>& call);

  // Whether the process has begun to exit, as a real driver's handler would
  // see.
  static bool HasShutDown();

  // A stream is busy from each use until the host has waited for it
  // or for the device, which is as late as a driver could say otherwise.
  void MarkBusy(const void* handle);
  bool IsBusy(const void* handle);
  Status SynchronizeStream(MgpuStream stream) override;
  Status SynchronizeDevice();

 private:
  struct Use {
    uint64_t time;
    int device;
  };

  using ForwardingBackend::ForwardingBackend;

  // Null stands for all handles of the thread's device.
  Status WaitFor(const void* handle, const std::function<Status()>& wait);

  std::mutex mutex_;
  uint64_t time_ = 0;
  std::map<const void*, Use> busy_;
};

// Stores the value of `result`, if it has one, as the vendor's type.
template <typename T, typename Native>
Status Store(const Result<T>& result, Native* out) {
  return result.map([&](T value) { *out = reinterpret_cast<Native>(value); });
}

}  // namespace mgpu::driver

#endif  // MGPU_TESTS_DRIVERS_SIMULATED_DEVICE_H_
