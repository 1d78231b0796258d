// The modules that the program has loaded, and those it may soon load again.

#ifndef MGPU_RUNTIME_DRIVER_MODULE_CACHE_H_
#define MGPU_RUNTIME_DRIVER_MODULE_CACHE_H_

#include <cstddef>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "mgpu/mgpu.h"
#include "runtime/driver/driver.h"
#include "runtime/driver/handles.h"
#include "runtime/image/image.h"
#include "runtime/result.h"

namespace mgpu::driver {

// Up to LLVM 20, every launch loads and unloads its module. From an image's
// second load on, its module therefore stays loaded, and the next load gets it
// restored to its first state. Two live loads never share one. Thread-safe; no
// lock is held during a driver call.
class ModuleCache {
 public:
  // How many unloaded modules it remembers, and the size of their images.
  static constexpr size_t kMaxModules = 64;
  static constexpr size_t kMaxBytes = size_t{4} << 20;

  // Keeps `handles` true for modules. With null `pools` it reuses none.
  ModuleCache(Driver& driver, PoolSupport* pools, DriverHandles& handles);

  // Loads onto the thread's device.
  Result<MgpuModule> Load(const Image& image, std::optional<int> jit_level);
  // Also takes a module that other code has loaded.
  Status Unload(MgpuModule handle);
  // The module's instance on the thread's device, which lives as long as it
  // does. From LLVM 21 on, modules load before a program can pick its device.
  Result<MgpuModule> OnCurrentDevice(MgpuModule handle);
  // Gives every idle module back to the driver. False if there was none.
  bool Release();

 private:
  struct Module;

  // Null if no such image has been unloaded from the thread's context.
  std::shared_ptr<Module> TakeIdle(const Image& image,
                                   std::optional<int> jit_level);
  Status LoadAfresh(Module& module);
  Status Renew(Module& module);
  Status Remember(std::shared_ptr<Module> module);
  Status Discard(Module& module);

  Driver& driver_;
  PoolSupport* const pools_;
  DriverHandles& handles_;
  std::mutex mutex_;
  std::unordered_map<MgpuModule, std::shared_ptr<Module>> in_use_;
  std::deque<std::shared_ptr<Module>> idle_;  // Oldest first.
  size_t idle_bytes_ = 0;
};

}  // namespace mgpu::driver

#endif  // MGPU_RUNTIME_DRIVER_MODULE_CACHE_H_
