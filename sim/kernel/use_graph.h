// Where the values of a kernel's plain loads can go, and what can stop them.
//
// A thread uses a value that reaches a branch, an address, a store or any other
// effect. On the way there may be gates: a basic block that the thread must
// run, an edge that it must take, or an input that a select must choose. A
// block tells its observer which lanes pass each gate, and that is enough to
// find out, long after a load, which lanes have used it.

#ifndef MGPU_SIM_KERNEL_USE_GRAPH_H_
#define MGPU_SIM_KERNEL_USE_GRAPH_H_

#include <cstdint>
#include <set>
#include <span>
#include <vector>

#include "sim/kernel/lanes.h"

namespace mgpu::sim {

struct UseGraph {
  // The vertex that stands for every use.
  static constexpr uint32_t kUse = 0;
  static constexpr uint32_t kNoGate = UINT32_MAX;

  struct Edge {
    uint32_t from = kUse;
    uint32_t to = kUse;
    uint32_t gate = kNoGate;
    // The value that closes the gate, if it can come from a load; else kUse.
    // Two racing operands of an `and` must not excuse each other.
    uint32_t rival = kUse;
    bool across_wave = false;  // Any lane of the wave may get the value.
  };

  struct Load {
    uint32_t element_bytes = 0;
    // The vertex of each element. Empty if every thread uses them all.
    std::vector<uint32_t> elements;
  };

  bool MayDiscard(uint32_t site) const {
    return site < loads.size() && !loads[site].elements.empty();
  }

  // For each vertex, the lanes in which its value was used. `passed` has the
  // lanes that ever passed each gate, and `racing` the sites that have a race.
  std::vector<LaneMask> FindUsers(std::span<const LaneMask> passed,
                                  const std::set<uint32_t>& racing,
                                  WaveWidth waves) const;

  uint32_t vertices = 1;
  uint32_t gates = 0;
  // The gates in loops that no value can come to from before a barrier. Who
  // passed one before the block's latest barrier says nothing of later loads.
  std::vector<uint32_t> transient_gates;
  std::vector<Edge> edges;  // In the order of the code.
  std::vector<Load> loads;  // By site.
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_KERNEL_USE_GRAPH_H_
