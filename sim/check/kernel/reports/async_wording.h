// Puts the misuse of asynchronous work into the user's terms.

#ifndef MGPU_SIM_CHECK_KERNEL_REPORTS_ASYNC_WORDING_H_
#define MGPU_SIM_CHECK_KERNEL_REPORTS_ASYNC_WORDING_H_

#include <cstdint>
#include <optional>
#include <string>

#include "runtime/call.h"
#include "runtime/finding.h"
#include "sim/check/kernel/history/in_flight.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/kernel/observer.h"
#include "sim/memory/buffer.h"

namespace mgpu::sim::kernel {

// Names the wait that ends `earlier`, if that is an asynchronous access, or
// what must follow that wait if it is no longer `in_flight`.
std::optional<std::string> AdviseWait(const LaunchInfo& launch,
                                      const AccessRecord& earlier,
                                      bool in_flight);

Finding DescribeMissingProxyFence(const LaunchInfo& launch, const Call& call,
                                  const Buffer* buffer,
                                  const Conflict& conflict);

// `block` has exited, and `visit` was to its shared memory.
Finding DescribeEarlyExit(const LaunchInfo& launch, const Call& call,
                          uint32_t block, const AsyncAccess& visit);

// `block` has exited with no wait for its own `copy`.
Finding DescribeAbandonedCopy(const LaunchInfo& launch, const Call& call,
                              uint32_t block, const AsyncAccess& copy);

// Nothing orders the `use` of a barrier in shared memory after its `setup`.
Finding DescribeEarlyBarrierUse(const LaunchInfo& launch, const Call& call,
                                const AsyncAccess& setup,
                                const Conflict::Party& use);

Finding DescribeRegisterHazard(const LaunchInfo& launch, const Call& call,
                               uint32_t block, const RegisterHazard& hazard);

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_REPORTS_ASYNC_WORDING_H_
