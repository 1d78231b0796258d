// Stands in for the backend where HIP's headers are missing.

#include <memory>

#include "runtime/backend.h"
#include "runtime/hip/hip_backend.h"
#include "runtime/hip/library.h"
#include "runtime/result.h"

namespace mgpu {

Result<std::unique_ptr<Backend>> CreateHipBackend(const BackendContext&) {
  MGPU_RETURN_IF_ERROR(hip::OpenLibrary());
  return Fail(Kind::kDriverError,
              "left out of this build, which found no hip/hip_runtime_api.h "
              "(install libamdhip64-dev or set ROCM_PATH, and build again)");
}

}  // namespace mgpu
