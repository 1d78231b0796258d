// The modules that the program has loaded, and those it may soon load again.

#ifndef MGPU_RUNTIME_DRIVER_MODULE_CACHE_H_
#define MGPU_RUNTIME_DRIVER_MODULE_CACHE_H_

#include <cstddef>
#include <deque>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "mgpu/mgpu.h"
#include "runtime/backend.h"
#include "runtime/driver/driver.h"
#include "runtime/driver/handle_table.h"
#include "runtime/driver/recent_sizes.h"
#include "runtime/driver/record_memory.h"
#include "runtime/result.h"

namespace mgpu::driver {

// Up to LLVM 20, every launch loads and unloads its module. An unloaded module
// is therefore kept, and given to the next load of the same bytes with its
// variables reset. Two live loads never share one. Thread-safe; no lock is held
// during a driver call.
class ModuleCache {
 public:
  // What the cache may hold. The oldest modules make room for one that comes
  // again.
  static constexpr size_t kMaxModules = 256;
  static constexpr size_t kMaxBytes = size_t{64} << 20;

  // Keeps `handles` true for modules. Unless `enabled`, it reuses none.
  ModuleCache(Driver& driver, HandleTable& handles, bool enabled);
  ~ModuleCache();

  // Loads onto the thread's device.
  Result<MgpuModule> Load(const ModuleImage& source);
  // Waits for the device, as the driver's unload does. Gives nothing for a
  // module that is not a live one from `Load`.
  std::optional<Status> Unload(MgpuModule handle);
  // The module's instance on the thread's device, which lives as long as it
  // does. From LLVM 21 on, modules load before a program can pick its device.
  Result<MgpuModule> OnCurrentDevice(MgpuModule handle);
  // Gives every idle module back to the driver. False if there was none.
  bool Release();

 private:
  struct Module;

  // `is_image` says whether a module holds the image that is being loaded.
  template <typename IsImage>
  std::shared_ptr<Module> TakeIdle(const ModuleImage& source, IsImage is_image);
  Result<std::shared_ptr<Module>> TakeOrMake(const ModuleImage& source);
  Status Renew(Module& module);
  bool IsWorthKeeping(const Module& module);
  Status Keep(std::shared_ptr<Module> module);
  Status Discard(Module& module);

  Driver& driver_;
  HandleTable& handles_;
  const bool enabled_;
  std::mutex mutex_;
  // Scattered among the driver's own data, thousands of modules' records would
  // take a quarter as long to free as the modules take to unload.
  RecordMemory records_;
  std::pmr::unordered_map<MgpuModule, std::shared_ptr<Module>> in_use_{
      &records_};
  std::deque<std::shared_ptr<Module>> idle_;  // Oldest first.
  size_t idle_bytes_ = 0;
  RecentSizes refused_;
};

}  // namespace mgpu::driver

#endif  // MGPU_RUNTIME_DRIVER_MODULE_CACHE_H_
