// Where the values of plain loads can go within their functions.

#ifndef MGPU_SIM_MACHINE_PASSES_VALUE_FLOW_H_
#define MGPU_SIM_MACHINE_PASSES_VALUE_FLOW_H_

#include <cstdint>
#include <vector>

#include "sim/kernel/use_graph.h"
#include "sim/machine/passes/ir.h"

namespace mgpu::sim {

// A `UseGraph` with all that could matter, before any gate is in the code.
struct ValueFlow {
  // Where a gate would stand: before a node.
  struct Place {
    BasicBlock* block = nullptr;
    uint32_t node = 0;
    uint32_t condition = kNone;  // A predicate, if there is one.
  };

  // Gate 2i is at place i. So is gate 2i + 1, for the lanes in which the
  // condition does not hold.
  UseGraph graph;
  std::vector<Place> places;
  // The vertices whose values may be from before a barrier.
  std::vector<uint32_t> lasting;
};

// Adds a function whose blocks are in order. Returns false if `flow` has grown
// too large to be of use.
[[nodiscard]] bool AddValueFlow(FunctionIr& function, ValueFlow& flow);

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_PASSES_VALUE_FLOW_H_
