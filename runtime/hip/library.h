// Finding HIP's library, which needs none of its headers.

#ifndef MGPU_RUNTIME_HIP_LIBRARY_H_
#define MGPU_RUNTIME_HIP_LIBRARY_H_

#include "runtime/driver/shared_library.h"
#include "runtime/result.h"

namespace mgpu::hip {

// The libamdhip64 that the program has loaded, else that of $ROCM_PATH, else
// the system's, else that of /opt/rocm. Fails as `SharedLibrary::Open` does.
Result<driver::SharedLibrary> OpenLibrary();

}  // namespace mgpu::hip

#endif  // MGPU_RUNTIME_HIP_LIBRARY_H_
