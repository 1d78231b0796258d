#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "sim/machine/passes/graph.h"
#include "sim/machine/passes/passes.h"
#include "sim/machine/undefined/tracker.h"

namespace mgpu::sim {
namespace {

void ZeroUnwritten(FunctionIr& function) {
  BasicBlock& entry = function.blocks.front();
  std::vector<Node> nodes;
  for (uint32_t variable : std::exchange(entry.live_in, {})) {
    nodes.push_back({.run = undefined::RunUnwritten, .outputs = {variable}});
  }
  entry.nodes.insert(entry.nodes.begin(), nodes.begin(), nodes.end());
}

}  // namespace

// Follows each variable back from its reads, which takes time in proportion to
// the result.
bool FindLiveVariables(FunctionIr& function, uint64_t limit) {
  std::vector<BasicBlock>& blocks = function.blocks;
  Graph predecessors(blocks.size());
  // For each value, the blocks that write it, and those that read it first.
  Graph writers(function.values.size());
  Graph readers(function.values.size());
  for (uint32_t b = 0; b < blocks.size(); ++b) {
    const auto has = [b](const std::vector<uint32_t>& list) {
      return !list.empty() && list.back() == b;
    };
    blocks[b].live_in.clear();
    blocks[b].ForEachSuccessor(
        [&](uint32_t to) { predecessors[to].push_back(b); });
    for (const Node& node : blocks[b].nodes) {
      for (uint32_t id : node.inputs) {
        if (function.values[id].is_variable() && !has(writers[id]) &&
            !has(readers[id])) {
          readers[id].push_back(b);
        }
      }
      for (uint32_t id : node.outputs) {
        if (!has(writers[id])) writers[id].push_back(b);
      }
    }
  }

  std::vector<uint32_t> written(blocks.size(), kNone);
  for (uint32_t id = 0; id < function.values.size(); ++id) {
    for (uint32_t b : writers[id]) written[b] = id;
    std::vector<uint32_t>& work = readers[id];
    while (!work.empty()) {
      const uint32_t b = work.back();
      work.pop_back();
      std::vector<uint32_t>& live = blocks[b].live_in;
      if (!live.empty() && live.back() == id) continue;
      if (limit-- == 0) return false;
      live.push_back(id);
      for (uint32_t from : predecessors[b]) {
        if (written[from] != id) work.push_back(from);
      }
    }
  }
  return true;
}

void InitializeAndSave(FunctionIr& function) {
  FindLiveVariables(function);
  ZeroUnwritten(function);
  bool saves = false;
  for (BasicBlock& block : function.blocks) {
    const auto save =
        std::ranges::find(block.nodes, Node::Role::kSave, &Node::role);
    if (save == block.nodes.end()) continue;
    // The call's own block has only one successor, which starts with the
    // kRestore.
    BasicBlock* after = &function.blocks[block.next];
    while (after->nodes.empty()) after = &function.blocks[after->next];
    save->inputs = after->nodes.front().outputs = after->live_in;
    saves = true;
  }
  if (saves) FindLiveVariables(function);
}

}  // namespace mgpu::sim
