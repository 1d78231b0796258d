// The backend for AMD GPUs. It has never run on AMD hardware.

#ifndef MGPU_RUNTIME_HIP_HIP_BACKEND_H_
#define MGPU_RUNTIME_HIP_HIP_BACKEND_H_

#include <memory>

#include "runtime/backend.h"
#include "runtime/result.h"

namespace mgpu {

// Opens the libamdhip64 of ROCm 5, 6 or 7. The thread's device is HIP's own
// current one. Fails with kUnsupported, and says why, if there is no library or
// no device, or if mgpu was built without HIP's headers.
Result<std::unique_ptr<Backend>> CreateHipBackend(
    const BackendContext& context);

}  // namespace mgpu

#endif  // MGPU_RUNTIME_HIP_HIP_BACKEND_H_
