// Stands in for the backend where CUDA's headers are missing.

#include <memory>

#include "runtime/backend.h"
#include "runtime/cuda/cuda_backend.h"
#include "runtime/cuda/start.h"
#include "runtime/result.h"

namespace mgpu {

Result<std::unique_ptr<Backend>> CreateCudaBackend(const BackendContext&) {
  MGPU_RETURN_IF_ERROR(cuda::StartDriver());
  return Fail(Kind::kDriverError,
              "left out of this build, which found no cuda.h (set CUDA_HOME "
              "and build again)");
}

}  // namespace mgpu
