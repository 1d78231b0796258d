// What the instruction that faulted was about to do.

#ifndef MGPU_SIM_CHECK_HOST_FAULTING_ACCESS_H_
#define MGPU_SIM_CHECK_HOST_FAULTING_ACCESS_H_

#include <ucontext.h>

#include <cstdint>

#include "runtime/backend.h"

namespace mgpu::sim::host {

// Only the byte at `address` is known. Its place is in the program's own code,
// even if the instruction is in the C or C++ library or in MLIR's support
// libraries. Must be called in the signal's handler.
HostAccess FaultingAccess(uintptr_t address, const ucontext_t& context);

}  // namespace mgpu::sim::host

#endif  // MGPU_SIM_CHECK_HOST_FAULTING_ACCESS_H_
