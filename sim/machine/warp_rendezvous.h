// Threads of a warp that wait for each other, wherever in the code they are.

#ifndef MGPU_SIM_MACHINE_WARP_RENDEZVOUS_H_
#define MGPU_SIM_MACHINE_WARP_RENDEZVOUS_H_

#include <array>
#include <cstdint>
#include <vector>

#include "sim/kernel/lanes.h"
#include "sim/machine/block.h"
#include "sim/machine/op.h"

namespace mgpu::sim::exec {

// What a warp's threads bring to a meeting, and what they take from it.
struct Exchange {
  std::array<std::array<uint64_t, kWarpLanes>, 3> operands;
  std::array<uint32_t, kWarpLanes> results;
  uint32_t flags;  // A predicate result for each lane.
};

// A reason to meet. Threads meet only if they name the same object.
struct Collective {
  // Sets the results of `members`, and returns their flags. May be null.
  uint32_t (*compute)(uint32_t members, Exchange& exchange) = nullptr;
  bool observed = true;
};

// Ends an op at which lanes meet: those of `released` go on, whether they are
// active or have been waiting, and the other active lanes wait.
const Op* Release(Block& block, const Op* op, const LaneMask& released);

// Whether each warp that has an active lane has all its live lanes active.
bool WarpsAreWhole(Block& block);

class WarpRendezvous : public BlockExtension {
 public:
  // The active lanes arrive. `op.inputs` are the mask of members, then up to
  // three operands; with no inputs, the whole warp must come. Each lane goes on
  // to the next op once its members have come.
  const Op* Arrive(Block& block, const Op* op, const Collective& collective);
  // If the active lanes of `warp` have come from a meeting that computed
  // something, returns its results, once. Else null.
  const Exchange* TakeResults(Block& block, uint32_t warp);
  bool HasResults() const;

  // The active lanes wait until their warpgroups are whole.
  const Op* ArriveInWarpgroups(Block& block, const Op* op);

  void OnExit(Block& block) override;

 private:
  struct Warp {
    uint32_t waiting;
    uint32_t with_results;
    std::array<uint32_t, kWarpLanes> members;
    std::array<const Op*, kWarpLanes> ops;
    std::array<const Collective*, kWarpLanes> collectives;
    Exchange exchange;
  };

  // Ends the meetings that are complete, and returns who was in them.
  LaneMask Settle(Block& block, uint32_t warps);
  LaneMask SettleWarpgroups(Block& block);

  std::vector<Warp> warps_;
  LaneMask waiting_for_warpgroup_;
};

// The handlers of the `Decoder` methods of the same names. The payload of the
// first is a `Collective`.
const Op* ConvergeWarps(Block& block, const Op* op);
const Op* ConvergeWarpgroups(Block& block, const Op* op);

}  // namespace mgpu::sim::exec

#endif  // MGPU_SIM_MACHINE_WARP_RENDEZVOUS_H_
