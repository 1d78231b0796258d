// What a vendor supplies: its driver's calls, one for one.

#ifndef MGPU_RUNTIME_DRIVER_DRIVER_H_
#define MGPU_RUNTIME_DRIVER_DRIVER_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "mgpu/mgpu.h"
#include "runtime/backend.h"
#include "runtime/image/image.h"
#include "runtime/result.h"

namespace mgpu::driver {

// Whose GPUs a driver runs, or a module is for.
enum class Vendor { kNvidia, kAmd };

constexpr std::string_view NameOf(Vendor vendor) {
  return vendor == Vendor::kNvidia ? "NVIDIA" : "AMD";
}

constexpr std::optional<Vendor> VendorOf(ImageFormat format) {
  switch (format) {
    case ImageFormat::kPtx:
    case ImageFormat::kFatbin:
    case ImageFormat::kCubin:
      return Vendor::kNvidia;
    case ImageFormat::kAmdCodeObject:
    case ImageFormat::kOffloadBundle:
      return Vendor::kAmd;
    default:
      return std::nullopt;
  }
}

// A device between two resets. A reset destroys all that was made on it, and
// the driver may then give the same handles to other code.
struct Context {
  int device = 0;
  uint64_t id = 0;  // 0 if the driver cannot tell, or the device is not in use.

  bool operator==(const Context&) const = default;
};

// What a driver must be able to do for reuse to be invisible to the program.
// All of it is about the thread's device.
class PoolSupport {
 public:
  // Makes `calls`, which the program has not asked for, so that they do not
  // invalidate a graph that it is capturing.
  virtual void BesideCaptures(const std::function<void()>& calls) = 0;

  virtual bool IsCapturing(MgpuStream stream) = 0;
  // Gives an idle stream the attributes of a new one. False for a busy one.
  virtual bool Renew(MgpuStream stream) = 0;
  // Makes an event behave as one never recorded, without waiting and without a
  // change to the waits already queued.
  virtual bool Renew(MgpuEvent event) = 0;

  // Waits as the driver's load and unload of a module do, and fails where the
  // unload would.
  virtual Status WaitForDevice() = 0;
  // All that a program can set on the kernels of `module`. Nothing after an
  // error, or for more kernels than `limit`.
  virtual std::optional<std::vector<int>> SaveAttributes(MgpuModule module,
                                                         size_t limit) = 0;
  virtual bool RestoreAttributes(MgpuModule module,
                                 std::span<const int> saved) = 0;
  // The device memory of a variable, if the driver knows the name.
  virtual std::optional<std::span<std::byte>> FindGlobal(MgpuModule module,
                                                         const char* name) = 0;
  // Uses none of the program's streams, and is done when it returns.
  virtual Status CopyNow(void* to, const void* from, size_t bytes) = 0;

 protected:
  ~PoolSupport() = default;
};

// A backend that keeps no handle and checks none. `WithChecksAndPools` adds the
// rest.
//
// Launch sizes have been checked to fit 32 bits. Once the vendor's library has
// shut down, at exit, every call succeeds, does nothing and gives null.
class Driver : public Backend {
 public:
  virtual Vendor vendor() const = 0;
  virtual int CurrentDevice() = 0;
  // The `Context::id` that `device` has now. No id comes twice.
  virtual uint64_t ContextId(int /*device*/) { return 0; }
  // Without it nothing is pooled.
  virtual PoolSupport* pool_support() { return nullptr; }

  Context CurrentContext() {
    const int device = CurrentDevice();
    return {device, ContextId(device)};
  }
  bool WasReset(const Context& context) {
    return ContextId(context.device) != context.id;
  }
};

}  // namespace mgpu::driver

#endif  // MGPU_RUNTIME_DRIVER_DRIVER_H_
