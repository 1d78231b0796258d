// The backend for NVIDIA GPUs.

#ifndef MGPU_RUNTIME_CUDA_CUDA_BACKEND_H_
#define MGPU_RUNTIME_CUDA_CUDA_BACKEND_H_

#include <memory>

#include "runtime/backend.h"
#include "runtime/result.h"

namespace mgpu {

// Opens libcuda.so.1 and works in each device's primary context, which it
// retains on first use. Every call leaves the caller's current context as it
// was. Fails with kUnsupported if there is no driver or no device, and with
// kDriverError if there may be a GPU that cannot be used: the driver is broken
// or too old, or mgpu was built without CUDA's headers.
Result<std::unique_ptr<Backend>> CreateCudaBackend(
    const BackendContext& context);

}  // namespace mgpu

#endif  // MGPU_RUNTIME_CUDA_CUDA_BACKEND_H_
