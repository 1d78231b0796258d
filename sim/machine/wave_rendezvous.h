// Threads of a wave that wait for each other, wherever in the code they are.

#ifndef MGPU_SIM_MACHINE_WAVE_RENDEZVOUS_H_
#define MGPU_SIM_MACHINE_WAVE_RENDEZVOUS_H_

#include <array>
#include <cstdint>
#include <vector>

#include "sim/kernel/lanes.h"
#include "sim/machine/block.h"
#include "sim/machine/op.h"

namespace mgpu::sim {

// What a wave's threads bring to a rendezvous, and what they take from it.
struct Exchange {
  std::array<std::array<uint64_t, kMaxWaveLanes>, 3> operands;
  std::array<uint32_t, kMaxWaveLanes> results;
  uint64_t flags;          // A predicate result for each lane.
  uint64_t undefined = 0;  // Lanes whose result came from one that is absent.
};

// A reason to meet. Threads meet only if they name the same object.
struct Collective {
  // Sets the results of `members`, and returns their flags. May be null.
  uint64_t (*compute)(uint64_t members, Exchange& exchange) = nullptr;
  bool observed = true;
};

// Ends an op at which lanes meet: those of `released` go on, whether they are
// active or have been waiting, and the other active lanes wait.
const Op* Release(Block& block, const Op* op, const LaneMask& released);

// Tells the observer that `lanes` have met. A collective that computes
// something promises no order of memory.
void ReportMeeting(Block& block, const Collective& collective,
                   const LaneMask& lanes);

// Whether each wave that has an active lane has all its live lanes active.
bool WavesAreWhole(Block& block);

class WaveRendezvous : public BlockExtension {
 public:
  // The active lanes arrive. `op.inputs` are the mask of members, then up to
  // three operands; with no inputs, the whole wave must come. Each lane goes on
  // to the next op once its members have come.
  const Op* Arrive(Block& block, const Op* op, const Collective& collective);
  // If the active lanes of `wave` have come from a rendezvous that computed
  // something, returns its results, once. Else null.
  const Exchange* TakeResults(Block& block, uint32_t wave);
  bool HasResults() const;

  void OnExit(Block& block) override;

 private:
  struct Wave {
    // Leaves the arrays uninitialized: a lane fills its part when it arrives.
    Wave() { exchange.flags = 0; }

    uint64_t waiting = 0;
    uint64_t with_results = 0;
    std::array<uint64_t, kMaxWaveLanes> members;
    std::array<const Op*, kMaxWaveLanes> ops;
    std::array<const Collective*, kMaxWaveLanes> collectives;
    Exchange exchange;
  };

  // Ends the rendezvous that are complete, and returns who was in them.
  LaneMask Settle(Block& block, uint32_t waves);

  std::vector<Wave> waves_;
};

// Reconverges each wave: its lanes wait until all that have not exited are
// here. The payload is a `Collective`.
const Op* ConvergeWaves(Block& block, const Op* op);

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_WAVE_RENDEZVOUS_H_
