#include "runtime/cuda/start.h"

#include <unistd.h>

#include <string>
#include <utility>

#include "runtime/driver/shared_library.h"
#include "runtime/result.h"
#include "support/format.h"

namespace mgpu::cuda {
namespace {

// Values of `CUresult`.
constexpr int kStubLibrary = 34;
constexpr int kNoDevice = 100;

std::string Describe(const driver::SharedLibrary& library, int error) {
  std::string text = Format("error {}", error);
  for (const char* symbol : {"cuGetErrorName", "cuGetErrorString"}) {
    int (*get)(int, const char**) = nullptr;
    const char* words = nullptr;
    library.Find(symbol, get);
    if (get != nullptr && get(error, &words) == 0 && words != nullptr) {
      text += Format(", {}", words);
    }
  }
  return text;
}

}  // namespace

Result<driver::SharedLibrary> StartDriver() {
  // Beside the kernel's driver, a missing library or the stub hides a GPU.
  const Kind if_absent = access("/dev/nvidiactl", F_OK) == 0
                             ? Kind::kDriverError
                             : Kind::kUnsupported;
  auto opened = driver::SharedLibrary::Open({"libcuda.so.1"});
  if (!opened && opened.error().kind == Kind::kUnsupported)
    opened.error().kind = if_absent;
  MGPU_ASSIGN_OR_RETURN(auto library, std::move(opened));
  int (*init)(unsigned) = nullptr;
  library.Require("cuInit", init);
  MGPU_RETURN_IF_ERROR(library.CheckComplete());
  const int error = init(0);
  if (error == 0) return library;
  if (error == kStubLibrary) {
    return Fail(if_absent,
                "libcuda.so.1 is the CUDA Toolkit's stub and not a driver "
                "(CUDA_ERROR_STUB_LIBRARY)");
  }
  return Fail(error == kNoDevice ? Kind::kUnsupported : Kind::kDriverError,
              "cuInit failed with {}", Describe(library, error));
}

}  // namespace mgpu::cuda
