// The backend that needs no GPU.

#ifndef MGPU_SIM_API_SIMULATOR_H_
#define MGPU_SIM_API_SIMULATOR_H_

#include <memory>

#include "runtime/backend.h"
#include "runtime/result.h"
#include "sim/stream/observer.h"

namespace mgpu::sim {

// Starts no thread and reserves no memory. `observer_factory` makes whoever is
// to watch the program, and may be empty. Fails with kInvalidArgument if the
// options' replay token is damaged or their schedule log cannot be written.
Result<std::unique_ptr<Backend>> CreateSimulator(
    const BackendContext& context,
    const ObserverFactory& observer_factory = {});

}  // namespace mgpu::sim

#endif  // MGPU_SIM_API_SIMULATOR_H_
