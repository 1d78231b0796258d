#include "tools/abi/abi.h"

#include <dlfcn.h>

namespace mgpu::tools {

Result<Abi> Abi::Load(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return Fail(Kind::kUnsupported, "{}", dlerror());
  Abi abi;
  abi.path_ = path;
#define MGPU_FIND(name)                                                   \
  abi.name =                                                              \
      reinterpret_cast<decltype(abi.name)>(dlsym(library, "mgpu" #name)); \
  if (abi.name != nullptr) abi.exported_.insert(#name);
  MGPU_ABI_FUNCTIONS(MGPU_FIND)
  return abi;
}

Status Abi::Require(std::initializer_list<std::string_view> functions) const {
  std::string missing;
  for (const std::string_view function : functions) {
    if (!exported_.contains(function)) missing.append(" mgpu").append(function);
  }
  if (missing.empty()) return {};
  return Fail(Kind::kUnsupported, "{} does not export{}", path_, missing);
}

}  // namespace mgpu::tools
