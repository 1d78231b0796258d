// The kernels that the program has registered, for a backend that has no vendor
// runtime to ask.

#ifndef MGPU_RUNTIME_REGISTRATION_REGISTRY_H_
#define MGPU_RUNTIME_REGISTRATION_REGISTRY_H_

#include <mutex>
#include <string>
#include <unordered_map>

#include "mgpu/mgpu.h"
#include "runtime/backend.h"
#include "runtime/result.h"

namespace mgpu {

// mgpu/registration.h describes the first three methods. Thread-safe.
class KernelRegistry {
 public:
  // The process's registry, which is never destroyed.
  static KernelRegistry& Get();

  void AddImage(const void* handle, const void* wrapper);
  void AddKernel(const void* handle, const void* key, const char* name);
  // Gives the image's module, for the caller to unload, or null if it has none.
  MgpuModule RemoveImage(const void* handle);

  // The kernel that `key` stands for. Loads its image into `backend`, which
  // must be the same in every call, if this is the image's first use.
  Result<MgpuFunction> Find(Backend& backend, const void* key);

 private:
  struct Image {
    const void* wrapper = nullptr;
    MgpuModule module = nullptr;
  };
  struct Kernel {
    const void* handle;
    std::string name;
  };

  std::mutex mutex_;
  std::unordered_map<const void*, Image> images_;
  std::unordered_map<const void*, Kernel> kernels_;
};

}  // namespace mgpu

#endif  // MGPU_RUNTIME_REGISTRATION_REGISTRY_H_
