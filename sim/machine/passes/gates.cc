#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <ranges>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "sim/kernel/use_graph.h"
#include "sim/machine/block.h"
#include "sim/machine/passes/passes.h"
#include "sim/machine/passes/value_flow.h"

namespace mgpu::sim {
namespace {

using Edge = UseGraph::Edge;
constexpr uint32_t kUse = UseGraph::kUse;
constexpr uint32_t kNoGate = UseGraph::kNoGate;

const Op* RunGate(Block& block, const Op* op) {
  if (BlockObserver* observer = block.observer()) {
    observer->OnGate(
        op->immediate, block.active(),
        op->inputs.empty() ? nullptr : &block.ReadPredicate(op->a));
  }
  return op + 1;
}

// For each vertex, whether a use is reached from it along edges that `count`.
template <typename Counts>
std::vector<bool> ReachUse(const UseGraph& graph, Counts counts) {
  std::vector<bool> reaches(graph.vertices);
  reaches[kUse] = true;
  for (bool grew = true; std::exchange(grew, false);) {
    for (const Edge& edge : std::views::reverse(graph.edges)) {
      if (reaches[edge.from] || !reaches[edge.to] || !counts(edge)) continue;
      reaches[edge.from] = grew = true;
    }
  }
  return reaches;
}

// Keeps only what lies between a load that may be discarded and a value that is
// sure to be used, and numbers the vertices anew.
void Prune(ValueFlow& flow) {
  UseGraph& graph = flow.graph;
  const std::vector<bool> sure =
      ReachUse(graph, [](const Edge& edge) { return edge.gate == kNoGate; });
  const std::vector<bool> useful =
      ReachUse(graph, [](const Edge& /*edge*/) { return true; });

  std::vector<uint32_t> numbers(std::exchange(graph.vertices, 1), kUse);
  const auto keep = [&](uint32_t vertex) {
    if (sure[vertex] || numbers[vertex] != kUse) return false;
    numbers[vertex] = graph.vertices++;
    return true;
  };
  for (UseGraph::Load& load : graph.loads) {
    std::vector<uint32_t>& elements = load.elements;
    if (std::ranges::all_of(elements, [&](uint32_t v) { return sure[v]; })) {
      elements.clear();
    }
    for (uint32_t& vertex : elements) {
      keep(vertex);
      vertex = numbers[vertex];
    }
  }
  std::erase_if(graph.edges,
                [&](const Edge& edge) { return !useful[edge.to]; });
  for (bool grew = true; std::exchange(grew, false);) {
    for (const Edge& edge : graph.edges) {
      grew |= numbers[edge.from] != kUse && keep(edge.to);
    }
  }
  for (Edge& edge : graph.edges) {
    for (uint32_t* vertex : {&edge.from, &edge.to, &edge.rival}) {
      *vertex = numbers[*vertex];
    }
  }
  std::erase_if(graph.edges,
                [](const Edge& edge) { return edge.from == kUse; });
  for (uint32_t& vertex : flow.lasting) vertex = numbers[vertex];
}

// For each gate, whether a value can come to it from before a barrier.
std::vector<bool> FindLastingGates(const ValueFlow& flow) {
  std::vector<bool> lasting(flow.graph.vertices);
  for (uint32_t vertex : flow.lasting) lasting[vertex] = true;
  std::vector<bool> gates(2 * flow.places.size());
  for (bool grew = true; std::exchange(grew, false);) {
    for (const Edge& edge : flow.graph.edges) {
      if (!lasting[edge.from]) continue;
      if (edge.gate != kNoGate) gates[edge.gate] = true;
      grew |= !lasting[edge.to];
      lasting[edge.to] = true;
    }
  }
  return gates;
}

// Puts the gates that edges still have into the code, and numbers them anew.
void PlaceGates(ValueFlow& flow) {
  UseGraph& graph = flow.graph;
  const std::vector<bool> lasting = FindLastingGates(flow);
  std::set<uint32_t> transient;
  std::vector<uint32_t> numbers(flow.places.size(), kNoGate);
  std::map<BasicBlock*, std::multimap<uint32_t, Node>> gates;
  for (Edge& edge : graph.edges) {
    if (edge.gate == kNoGate) continue;
    const ValueFlow::Place& place = flow.places[edge.gate / 2];
    uint32_t& number = numbers[edge.gate / 2];
    if (number == kNoGate) {
      number = graph.gates;
      Node node{.run = RunGate,
                .immediate = number,
                .source = place.block->nodes[place.node].source,
                .dataflow = Dataflow::kNone};
      if (place.condition != kNone) node.inputs = {place.condition};
      graph.gates += 1 + node.inputs.size();
      gates[place.block].emplace(place.node, std::move(node));
    }
    const uint32_t gate = number + edge.gate % 2;
    if (place.block->in_loop && !lasting[edge.gate]) transient.insert(gate);
    edge.gate = gate;
  }
  graph.transient_gates.assign(transient.begin(), transient.end());
  for (auto& [block, added] : gates) {
    std::vector<Node> nodes;
    auto gate = added.begin();
    for (uint32_t i = 0; i < block->nodes.size(); ++i) {
      for (; gate != added.end() && gate->first == i; ++gate) {
        nodes.push_back(std::move(gate->second));
      }
      nodes.push_back(std::move(block->nodes[i]));
    }
    block->nodes = std::move(nodes);
  }
}

}  // namespace

std::shared_ptr<const UseGraph> GateLoads(std::span<FunctionIr> functions) {
  ValueFlow flow;
  for (FunctionIr& function : functions) {
    if (!AddValueFlow(function, flow)) return nullptr;
  }
  Prune(flow);
  if (flow.graph.vertices == 1) return nullptr;
  PlaceGates(flow);
  return std::make_shared<const UseGraph>(std::move(flow.graph));
}

}  // namespace mgpu::sim
