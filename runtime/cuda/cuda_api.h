// The functions of libcuda that mgpu calls, and what their errors mean.

#ifndef MGPU_RUNTIME_CUDA_CUDA_API_H_
#define MGPU_RUNTIME_CUDA_CUDA_API_H_

#include <cuda.h>

#include "mgpu/mgpu.h"
#include "runtime/driver/shared_library.h"
#include "runtime/result.h"

#define MGPU_CUDA_REQUIRED(X)  \
  X(cuCtxGetApiVersion)        \
  X(cuCtxPopCurrent)           \
  X(cuCtxPushCurrent)          \
  X(cuDeviceGet)               \
  X(cuDeviceGetAttribute)      \
  X(cuDeviceGetCount)          \
  X(cuDeviceGetName)           \
  X(cuDevicePrimaryCtxRetain)  \
  X(cuDeviceTotalMem)          \
  X(cuDriverGetVersion)        \
  X(cuEventCreate)             \
  X(cuEventDestroy)            \
  X(cuEventRecord)             \
  X(cuEventSynchronize)        \
  X(cuFuncGetAttribute)        \
  X(cuFuncSetAttribute)        \
  X(cuGetErrorName)            \
  X(cuGetErrorString)          \
  X(cuLaunchCooperativeKernel) \
  X(cuLaunchKernel)            \
  X(cuMemAlloc)                \
  X(cuMemAllocManaged)         \
  X(cuMemFree)                 \
  X(cuMemHostGetDevicePointer) \
  X(cuMemHostRegister)         \
  X(cuMemHostUnregister)       \
  X(cuMemcpyAsync)             \
  X(cuMemsetD16Async)          \
  X(cuMemsetD32Async)          \
  X(cuModuleGetFunction)       \
  X(cuModuleGetGlobal)         \
  X(cuModuleLoadDataEx)        \
  X(cuModuleUnload)            \
  X(cuStreamCreate)            \
  X(cuStreamDestroy)           \
  X(cuStreamGetCtx)            \
  X(cuStreamQuery)             \
  X(cuStreamSynchronize)       \
  X(cuStreamWaitEvent)

// Null in drivers before CUDA 12, or an earlier version for some.
#define MGPU_CUDA_OPTIONAL(X) \
  X(cuCtxGetId)               \
  X(cuFuncSetCacheConfig)     \
  X(cuLaunchKernelEx)         \
  X(cuStreamCopyAttributes)   \
  X(cuStreamGetFlags)         \
  X(cuStreamIsCapturing)      \
  X(cuTensorMapEncodeTiled)   \
  X(cuThreadExchangeStreamCaptureMode)

namespace mgpu::cuda {

inline CUmodule Native(MgpuModule handle) {
  return reinterpret_cast<CUmodule>(handle);
}
inline CUstream Native(MgpuStream handle) {
  return reinterpret_cast<CUstream>(handle);
}
inline CUevent Native(MgpuEvent handle) {
  return reinterpret_cast<CUevent>(handle);
}
inline CUdeviceptr Address(const void* pointer) {
  return reinterpret_cast<CUdeviceptr>(pointer);
}

struct Api {
  // Also starts the driver. Fails as `CreateCudaBackend` does.
  static Result<Api> Load();

  // The driver shuts down in an exit handler of its own, and MLIR unloads its
  // modules later still. That is no fault of the program's.
  Status Check(CUresult result, const char* call) const {
    if (result == CUDA_SUCCESS || result == CUDA_ERROR_DEINITIALIZED)
        [[likely]] {
      return {};
    }
    return Failed(result, call);
  }

  [[gnu::cold]] Failure Failed(CUresult result, const char* call) const;

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares `function`.
#define MGPU_DECLARE(function) decltype(&::function) function = nullptr;
  MGPU_CUDA_REQUIRED(MGPU_DECLARE)
  MGPU_CUDA_OPTIONAL(MGPU_DECLARE)
#undef MGPU_DECLARE
  // Null before CUDA 12.4, whose headers lack them too.
  CUresult (*cuFuncLoad)(CUfunction) = nullptr;
  CUresult (*cuModuleGetFunctionCount)(unsigned*, CUmodule) = nullptr;
  CUresult (*cuModuleEnumerateFunctions)(CUfunction*, unsigned,
                                         CUmodule) = nullptr;
};

}  // namespace mgpu::cuda

#endif  // MGPU_RUNTIME_CUDA_CUDA_API_H_
