// What the families that steer threads have in common.

#ifndef MGPU_SIM_PTX_ISA_SIMT_CONTROL_H_
#define MGPU_SIM_PTX_ISA_SIMT_CONTROL_H_

#include <cstdint>

#include "sim/machine/block.h"
#include "sim/machine/op.h"
#include "sim/ptx/lower/decoder.h"

namespace mgpu::sim::ptx {

// Sends each active lane to `find(value, lane)` for its value of `op->a`. That
// returns null if it has faulted the block.
template <typename Find>
const Op* JumpByValue(Block& block, const Op* op, Find find) {
  Flow& flow = block.flow();
  while (true) {
    const uint32_t first = flow.active().Lowest();
    const uint64_t value = block.ReadLane(op->a, first);
    const Op* target = find(value, first);
    if (target == nullptr) return op;
    if (block[op->a].form == Form::kUniform) return flow.Jump(target);
    LaneMask same;
    flow.active().ForEach([&](uint32_t lane) {
      if (block.ReadLane(op->a, lane) == value) same.Add(lane);
    });
    if (same == flow.active()) return flow.Jump(target);
    flow.Send(same, target);
  }
}

void EmitExit(Decoder& d);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_SIMT_CONTROL_H_
