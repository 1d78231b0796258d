#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "sim/machine/passes/graph.h"
#include "sim/machine/passes/passes.h"
#include "sim/machine/passes/slice.h"

namespace mgpu::sim {
namespace {

// A variable with more rivals than this stays as it is, which bounds the work.
constexpr size_t kMaxRivals = 256;

class Partition {
 public:
  explicit Partition(size_t size) : parent_(size) {
    std::iota(parent_.begin(), parent_.end(), 0);
  }
  uint32_t Find(uint32_t id) {
    while (parent_[id] != id) id = parent_[id] = parent_[parent_[id]];
    return id;
  }
  void Join(uint32_t id, uint32_t into) { parent_[Find(id)] = Find(into); }

 private:
  std::vector<uint32_t> parent_;
};

bool CopiesVariable(const FunctionIr& function, const Node& node) {
  return node.role == Node::Role::kCopy &&
         function.values[node.outputs[0]].is_variable() &&
         function.values[node.inputs[0]].is_variable();
}

// A variable whose only write copies a constant is that constant.
void PropagateConstants(FunctionIr& function) {
  const std::vector<uint32_t> writes = CountWrites(function);
  Partition same(function.values.size());
  ForEachNode(function, [&](Node& node) {
    if (node.role == Node::Role::kCopy && writes[node.outputs[0]] == 1 &&
        function.values[node.outputs[0]].is_variable() &&
        function.values[same.Find(node.inputs[0])].is_constant()) {
      same.Join(node.outputs[0], node.inputs[0]);
    }
  });
  ForEachNode(function, [&](Node& node) {
    for (uint32_t& id : node.inputs) id = same.Find(id);
  });
}

void RemoveDeadNodes(FunctionIr& function) {
  const auto is_removable = [&](const Node& node) {
    return node.is_pure() && function.values[node.outputs[0]].is_variable();
  };
  std::vector<uint32_t> roots;
  ForEachNode(function, [&](const Node& node) {
    if (is_removable(node)) return;
    roots.insert(roots.end(), node.inputs.begin(), node.inputs.end());
  });
  const std::vector<bool> needed = Slice(function, std::move(roots), AnyBlock);
  for (BasicBlock& block : function.blocks) {
    std::erase_if(block.nodes, [&](const Node& node) {
      return is_removable(node) &&
             (!needed[node.outputs[0]] ||
              (node.role == Node::Role::kCopy && node.outputs == node.inputs));
    });
  }
}

// Finds the rivals of each variable: those that copies link it to, and that may
// hold another value at the same time.
class RivalFinder {
 public:
  explicit RivalFinder(FunctionIr& function)
      : function_(function),
        family_(function.values.size()),
        is_linked_(function.values.size()),
        is_live_(function.values.size()),
        live_(function.values.size()),
        rivals_(function.values.size()) {
    ForEachNode(function, [&](const Node& node) {
      if (!CopiesVariable(function, node)) return;
      family_.Join(node.outputs[0], node.inputs[0]);
      is_linked_[node.outputs[0]] = is_linked_[node.inputs[0]] = true;
    });
  }

  Graph Find() {
    for (BasicBlock& block : function_.blocks) {
      block.ForEachSuccessor([&](uint32_t to) {
        for (uint32_t id : function_.blocks[to].live_in) SetLive(id, true);
      });
      for (auto node = block.nodes.rbegin(); node != block.nodes.rend();
           ++node) {
        StepBack(*node);
      }
      for (uint32_t id : block.live_in) SetLive(id, false);
    }
    return std::move(rivals_);
  }

 private:
  void SetLive(uint32_t id, bool live) {
    if (!is_linked_[id] || is_live_[id] == live) return;
    is_live_[id] = live;
    std::vector<uint32_t>& relatives = live_[family_.Find(id)];
    if (live) {
      relatives.push_back(id);
    } else {
      std::erase(relatives, id);
    }
  }

  void AddRival(uint32_t id, uint32_t rival) {
    if (rivals_[id].size() <= kMaxRivals) rivals_[id].push_back(rival);
  }

  void StepBack(const Node& node) {
    for (uint32_t id : node.outputs) SetLive(id, true);
    if (node.outputs.size() > 1) {
      // It may write one output before it has read every input.
      for (uint32_t id : node.inputs) SetLive(id, true);
    }
    for (uint32_t id : node.outputs) {
      for (uint32_t other : live_[family_.Find(id)]) {
        if (other == id ||
            (node.role == Node::Role::kCopy && other == node.inputs[0])) {
          continue;
        }
        AddRival(id, other);
        AddRival(other, id);
      }
    }
    for (uint32_t id : node.outputs) SetLive(id, false);
    for (uint32_t id : node.inputs) SetLive(id, true);
  }

  FunctionIr& function_;
  Partition family_;
  std::vector<bool> is_linked_;
  std::vector<bool> is_live_;
  Graph live_;  // By family.
  Graph rivals_;
};

// Makes the two sides of a copy one variable, unless they are rivals.
void Coalesce(FunctionIr& function) {
  Graph rivals = RivalFinder(function).Find();
  Partition same(function.values.size());
  ForEachNode(function, [&](const Node& node) {
    if (!CopiesVariable(function, node)) return;
    const uint32_t to = same.Find(node.outputs[0]);
    const uint32_t from = same.Find(node.inputs[0]);
    if (to == from || rivals[to].size() + rivals[from].size() > kMaxRivals ||
        std::ranges::any_of(
            rivals[to], [&](uint32_t id) { return same.Find(id) == from; })) {
      return;
    }
    same.Join(to, from);
    rivals[from].insert(rivals[from].end(), rivals[to].begin(),
                        rivals[to].end());
  });
  ForEachNode(function, [&](Node& node) {
    for (uint32_t& id : node.outputs) id = same.Find(id);
    for (uint32_t& id : node.inputs) id = same.Find(id);
  });
}

}  // namespace

bool RemoveCopies(FunctionIr& function) {
  PropagateConstants(function);
  RemoveDeadNodes(function);
  if (!FindLiveVariables(function, kMaxLivePairs)) return false;
  Coalesce(function);
  RemoveDeadNodes(function);
  return true;
}

}  // namespace mgpu::sim
