// The host's calls that make and release buffers.

#ifndef MGPU_SIM_DEVICE_ALLOCATIONS_H_
#define MGPU_SIM_DEVICE_ALLOCATIONS_H_

#include <cstdint>

#include "runtime/result.h"
#include "sim/device/profile.h"
#include "sim/memory/buffer.h"
#include "sim/stream/engine.h"
#include "sim/stream/stream.h"
#include "sim/stream/streams.h"

namespace mgpu::sim {

// As the methods of `Backend`, for the holder of the engine's lock. A release
// waits as the profile says (rule V3), and tells the observer.
class Allocations {
 public:
  Allocations(Engine& engine, Streams& streams, const ProfileRules& rules)
      : engine_(engine),
        streams_(streams),
        release_waits_(rules.release_waits) {}

  Result<void*> Allocate(uint64_t bytes, bool host_shared, int device);
  Status Free(void* address, Stream& stream);
  Status Register(void* address, uint64_t bytes, int device);
  Status Unregister(void* address);
  // Needs no lock. The address under which kernels see registered memory.
  Result<void*> DeviceAddress(void* registered) const;

 private:
  Result<Buffer*> FindAllocation(void* address) const;
  Result<Buffer*> FindRegistration(void* address) const;
  void Release(Buffer& buffer);

  Engine& engine_;
  Streams& streams_;
  const bool release_waits_;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_DEVICE_ALLOCATIONS_H_
