#include <algorithm>
#include <cstdint>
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

}  // namespace

void ClassifyAccesses(std::span<FunctionIr> functions) {
  bool followed = true;
  for (const FunctionIr& function : functions) {
    FindUsedResults(function);
    followed &= FindSeeds(function);
  }
  if (followed) return;
  for (const FunctionIr& function : functions) {
    ForEachAccess(function, [](const Node& /*node*/, AccessSite& site) {
      site.seeds_cas = IsPlainLoad(site);
    });
  }
}

}  // namespace mgpu::sim
