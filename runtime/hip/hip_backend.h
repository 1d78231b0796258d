// The backend for AMD GPUs. It has never run on AMD hardware.

#ifndef MGPU_RUNTIME_HIP_HIP_BACKEND_H_
#define MGPU_RUNTIME_HIP_HIP_BACKEND_H_

#include <memory>

#include "runtime/backend.h"
#include "runtime/result.h"

namespace mgpu {

// Opens the libamdhip64 of ROCm 5, 6 or 7. Fails with kUnsupported if there is
// no library or no device, and with kDriverError if there may be a GPU that
// cannot be used: the library is broken or too old, the user may not open the
// device, or mgpu was built without HIP's headers.
Result<std::unique_ptr<Backend>> CreateHipBackend(
    const BackendContext& context);

}  // namespace mgpu

#endif  // MGPU_RUNTIME_HIP_HIP_BACKEND_H_
