#include "tools/abi/abi.h"

#include <dlfcn.h>

#include <string>

namespace mgpu::conformance {

std::string Abi::Load(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_GLOBAL);
  if (library == nullptr) return dlerror();
  std::string missing;
#define MGPU_FIND(name) \
  name = reinterpret_cast<decltype(name)>(dlsym(library, "mgpu" #name));
#define MGPU_REQUIRE(name) \
  MGPU_FIND(name)          \
  if ((name) == nullptr) missing += " mgpu" #name;
  MGPU_ABI_REQUIRED(MGPU_REQUIRE)
  MGPU_ABI_OPTIONAL(MGPU_FIND)
  return missing.empty() ? "" : path + " does not export" + missing;
}

}  // namespace mgpu::conformance
