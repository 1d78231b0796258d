// What a function's values are computed from.

#ifndef MGPU_SIM_MACHINE_PASSES_SLICE_H_
#define MGPU_SIM_MACHINE_PASSES_SLICE_H_

#include <cstdint>
#include <vector>

#include "sim/machine/passes/ir.h"

namespace mgpu::sim {

template <typename Function, typename Visit>
void ForEachNode(Function& function, Visit visit) {
  for (auto& block : function.blocks) {
    for (auto& node : block.nodes) visit(node);
  }
}

// Returns, for each value, whether it is one of `roots` or reaches one through
// the pure nodes of the blocks for which `counts(block)` holds.
template <typename Counts>
std::vector<bool> Slice(const FunctionIr& function, std::vector<uint32_t> roots,
                        Counts counts) {
  std::vector<std::vector<const Node*>> writers(function.values.size());
  for (const BasicBlock& block : function.blocks) {
    if (!counts(block)) continue;
    for (const Node& node : block.nodes) {
      if (node.is_pure()) writers[node.outputs[0]].push_back(&node);
    }
  }
  std::vector<bool> reached(function.values.size());
  while (!roots.empty()) {
    const uint32_t id = roots.back();
    roots.pop_back();
    if (reached[id]) continue;
    reached[id] = true;
    for (const Node* node : writers[id]) {
      roots.insert(roots.end(), node->inputs.begin(), node->inputs.end());
    }
  }
  return reached;
}

// For each value, how many nodes write it.
inline std::vector<uint32_t> CountWrites(const FunctionIr& function) {
  std::vector<uint32_t> writes(function.values.size());
  ForEachNode(function, [&](const Node& node) {
    for (uint32_t id : node.outputs) ++writes[id];
  });
  return writes;
}

inline bool AnyBlock(const BasicBlock& /*block*/) { return true; }

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_PASSES_SLICE_H_
