#include "runtime/hip/library.h"

#include <cstdlib>
#include <string>
#include <vector>

#include "runtime/driver/shared_library.h"
#include "runtime/result.h"
#include "support/format.h"

namespace mgpu::hip {

Result<driver::SharedLibrary> OpenLibrary() {
  std::vector<std::string> names;
  const auto add = [&](const std::string& directory) {
    for (const char* version : {"", ".7", ".6", ".5"}) {
      names.push_back(Format("{}libamdhip64.so{}", directory, version));
    }
  };
  const char* rocm = std::getenv("ROCM_PATH");
  if (rocm != nullptr && *rocm != '\0') add(Format("{}/lib/", rocm));
  names.insert(names.end(),
               {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"});
  // ROCm's own packages do not put their directory on the loader's path.
  add("/opt/rocm/lib/");
  auto library = driver::SharedLibrary::Open(names);
  if (library || library.error().kind != Kind::kUnsupported) return library;
  return Fail(Kind::kUnsupported,
              "there is no libamdhip64 of ROCm 5 to 7 in $ROCM_PATH/lib, on "
              "the loader's path or in /opt/rocm/lib");
}

}  // namespace mgpu::hip
