#include "runtime/registration/registry.h"

#include <mutex>
#include <unordered_map>

#include "mgpu/mgpu.h"
#include "runtime/backend.h"
#include "runtime/result.h"
#include "support/format.h"

namespace mgpu {

KernelRegistry& KernelRegistry::Get() {
  static auto* const registry = new KernelRegistry;
  return *registry;
}

void KernelRegistry::AddImage(const void* handle, const void* wrapper) {
  const std::lock_guard lock(mutex_);
  images_[handle].wrapper = wrapper;
}

void KernelRegistry::AddKernel(const void* handle, const void* key,
                               const char* name) {
  const std::lock_guard lock(mutex_);
  kernels_[key] = {handle, name != nullptr ? name : ""};
}

MgpuModule KernelRegistry::RemoveImage(const void* handle) {
  const std::lock_guard lock(mutex_);
  std::erase_if(kernels_, [&](const auto& kernel) {
    return kernel.second.handle == handle;
  });
  const auto image = images_.extract(handle);
  return image.empty() ? nullptr : image.mapped().module;
}

Result<MgpuFunction> KernelRegistry::Find(Backend& backend, const void* key) {
  const std::lock_guard lock(mutex_);
  const auto kernel = kernels_.find(key);
  if (kernel == kernels_.end()) {
    return Fail(Kind::kInvalidArgument,
                "no kernel is registered under the host address {}", key)
        .WithAdvice(
            images_.empty()
                ? "The simulator has seen no __cudaRegisterFatBinary. Link "
                  "libmgpu_registration.so, ahead of any CUDA runtime; that "
                  "must be the shared one (`-cudart shared`)."
                : "");
  }
  const auto image = images_.find(kernel->second.handle);
  if (image == images_.end() || image->second.wrapper == nullptr) {
    return Fail(Kind::kInvalidHandle,
                "kernel {} was registered with {}, which stands for no fatbin",
                QuotedSymbol(kernel->second.name), kernel->second.handle);
  }
  auto& [wrapper, module] = image->second;
  if (module == nullptr) {
    MGPU_ASSIGN_OR_RETURN(module, backend.LoadModule({.data = wrapper}));
  }
  return backend.GetFunction(module, kernel->second.name.c_str());
}

}  // namespace mgpu
