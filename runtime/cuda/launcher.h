// CUDA's four ways to launch a kernel.

#ifndef MGPU_RUNTIME_CUDA_LAUNCHER_H_
#define MGPU_RUNTIME_CUDA_LAUNCHER_H_

#include <cuda.h>

#include "mgpu/mgpu.h"
#include "runtime/backend.h"
#include "runtime/cuda/cuda_api.h"
#include "runtime/driver/program_symbols.h"
#include "runtime/result.h"

namespace mgpu::cuda {

// The stream's context must be current, and the sizes fit 32 bits. Thread-safe.
class Launcher {
 public:
  explicit Launcher(const Api& api) : api_(api) {}

  Status Launch(MgpuFunction handle, const LaunchConfig& config,
                MgpuStream stream) const;
  // Through the CUDA runtime of the file that holds `key`.
  Status LaunchRegistered(const void* key, const LaunchConfig& config,
                          MgpuStream stream);

 private:
  Status AllowSharedMemory(CUfunction function, int bytes) const;
  Status LaunchClusters(CUfunction function, const LaunchConfig& config,
                        MgpuStream stream) const;
  Status CheckRuntime(int error, const void* key);

  const Api api_;
  driver::RuntimeFunction launch_kernel_{"cudaLaunchKernel"};
  driver::RuntimeFunction error_name_{"cudaGetErrorName"};
};

}  // namespace mgpu::cuda

#endif  // MGPU_RUNTIME_CUDA_LAUNCHER_H_
