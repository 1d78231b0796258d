#include <algorithm>
#include <cstdint>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "sim/machine/passes/passes.h"
#include "sim/machine/passes/slice.h"

namespace mgpu::sim {
namespace {

template <typename Visit>
void ForEachAccess(const FunctionIr& function, Visit visit) {
  ForEachNode(function, [&](const Node& node) {
    if (node.site != nullptr) visit(node, *node.site);
  });
}

bool IsPlainLoad(const AccessSite& site) {
  return site.kind == AccessKind::kLoad && !site.strong;
}

bool HasAny(const std::vector<bool>& set, std::span<const uint32_t> ids) {
  return std::ranges::any_of(ids, [&](uint32_t id) { return set[id]; });
}

void FindUsedResults(const FunctionIr& function) {
  std::vector<bool> read(function.values.size());
  ForEachNode(function, [&](const Node& node) {
    for (uint32_t id : node.inputs) read[id] = true;
  });
  ForEachAccess(function, [&](const Node& node, AccessSite& site) {
    if (site.kind == AccessKind::kReadModifyWrite) {
      site.result_used = HasAny(read, node.outputs);
      if (node.is_exchange && !site.result_used) site.kind = AccessKind::kStore;
    }
  });
}

// Returns false if a comparand may come from another function or through local
// memory, where this cannot follow it.
bool FindSeeds(const FunctionIr& function) {
  std::vector<uint32_t> comparands;
  ForEachAccess(function, [&](const Node& node, const AccessSite& site) {
    if (site.is_cas) comparands.push_back(node.inputs[1]);
  });
  if (comparands.empty()) return true;
  const std::vector<bool> feeds =
      Slice(function, std::move(comparands), AnyBlock);
  bool followed = true;
  ForEachAccess(function, [&](const Node& node, AccessSite& site) {
    if (IsPlainLoad(site) && HasAny(feeds, node.outputs)) {
      site.seeds_cas = true;
      followed &= !function.has_frame;
    }
  });
  for (uint32_t id = 0; id < feeds.size(); ++id) {
    followed &= !feeds[id] || function.values[id].transfer == kNone;
  }
  return followed;
}

// For each value, whether it may decide a branch. What a plain load gets may
// come from any plain store, and what leaves the function may go anywhere.
std::vector<bool> FindDeciders(const FunctionIr& function) {
  std::vector<bool> decides(function.values.size());
  for (uint32_t id = 0; id < decides.size(); ++id) {
    decides[id] = function.values[id].transfer != kNone;
  }
  std::vector<const Node*> nodes;
  ForEachNode(function, [&](const Node& node) { nodes.push_back(&node); });
  bool through_memory =
      function.has_frame || std::ranges::count(decides, true) != 0;
  for (bool grew = true; std::exchange(grew, false);) {
    for (const Node* node : std::views::reverse(nodes)) {
      const AccessSite* site = node->site;
      const bool stores = site != nullptr && site->kind == AccessKind::kStore;
      if (node->role != Node::Role::kBranch &&
          node->role != Node::Role::kTable && !HasAny(decides, node->outputs) &&
          !(through_memory && stores && !site->strong)) {
        continue;
      }
      if (site != nullptr && IsPlainLoad(*site)) {
        grew |= !std::exchange(through_memory, true);
      }
      for (uint32_t id : node->inputs) {
        grew |= !decides[id];
        decides[id] = true;
      }
    }
  }
  return decides;
}

// A volatile load polls a flag if its value decides a branch, or if a fence
// comes before the next store.
void FindPolls(const FunctionIr& function) {
  std::vector<bool> decides;
  for (const BasicBlock& block : function.blocks) {
    bool fenced = false;
    for (const Node& node : std::views::reverse(block.nodes)) {
      fenced |= node.is_acquire_fence;
      if (node.site == nullptr) continue;
      if (node.site->kind != AccessKind::kLoad) {
        fenced = false;
      } else if (node.site->volatile_data) {
        if (decides.empty()) decides = FindDeciders(function);
        node.site->volatile_data = !fenced && !HasAny(decides, node.outputs);
      }
    }
  }
}

}  // namespace

void ClassifyAccesses(std::span<FunctionIr> functions) {
  bool followed = true;
  for (const FunctionIr& function : functions) {
    FindUsedResults(function);
    FindPolls(function);
    followed &= FindSeeds(function);
  }
  if (followed) return;
  for (const FunctionIr& function : functions) {
    ForEachAccess(function, [](const Node& /*node*/, AccessSite& site) {
      site.seeds_cas = IsPlainLoad(site);
      site.maybe_widened = site.atomic_bytes == 4 &&
                           (site.is_cas || site.kind == AccessKind::kLoad);
    });
  }
}

}  // namespace mgpu::sim
