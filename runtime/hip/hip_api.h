// The functions of libamdhip64 that mgpu calls, and what their errors mean.

#ifndef MGPU_RUNTIME_HIP_HIP_API_H_
#define MGPU_RUNTIME_HIP_HIP_API_H_

#include <hip/hip_runtime_api.h>

#include <cstddef>

#include "runtime/driver/shared_library.h"
#include "runtime/result.h"

// Their binary interface is the same from ROCm 5 to 7, which is not true of
// device properties and attributes.
#define MGPU_HIP_REQUIRED(X) \
  X(hipDeviceGetName)        \
  X(hipDeviceTotalMem)       \
  X(hipEventCreateWithFlags) \
  X(hipEventDestroy)         \
  X(hipEventRecord)          \
  X(hipEventSynchronize)     \
  X(hipFree)                 \
  X(hipGetDevice)            \
  X(hipGetDeviceCount)       \
  X(hipGetErrorName)         \
  X(hipHostRegister)         \
  X(hipHostUnregister)       \
  X(hipMemcpyAsync)          \
  X(hipMemsetD16Async)       \
  X(hipMemsetD32Async)       \
  X(hipModuleGetFunction)    \
  X(hipModuleLaunchKernel)   \
  X(hipModuleLoadData)       \
  X(hipModuleUnload)         \
  X(hipSetDevice)            \
  X(hipStreamCreate)         \
  X(hipStreamDestroy)        \
  X(hipStreamSynchronize)    \
  X(hipStreamWaitEvent)

namespace mgpu::hip {

struct Api {
  // Fails as `CreateHipBackend` does.
  static Result<Api> Load();

  // A call that comes after HIP has shut down, at exit, is no fault.
  Status Check(hipError_t result, const char* call) const {
    if (result == hipSuccess || result == hipErrorDeinitialized) [[likely]] {
      return {};
    }
    return Failed(result, call);
  }

  [[gnu::cold]] Failure Failed(hipError_t result, const char* call) const;

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `function`.
#define MGPU_DECLARE(function) decltype(&::function) function = nullptr;
  MGPU_HIP_REQUIRED(MGPU_DECLARE)
#undef MGPU_DECLARE
  // Templates overload these names, in some releases or in all.
  decltype(static_cast<hipError_t (*)(void**, void*, unsigned)>(
      ::hipHostGetDevicePointer)) hipHostGetDevicePointer = nullptr;
  decltype(static_cast<hipError_t (*)(const void*, dim3, dim3, void**, size_t,
                                      hipStream_t)>(
      ::hipLaunchKernel)) hipLaunchKernel = nullptr;
  decltype(static_cast<hipError_t (*)(void**, size_t)>(::hipMalloc)) hipMalloc =
      nullptr;
  decltype(static_cast<hipError_t (*)(void**, size_t, unsigned)>(
      ::hipMallocManaged)) hipMallocManaged = nullptr;
  // Null in early releases of ROCm 5, whose headers lack it too.
  hipError_t (*hipModuleLaunchCooperativeKernel)(hipFunction_t, unsigned,
                                                 unsigned, unsigned, unsigned,
                                                 unsigned, unsigned, unsigned,
                                                 hipStream_t, void**) = nullptr;
};

}  // namespace mgpu::hip

#endif  // MGPU_RUNTIME_HIP_HIP_API_H_
