// All the checkers, as the one observer that the simulator is given.

#ifndef MGPU_SIM_CHECK_CHECKER_H_
#define MGPU_SIM_CHECK_CHECKER_H_

#include <memory>

#include "runtime/backend.h"
#include "sim/stream/observer.h"

namespace mgpu::sim {

// An `ObserverFactory`. With checks off, the observer reports nothing but the
// host's accesses to device memory, which the program could not survive.
std::unique_ptr<Observer> CreateChecker(const BackendContext& context,
                                        Simulation& simulation);

}  // namespace mgpu::sim

#endif  // MGPU_SIM_CHECK_CHECKER_H_
