#include "runtime/hip/hip_api.h"

#include <hip/hip_runtime_api.h>

#include "runtime/driver/shared_library.h"
#include "runtime/hip/library.h"
#include "runtime/result.h"

namespace mgpu::hip {
namespace {

Kind KindOf(hipError_t result) {
  switch (result) {
    case hipErrorOutOfMemory:
      return Kind::kOutOfMemory;
    case hipErrorContextIsDestroyed:
    case hipErrorInvalidHandle:
      return Kind::kInvalidHandle;
    case hipErrorCooperativeLaunchTooLarge:
    case hipErrorHostMemoryAlreadyRegistered:
    case hipErrorHostMemoryNotRegistered:
    case hipErrorInvalidConfiguration:
    case hipErrorInvalidDevice:
    case hipErrorInvalidDeviceFunction:
    case hipErrorInvalidDevicePointer:
    case hipErrorInvalidImage:
    case hipErrorInvalidKernelFile:
    case hipErrorInvalidValue:
    case hipErrorLaunchOutOfResources:
    case hipErrorNoBinaryForGpu:
    case hipErrorNotFound:
      return Kind::kInvalidArgument;
    case hipErrorAssert:
      return Kind::kDeviceAssert;
    case hipErrorIllegalAddress:
      return Kind::kOutOfBounds;
    default:
      return Kind::kDriverError;
  }
}

}  // namespace

Result<Api> Api::Load() {
  MGPU_ASSIGN_OR_RETURN(auto library, OpenLibrary());
  Api api;
#define MGPU_REQUIRE(name) library.Require(MGPU_SYMBOL_NAME(name), api.name);
  MGPU_HIP_REQUIRED(MGPU_REQUIRE)
  MGPU_REQUIRE(hipHostGetDevicePointer)
  MGPU_REQUIRE(hipLaunchKernel)
  MGPU_REQUIRE(hipMalloc)
  MGPU_REQUIRE(hipMallocManaged)
  library.Find("hipModuleLaunchCooperativeKernel",
               api.hipModuleLaunchCooperativeKernel);
  MGPU_RETURN_IF_ERROR(library.CheckComplete());
  return api;
}

Failure Api::Failed(hipError_t result, const char* call) const {
  return Fail(KindOf(result), "{} failed with {}", call,
              hipGetErrorName(result));
}

}  // namespace mgpu::hip
