#include "sim/machine/passes/graph.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

namespace mgpu::sim {
namespace {

constexpr uint32_t kUnknown = UINT32_MAX;

// Returns for each vertex the lowest of its component. This is Tarjan's
// algorithm, without recursion since a graph may be deep.
std::vector<uint32_t> Leaders(const Graph& graph) {
  std::vector<uint32_t> leader(graph.size(), kUnknown);
  std::vector<uint32_t> depth(graph.size(), kUnknown);  // Its place in `open`.
  std::vector<uint32_t> low(graph.size());
  std::vector<uint32_t> open;
  std::vector<std::pair<uint32_t, uint32_t>>
      path;  // A vertex and its next edge.
  const auto visit = [&](uint32_t vertex) {
    low[vertex] = depth[vertex] = open.size();
    open.push_back(vertex);
    path.emplace_back(vertex, 0);
  };
  for (uint32_t root = 0; root < graph.size(); ++root) {
    if (depth[root] == kUnknown) visit(root);
    while (!path.empty()) {
      const auto [vertex, edge] = path.back();
      if (edge < graph[vertex].size()) {
        const uint32_t to = graph[vertex][edge];
        if (depth[to] == kUnknown) {
          visit(to);  // The edge is looked at again afterwards.
          continue;
        }
        if (leader[to] == kUnknown)
          low[vertex] = std::min(low[vertex], low[to]);
        ++path.back().second;
        continue;
      }
      path.pop_back();
      if (low[vertex] != depth[vertex]) continue;
      const auto first = open.begin() + depth[vertex];
      const uint32_t lowest = *std::min_element(first, open.end());
      for (auto it = first; it != open.end(); ++it) leader[*it] = lowest;
      open.erase(first, open.end());
    }
  }
  return leader;
}

}  // namespace

std::vector<Component> SortedComponents(const Graph& graph) {
  const std::vector<uint32_t> leader = Leaders(graph);
  std::vector<Component> components(graph.size());  // By leader.
  std::vector<uint32_t> edges_in(graph.size());
  for (uint32_t vertex = 0; vertex < graph.size(); ++vertex) {
    components[leader[vertex]].vertices.push_back(vertex);
    for (uint32_t to : graph[vertex]) {
      if (leader[to] == leader[vertex]) {
        components[leader[to]].is_cycle = true;
      } else {
        ++edges_in[leader[to]];
      }
    }
  }

  std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> ready;
  for (uint32_t vertex = 0; vertex < graph.size(); ++vertex) {
    if (leader[vertex] == vertex && edges_in[vertex] == 0) ready.push(vertex);
  }
  std::vector<Component> sorted;
  while (!ready.empty()) {
    const uint32_t next = ready.top();
    ready.pop();
    for (uint32_t vertex : components[next].vertices) {
      for (uint32_t to : graph[vertex]) {
        if (leader[to] != next && --edges_in[leader[to]] == 0) {
          ready.push(leader[to]);
        }
      }
    }
    sorted.push_back(std::move(components[next]));
  }
  return sorted;
}

}  // namespace mgpu::sim
