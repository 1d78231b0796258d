// What a vendor supplies: its driver's calls, one for one.

#ifndef MGPU_RUNTIME_DRIVER_DRIVER_H_
#define MGPU_RUNTIME_DRIVER_DRIVER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "mgpu/mgpu.h"
#include "runtime/backend.h"
#include "runtime/result.h"

namespace mgpu::driver {

// A backend that keeps no handle and checks none, and the few questions that
// pooling needs answered. `DriverBackend` adds the rest.
//
// Launch sizes have been checked to fit 32 bits. Once the vendor's library has
// shut down, at exit, every call succeeds, does nothing and gives null.
class Driver : public Backend {
 public:
  // What `SetDevice` picked on this thread.
  virtual int CurrentDevice() = 0;
  // Waits for every stream of `device`.
  virtual Status SynchronizeDevice(int device) = 0;
  // Does not wait. Any error counts as "no".
  virtual bool IsIdle(MgpuStream stream) = 0;
  // Makes an event of `device` behave as one never recorded, without waiting
  // and without a change to the waits already queued. False if it cannot now.
  virtual bool Reset(MgpuEvent event, int device) = 0;
  // The size of the allocation that starts at `address`, or 0 if none does.
  virtual uint64_t AllocationSize(void* address, int device) = 0;
  // The device memory of a variable of `module`, which the current device
  // holds, or nothing if the driver does not know the name.
  virtual std::optional<std::span<std::byte>> FindGlobal(MgpuModule module,
                                                         const char* name) = 0;
};

}  // namespace mgpu::driver

#endif  // MGPU_RUNTIME_DRIVER_DRIVER_H_
