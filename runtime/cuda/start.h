// Starting NVIDIA's driver, which needs none of CUDA's headers.

#ifndef MGPU_RUNTIME_CUDA_START_H_
#define MGPU_RUNTIME_CUDA_START_H_

#include "runtime/driver/shared_library.h"
#include "runtime/result.h"

namespace mgpu::cuda {

// Opens libcuda.so.1 and calls `cuInit`. Fails with kUnsupported if there is no
// driver or no device, and with kDriverError for any other reason.
Result<driver::SharedLibrary> StartDriver();

}  // namespace mgpu::cuda

#endif  // MGPU_RUNTIME_CUDA_START_H_
