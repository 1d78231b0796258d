#include "runtime/cuda/cuda_api.h"

#include <cuda.h>

#include "runtime/cuda/start.h"
#include "runtime/driver/shared_library.h"
#include "runtime/result.h"

namespace mgpu::cuda {
namespace {

Kind KindOf(CUresult result) {
  switch (result) {
    case CUDA_ERROR_OUT_OF_MEMORY:
      return Kind::kOutOfMemory;
    case CUDA_ERROR_CONTEXT_IS_DESTROYED:
    case CUDA_ERROR_INVALID_HANDLE:
      return Kind::kInvalidHandle;
    case CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE:
    case CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED:
    case CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED:
    case CUDA_ERROR_INVALID_CLUSTER_SIZE:
    case CUDA_ERROR_INVALID_DEVICE:
    case CUDA_ERROR_INVALID_IMAGE:
    case CUDA_ERROR_INVALID_PTX:
    case CUDA_ERROR_INVALID_VALUE:
    case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES:
    case CUDA_ERROR_NOT_FOUND:
    case CUDA_ERROR_NO_BINARY_FOR_GPU:
    case CUDA_ERROR_UNSUPPORTED_PTX_VERSION:
      return Kind::kInvalidArgument;
    case CUDA_ERROR_ASSERT:
      return Kind::kDeviceAssert;
    case CUDA_ERROR_ILLEGAL_ADDRESS:
      return Kind::kOutOfBounds;
    case CUDA_ERROR_MISALIGNED_ADDRESS:
      return Kind::kMisaligned;
    default:
      return Kind::kDriverError;
  }
}

}  // namespace

Result<Api> Api::Load() {
  MGPU_ASSIGN_OR_RETURN(auto library, StartDriver());
  Api api;
#define MGPU_REQUIRE(name) library.Require(MGPU_SYMBOL_NAME(name), api.name);
#define MGPU_FIND(name) library.Find(MGPU_SYMBOL_NAME(name), api.name);
  MGPU_CUDA_REQUIRED(MGPU_REQUIRE)
  MGPU_CUDA_OPTIONAL(MGPU_FIND)
  MGPU_FIND(cuFuncLoad)
  MGPU_FIND(cuModuleGetFunctionCount)
  MGPU_FIND(cuModuleEnumerateFunctions)
  MGPU_RETURN_IF_ERROR(library.CheckComplete());
  return api;
}

Failure Api::Failed(CUresult result, const char* call) const {
  const char* name = nullptr;
  const char* meaning = nullptr;
  if (cuGetErrorName(result, &name) != CUDA_SUCCESS ||
      cuGetErrorString(result, &meaning) != CUDA_SUCCESS) {
    return Fail(KindOf(result), "{} failed with error {}", call,
                static_cast<int>(result));
  }
  return Fail(KindOf(result), "{} failed with {} ({})", call, name, meaning);
}

}  // namespace mgpu::cuda
