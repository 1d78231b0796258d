// Puts what the checker found into the user's terms.

#ifndef MGPU_SIM_CHECK_KERNEL_REPORTS_WORDING_H_
#define MGPU_SIM_CHECK_KERNEL_REPORTS_WORDING_H_

#include <cstdint>
#include <string>

#include "runtime/call.h"
#include "runtime/finding.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/kernel/observer.h"
#include "sim/memory/buffer.h"

namespace mgpu::sim::kernel {

// Where a shared address's variable starts. Dynamic shared memory is one.
uint32_t SharedVariableStart(const KernelInfo& kernel, uint64_t address);

// Shown as "thread 5 of block 0" or "thread (5, 2) of block (0, 1)".
Actor ThreadActor(const LaunchInfo& launch, uint32_t block, uint32_t thread);

// The parts of a finding.
std::string DescribeBytes(const KernelInfo& kernel, const Buffer* buffer,
                          ByteRange bytes);
Note DescribeAccess(const LaunchInfo& launch, const Conflict::Party& party,
                    bool in_flight);
Note DescribeLaunch(const LaunchInfo& launch, const Call& call);

// `buffer` is null for shared memory. `call` made the launch.
Finding DescribeRace(const LaunchInfo& launch, const Call& call,
                     const Buffer* buffer, const Conflict& conflict);

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_REPORTS_WORDING_H_
