#include "sim/machine/passes/value_flow.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sim/machine/access_walk.h"
#include "sim/machine/address.h"
#include "sim/machine/passes/choices.h"
#include "sim/machine/passes/graph.h"
#include "sim/machine/passes/slice.h"

namespace mgpu::sim {
namespace {

using Edge = UseGraph::Edge;
constexpr uint32_t kUse = UseGraph::kUse;
constexpr uint32_t kNoGate = UseGraph::kNoGate;
constexpr uint32_t kMaxVertices = 1 << 18;

// The payload of a load whose races are judged by its use, else null.
const LoadOrStore* AsPlainLoad(const Node& node) {
  const AccessSite* site = node.site;
  if (site == nullptr || site->kind != AccessKind::kLoad || site->strong ||
      site->read_only) {
    return nullptr;
  }
  using enum AddressSpace;
  const auto* load = static_cast<const LoadOrStore*>(node.payload);
  const AddressSpace space = load->request.space;
  return space == kLocal || space == kConst || space == kParam ? nullptr : load;
}

// Whether the node does nothing with its inputs but compute its outputs.
bool PassesOn(const Node& node) {
  return node.is_pure() ||
         (node.dataflow >= Dataflow::kInWave && !node.outputs.empty());
}

bool MayEndInBarrier(const BasicBlock& block) {
  if (!block.is_closed() || block.next == kNone) return false;
  const Node& last = block.nodes.back();
  return last.role == Node::Role::kCall ||
         (last.role == Node::Role::kWait && last.dataflow != Dataflow::kMeets);
}

// By the block that ends in it.
using Choices = std::map<uint32_t, Choice>;

Choices FindChoices(const FunctionIr& function) {
  Choices choices;
  for (uint32_t b = 0; b < function.blocks.size(); ++b) {
    if (std::optional<Choice> choice = FindChoice(function, b)) {
      choices.emplace(b, std::move(*choice));
    }
  }
  return choices;
}

uint32_t ConditionOf(const BasicBlock& block) {
  return block.nodes.back().inputs[0];
}

// For each value, whether it can come from a plain load.
std::vector<bool> FindLoaded(const FunctionIr& function,
                             const Choices& choices) {
  Graph results(function.values.size());
  for (const auto& [block, choice] : choices) {
    std::vector<uint32_t>& chosen =
        results[ConditionOf(function.blocks[block])];
    chosen.insert(chosen.end(), choice.outputs.begin(), choice.outputs.end());
  }
  std::vector<uint32_t> open;
  ForEachNode(function, [&](const Node& node) {
    for (uint32_t output : node.outputs) {
      if (AsPlainLoad(node) != nullptr) open.push_back(output);
      if (!PassesOn(node)) continue;
      for (uint32_t input : node.inputs) results[input].push_back(output);
    }
  });
  std::vector<bool> loaded(function.values.size());
  while (!open.empty()) {
    const uint32_t id = open.back();
    open.pop_back();
    if (loaded[id] || !function.values[id].is_variable()) continue;
    loaded[id] = true;
    open.insert(open.end(), results[id].begin(), results[id].end());
  }
  return loaded;
}

// For each block, the first of the blocks before it from which lanes can only
// go on through it. Loops aside, it post-dominates all from there on.
std::vector<uint32_t> FindFunnels(FunctionIr& function) {
  std::vector<uint32_t> funnels;
  std::vector<std::pair<uint32_t, uint32_t>> jumps;  // From, and how far.
  for (uint32_t b = 0; b < function.blocks.size(); ++b) {
    while (!jumps.empty() && jumps.back().second <= b) jumps.pop_back();
    funnels.push_back(jumps.empty() ? 0 : jumps.back().first + 1);
    uint32_t farthest = 0;
    function.blocks[b].ForEachSuccessor(
        [&](uint32_t to) { farthest = std::max(farthest, to); });
    jumps.emplace_back(b, farthest == 0 ? kNone : farthest);
  }
  return funnels;
}

// Each write of a loaded value is a vertex. So is a variable as a whole, for
// the reads in other blocks; but one that a later block may overwrite has a
// vertex at the start of each block, and is followed along the edges.
class FlowBuilder {
 public:
  FlowBuilder(FunctionIr& function, ValueFlow& flow)
      : function_(function),
        flow_(flow),
        choices_(FindChoices(function)),
        loaded_(FindLoaded(function, choices_)),
        funnels_(FindFunnels(function)),
        variables_(function.values.size()),
        predecessors_(function.blocks.size()),
        chosen_(function.blocks.size()),
        written_(function.blocks.size()),
        entry_edges_(function.blocks.size()),
        inner_edges_(function.blocks.size()),
        branch_gates_(function.blocks.size(), kNoGate) {}

  bool Build() {
    const uint32_t blocks = function_.blocks.size();
    for (block_ = 0; block_ < blocks; ++block_) Survey();
    for (block_ = 0; block_ < blocks; ++block_) AddBlock();
    while (!unconnected_.empty() && fits()) {
      const auto [id, block] = unconnected_.back();
      unconnected_.pop_back();
      Connect(id, block);
    }
    std::vector<Edge>& edges = flow_.graph.edges;
    for (uint32_t b = 0; b < blocks; ++b) {
      edges.insert(edges.end(), entry_edges_[b].begin(), entry_edges_[b].end());
      edges.insert(edges.end(), inner_edges_[b].begin(), inner_edges_[b].end());
    }
    return fits();
  }

 private:
  struct Variable {
    uint32_t first_block = kNone;  // That may write a loaded value to it.
    bool overwritten = false;      // In a later block.
    bool lasting = false;          // Live where lanes may wait at a barrier.
    uint32_t vertex = kNone;
  };

  bool fits() const { return flow_.graph.vertices <= kMaxVertices; }
  uint32_t NewVertex() { return flow_.graph.vertices++; }
  uint32_t NewVertexOf(uint32_t id) {
    if (variables_[id].lasting) flow_.lasting.push_back(flow_.graph.vertices);
    return NewVertex();
  }
  uint32_t NewGate(uint32_t block, uint32_t node, uint32_t condition) {
    flow_.places.push_back({&function_.blocks[block], node, condition});
    return 2 * (flow_.places.size() - 1);
  }
  bool IsPredicate(uint32_t id) const {
    return function_.values[id].width == Width::kPredicate;
  }

  bool GivesLoaded(const Node& node) const {
    return AsPlainLoad(node) != nullptr ||
           (PassesOn(node) &&
            std::ranges::any_of(node.inputs,
                                [&](uint32_t id) { return loaded_[id]; }));
  }

  void Survey() {
    BasicBlock& block = function_.blocks[block_];
    block.ForEachSuccessor(
        [&](uint32_t to) { predecessors_[to].push_back(block_); });
    if (MayEndInBarrier(block)) {
      for (uint32_t id : function_.blocks[block.next].live_in) {
        variables_[id].lasting = true;
      }
    }
    for (const auto& [id, condition] : chosen_[block_]) SurveyWrite(id, true);
    for (const Node& node : block.nodes) {
      for (uint32_t id : node.outputs) SurveyWrite(id, GivesLoaded(node));
    }
    const auto choice = choices_.find(block_);
    if (choice == choices_.end() || !loaded_[ConditionOf(block)]) return;
    const uint32_t condition = conditions_[block_] = NewVertex();
    for (uint32_t id : choice->second.outputs) {
      chosen_[choice->second.join].emplace_back(id, condition);
    }
  }

  void SurveyWrite(uint32_t id, bool gives_loaded) {
    Variable& variable = variables_[id];
    variable.overwritten |= variable.first_block < block_;
    if (gives_loaded) {
      variable.first_block = std::min(variable.first_block, block_);
    }
  }

  uint32_t WholeVariable(uint32_t id) {
    uint32_t& vertex = variables_[id].vertex;
    if (vertex == kNone) vertex = NewVertexOf(id);
    return vertex;
  }

  // The variable's vertex after the nodes of `block` that were added so far.
  // kNone if it holds no loaded value there.
  uint32_t VertexOf(uint32_t id, uint32_t block) {
    if (!loaded_[id]) return kNone;
    const auto written = written_[block].find(id);
    if (written != written_[block].end()) return written->second;
    // A block that is only a jump does not know whether it is in a loop.
    const BasicBlock& here = function_.blocks[block];
    if (block <= variables_[id].first_block && !here.in_loop &&
        !here.nodes.empty()) {
      return kNone;
    }
    if (!variables_[id].overwritten) return WholeVariable(id);
    const auto [entry, is_new] = entries_.try_emplace({id, block});
    if (is_new) {
      entry->second = NewVertexOf(id);
      unconnected_.emplace_back(id, block);
    }
    return entry->second;
  }

  // The gate that a lane must pass to read the variable in this block.
  uint32_t GateOfRead(uint32_t id) {
    const Variable& variable = variables_[id];
    if (variable.overwritten || written_[block_].contains(id) ||
        (funnels_[block_] <= variable.first_block &&
         variable.first_block <= block_)) {
      return kNoGate;
    }
    if (block_gate_ == kNoGate) block_gate_ = NewGate(block_, 0, kNone);
    return block_gate_;
  }

  uint32_t GateOfCondition(uint32_t id, uint32_t node, bool holds) {
    const auto [gate, is_new] = condition_gates_.try_emplace(id);
    if (is_new) gate->second = NewGate(block_, node, id);
    return gate->second + (holds ? 0 : 1);
  }

  uint32_t GateOfEdge(uint32_t from, uint32_t to) {
    const BasicBlock& block = function_.blocks[from];
    if (!block.is_closed()) return kNoGate;
    const Node& branch = block.nodes.back();
    if (branch.role != Node::Role::kBranch || branch.inputs.size() != 1 ||
        block.targets.front() == block.next) {
      return kNoGate;
    }
    uint32_t& gate = branch_gates_[from];
    if (gate == kNoGate) {
      gate = NewGate(from, block.nodes.size() - 1, branch.inputs[0]);
    }
    const bool holds = (to == block.next) == (branch.immediate != 0);
    return gate + (holds ? 0 : 1);
  }

  void AddInput(uint32_t index, uint32_t input, uint32_t to) {
    using enum Node::Operation;
    const Node& node = function_.blocks[block_].nodes[index];
    Edge edge{.from = VertexOf(node.inputs[input], block_),
              .to = to,
              .across_wave = node.dataflow >= Dataflow::kInWave};
    if (edge.from == kNone) return;
    if (node.operation == kSelect && input < 2) {
      edge.gate = GateOfCondition(node.inputs[2], index, input == 0);
    } else if ((node.operation == kAnd || node.operation == kOr) &&
               IsPredicate(node.outputs[0])) {
      const uint32_t other = node.inputs[1 - input];
      edge.gate = GateOfCondition(other, index, node.operation == kAnd);
      const uint32_t rival = VertexOf(other, block_);
      if (rival != kNone) edge.rival = rival;
    } else {
      edge.gate = GateOfRead(node.inputs[input]);
    }
    inner_edges_[block_].push_back(edge);
  }

  // `vertex` is kNone for a value that is not loaded.
  void Write(uint32_t id, uint32_t vertex) {
    condition_gates_.erase(id);
    if (loaded_[id]) {
      written_[block_][id] = vertex;
    } else if (vertex != kNone) {
      inner_edges_[block_].push_back({vertex, kUse});  // It leaves by a call.
    }
  }

  void AddLoad(const Node& node, const LoadOrStore& load) {
    std::vector<UseGraph::Load>& loads = flow_.graph.loads;
    const uint32_t site = node.site->id;
    if (loads.size() <= site) loads.resize(site + 1);
    loads[site].element_bytes = load.element_bytes;
    for (uint32_t id : node.outputs) {
      Write(id, loads[site].elements.emplace_back(NewVertex()));
    }
  }

  void AddNode(uint32_t index) {
    const Node& node = function_.blocks[block_].nodes[index];
    if (node.ends_block() && conditions_.contains(block_)) {
      return AddInput(index, 0, conditions_[block_]);
    }
    const uint32_t result =
        PassesOn(node) && GivesLoaded(node) ? NewVertex() : kNone;
    const uint32_t inputs =
        node.dataflow == Dataflow::kMeets ? 1 : node.inputs.size();
    for (uint32_t input = 0; input < inputs; ++input) {
      AddInput(index, input, result == kNone ? kUse : result);
    }
    if (const LoadOrStore* load = AsPlainLoad(node))
      return AddLoad(node, *load);
    for (uint32_t id : node.outputs) Write(id, result);
  }

  void AddBlock() {
    block_gate_ = kNoGate;
    condition_gates_.clear();
    for (const auto& [id, condition] : chosen_[block_]) {
      const uint32_t vertex = NewVertex();
      for (uint32_t from : {VertexOf(id, block_), condition}) {
        if (from != kNone) inner_edges_[block_].push_back({from, vertex});
      }
      Write(id, vertex);
    }
    for (uint32_t i = 0; i < function_.blocks[block_].nodes.size(); ++i) {
      AddNode(i);
    }
    for (const auto& [id, vertex] : written_[block_]) {
      if (vertex == kNone || variables_[id].overwritten) continue;
      inner_edges_[block_].push_back({vertex, WholeVariable(id)});
    }
  }

  void Connect(uint32_t id, uint32_t block) {
    const uint32_t entry = entries_.at({id, block});
    for (uint32_t from : predecessors_[block]) {
      const uint32_t vertex = VertexOf(id, from);
      if (vertex == kNone) continue;
      entry_edges_[block].push_back({vertex, entry, GateOfEdge(from, block)});
    }
  }

  FunctionIr& function_;
  ValueFlow& flow_;
  const Choices choices_;
  const std::vector<bool> loaded_;
  const std::vector<uint32_t> funnels_;
  std::vector<Variable> variables_;

  // By block.
  Graph predecessors_;
  // The vertex of the loaded condition of the choice that it ends in.
  std::map<uint32_t, uint32_t> conditions_;
  // The variables of the choices that meet in it, each with such a vertex.
  std::vector<std::vector<std::pair<uint32_t, uint32_t>>> chosen_;
  std::vector<std::unordered_map<uint32_t, uint32_t>> written_;  // The latest.
  std::vector<std::vector<Edge>> entry_edges_;
  std::vector<std::vector<Edge>> inner_edges_;
  std::vector<uint32_t> branch_gates_;

  // By variable and block.
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> entries_;
  std::vector<std::pair<uint32_t, uint32_t>> unconnected_;

  // Of the block at hand.
  uint32_t block_ = 0;
  uint32_t block_gate_ = kNoGate;
  std::map<uint32_t, uint32_t> condition_gates_;
};

}  // namespace

bool AddValueFlow(FunctionIr& function, ValueFlow& flow) {
  return FlowBuilder(function, flow).Build();
}

}  // namespace mgpu::sim
