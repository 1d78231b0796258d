// The loops of a directed graph.

#ifndef MGPU_SIM_MACHINE_PASSES_GRAPH_H_
#define MGPU_SIM_MACHINE_PASSES_GRAPH_H_

#include <cstdint>
#include <vector>

namespace mgpu::sim {

// The successors of each vertex.
using Graph = std::vector<std::vector<uint32_t>>;

struct Component {
  std::vector<uint32_t> vertices;  // In order.
  bool is_cycle = false;  // False for one vertex with no edge to itself.
};

// Returns the strongly connected components, each before those that it reaches.
// Where that leaves a choice, the one with the lowest vertex comes first.
std::vector<Component> SortedComponents(const Graph& graph);

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_PASSES_GRAPH_H_
