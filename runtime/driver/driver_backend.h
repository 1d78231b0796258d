// All that the CUDA and HIP backends have in common.

#ifndef MGPU_RUNTIME_DRIVER_DRIVER_BACKEND_H_
#define MGPU_RUNTIME_DRIVER_DRIVER_BACKEND_H_

#include <cstddef>
#include <memory>

#include "runtime/backend.h"
#include "runtime/driver/driver.h"

namespace mgpu::driver {

// How many destroyed handles are kept.
inline constexpr size_t kMaxPooledStreams = 32;
inline constexpr size_t kMaxPooledEvents = 1024;

// Adds to `driver` the checks of handles and launch sizes and, if
// `context.options.pool` is set, the reuse of streams, events, memory and
// modules. Handles stay the vendor's own, and foreign ones pass through.
std::unique_ptr<Backend> MakeDriverBackend(std::unique_ptr<Driver> driver,
                                           const BackendContext& context);

}  // namespace mgpu::driver

#endif  // MGPU_RUNTIME_DRIVER_DRIVER_BACKEND_H_
