// Groups of asynchronous accesses. Only observers need to hear of them.

#ifndef MGPU_SIM_PTX_ISA_ASYNC_GROUPS_H_
#define MGPU_SIM_PTX_ISA_ASYNC_GROUPS_H_

#include <cstdint>

#include "sim/kernel/observer.h"
#include "sim/ptx/lower/decoder.h"

namespace mgpu::sim::ptx {

void EmitCommit(Decoder& d, Completion group);
// Waits for all but the `pending` latest groups.
void EmitWait(Decoder& d, Completion group, uint64_t pending,
              bool reads_only = false);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_ASYNC_GROUPS_H_
