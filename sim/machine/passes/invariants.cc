#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "sim/machine/passes/passes.h"
#include "sim/machine/passes/slice.h"

namespace mgpu::sim {
namespace {

// Each result keeps a register of its own.
constexpr size_t kMaxSetupNodes = 1024;

}  // namespace

void HoistInvariants(FunctionIr& kernel) {
  const auto is_invariant = [&](uint32_t id) {
    const ValueInfo& value = kernel.values[id];
    return value.is_constant() &&
           value.origin.kind != Origin::Kind::kBlockBuiltin;
  };
  const std::vector<uint32_t> writes = CountWrites(kernel);
  for (BasicBlock& block : kernel.blocks) {
    std::vector<Node> rest;
    for (Node& node : block.nodes) {
      const bool moves = node.is_pure() && writes[node.outputs[0]] == 1 &&
                         kernel.values[node.outputs[0]].is_variable() &&
                         kernel.setup.size() < kMaxSetupNodes &&
                         std::ranges::all_of(node.inputs, is_invariant);
      if (moves) {
        kernel.values[node.outputs[0]].origin = {.kind = Origin::Kind::kSetUp,
                                                 .index = node.outputs[0]};
      }
      (moves ? kernel.setup : rest).push_back(std::move(node));
    }
    block.nodes = std::move(rest);
  }
}

}  // namespace mgpu::sim
