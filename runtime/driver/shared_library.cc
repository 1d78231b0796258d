#include "runtime/driver/shared_library.h"

#include <dlfcn.h>

#include <cerrno>
#include <cstring>
#include <string>
#include <vector>

#include "runtime/result.h"
#include "support/text.h"

namespace mgpu::driver {

Result<SharedLibrary> SharedLibrary::Open(
    const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    if (void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
      return SharedLibrary(handle, name);
    }
  }
  for (const std::string& name : names) {
    if (void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
      return SharedLibrary(handle, name);
    }
    // The message names the file that is missing, which may be a dependency.
    const std::string error = dlerror();
    if (!error.starts_with(name + ": ") ||
        !error.ends_with(std::strerror(ENOENT))) {
      return Fail(Kind::kDriverError, "{} cannot be loaded: {}", name, error);
    }
  }
  return Fail(Kind::kUnsupported, "there is no {}", Join(names, " or "));
}

Status SharedLibrary::CheckComplete() const {
  if (missing_.empty()) return {};
  return Fail(Kind::kDriverError, "{} is too old or not a driver: it lacks {}",
              name_, Join(missing_, ", "));
}

void* SharedLibrary::Address(const char* symbol) const {
  return dlsym(handle_, symbol);
}

}  // namespace mgpu::driver
