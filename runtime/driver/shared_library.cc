#include "runtime/driver/shared_library.h"

#include <dlfcn.h>

#include <string>
#include <vector>

#include "runtime/result.h"
#include "runtime/text.h"

namespace mgpu::driver {

Result<SharedLibrary> SharedLibrary::Open(
    const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
      return SharedLibrary(handle, name);
    }
  }
  std::string reason;
  for (const std::string& name : names) {
    if (void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
      return SharedLibrary(handle, name);
    }
    // A library that is there but broken says more than one that is absent.
    const std::string error = dlerror();
    if (reason.empty() || !error.starts_with(name + ": cannot open")) {
      reason = error;
    }
  }
  return Fail(Kind::kUnsupported, "no driver library could be loaded ({})",
              reason);
}

Status SharedLibrary::CheckComplete() const {
  if (missing_.empty()) return {};
  return Fail(Kind::kUnsupported, "{} is too old or not a driver: it lacks {}",
              name_, Join(missing_, ", "));
}

void* SharedLibrary::Address(const char* symbol) const {
  return dlsym(handle_, symbol);
}

}  // namespace mgpu::driver
