#include "sim/machine/passes/choices.h"

#include <algorithm>
#include <iterator>
#include <set>

namespace mgpu::sim {
namespace {

// It keeps the time for a function linear in its size.
constexpr uint32_t kMostBlocks = 64;

bool HasNoEffect(const FunctionIr& function, const Node& node) {
  const bool is_plain_load = node.site != nullptr && !node.site->strong &&
                             node.site->kind == AccessKind::kLoad &&
                             node.dataflow == Dataflow::kUses;
  const bool is_gate =
      node.role == Node::Role::kEffect && node.dataflow == Dataflow::kNone;
  return (node.is_pure() || is_plain_load || is_gate ||
          node.role == Node::Role::kBranch) &&
         std::ranges::all_of(node.outputs, [&](uint32_t id) {
           return function.values[id].is_variable();
         });
}

}  // namespace

std::optional<Choice> FindChoice(const FunctionIr& function, uint32_t block) {
  const std::vector<Node>& nodes = function.blocks[block].nodes;
  if (nodes.empty() || nodes.back().role != Node::Role::kBranch ||
      nodes.back().inputs.size() != 1) {
    return std::nullopt;
  }
  std::set<uint32_t> ahead;
  std::set<uint32_t> written;
  for (uint32_t count = 0; count < kMostBlocks; ++count) {
    const BasicBlock& here = function.blocks[block];
    ahead.insert(here.targets.begin(), here.targets.end());
    if (here.next != kNone) ahead.insert(here.next);
    if (ahead.empty() || *ahead.begin() <= block) return std::nullopt;
    block = ahead.extract(ahead.begin()).value();
    if (ahead.empty()) {
      Choice choice{block};
      std::ranges::set_intersection(written, function.blocks[block].live_in,
                                    std::back_inserter(choice.outputs));
      return choice;
    }
    for (const Node& node : function.blocks[block].nodes) {
      if (!HasNoEffect(function, node)) return std::nullopt;
      written.insert(node.outputs.begin(), node.outputs.end());
    }
  }
  return std::nullopt;
}

}  // namespace mgpu::sim
