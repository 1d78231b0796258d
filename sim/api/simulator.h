// The front door for the `mgpu*` calls: the simulated device as a `Backend`.

#ifndef MGPU_SIM_API_SIMULATOR_H_
#define MGPU_SIM_API_SIMULATOR_H_

#include <memory>

#include "runtime/backend.h"
#include "runtime/result.h"
#include "sim/stream/observer.h"

namespace mgpu::sim {

// Makes a `Device` of its own, and fails as `Device::Create` does.
Result<std::unique_ptr<Backend>> CreateSimulator(
    const BackendContext& context,
    const ObserverFactory& observer_factory = {});

}  // namespace mgpu::sim

#endif  // MGPU_SIM_API_SIMULATOR_H_
