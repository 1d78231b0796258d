// All that the CUDA and HIP backends have in common.

#ifndef MGPU_RUNTIME_DRIVER_DRIVER_BACKEND_H_
#define MGPU_RUNTIME_DRIVER_DRIVER_BACKEND_H_

#include <memory>

#include "runtime/backend.h"
#include "runtime/driver/driver.h"

namespace mgpu::driver {

// Adds to a vendor's `Driver` the checks of handles, images and launch sizes
// and, if the options and the driver allow, the reuse of streams, events and
// modules. Handles stay the vendor's own, and foreign ones pass through.
std::unique_ptr<Backend> WithChecksAndPools(std::unique_ptr<Driver> driver,
                                            const BackendContext& context);

}  // namespace mgpu::driver

#endif  // MGPU_RUNTIME_DRIVER_DRIVER_BACKEND_H_
