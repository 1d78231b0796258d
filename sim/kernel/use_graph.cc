#include "sim/kernel/use_graph.h"

#include <ranges>
#include <utility>

namespace mgpu::sim {
namespace {

LaneMask WholeWaves(const LaneMask& lanes, WaveWidth waves) {
  LaneMask whole;
  for (uint32_t wave : SetBits(waves.WavesIn(lanes))) {
    waves.Set(whole, wave, waves.whole());
  }
  return whole;
}

// Returns whether `set` grew.
bool Grow(LaneMask& set, const LaneMask& more) {
  const bool grows = !(more - set).empty();
  set |= more;
  return grows;
}

}  // namespace

std::vector<LaneMask> UseGraph::FindUsers(std::span<const LaneMask> passed,
                                          const std::set<uint32_t>& racing,
                                          WaveWidth waves) const {
  const LaneMask all = LaneMask::First(kMaxLanes);
  // Forward, the lanes in which each value depends on a racing load.
  std::vector<LaneMask> raced(vertices);
  const auto open = [&](const Edge& edge) {
    if (edge.gate == kNoGate) return all;
    return edge.rival == kUse ? passed[edge.gate]
                              : passed[edge.gate] | raced[edge.rival];
  };
  const auto spread = [&](const Edge& edge, const LaneMask& lanes) {
    return edge.across_wave ? WholeWaves(lanes, waves) : lanes;
  };
  for (uint32_t site : racing) {
    for (uint32_t vertex : loads[site].elements) raced[vertex] = all;
  }
  for (bool grew = true; std::exchange(grew, false);) {
    for (const Edge& edge : edges) {
      grew |= Grow(raced[edge.to], spread(edge, raced[edge.from] & open(edge)));
    }
  }

  std::vector<LaneMask> users(vertices);
  users[kUse] = all;
  for (bool grew = true; std::exchange(grew, false);) {
    for (const Edge& edge : std::views::reverse(edges)) {
      grew |= Grow(users[edge.from], spread(edge, users[edge.to]) & open(edge));
    }
  }
  return users;
}

}  // namespace mgpu::sim
