#include <algorithm>
#include <array>
#include <cstdint>
#include <ranges>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "sim/machine/access_walk.h"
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

// For each value, whether any node reads it.
std::vector<bool> FindRead(const FunctionIr& function) {
  std::vector<bool> read(function.values.size());
  ForEachNode(function, [&](const Node& node) {
    for (uint32_t id : node.inputs) read[id] = true;
  });
  return read;
}

// Whether an atomic update has constant operands with which it is only a load.
bool OnlyReads(const FunctionIr& function, const Node& node) {
  const auto& atomic = *static_cast<const LoadOrStore*>(node.payload);
  const Origin& b = function.values[node.inputs[1]].origin;
  const Origin& c = function.values[node.inputs.back()].origin;
  if (atomic.rule == nullptr || atomic.request.size != atomic.element_bytes ||
      b.kind != Origin::Kind::kLiteral || c.kind != Origin::Kind::kLiteral) {
    return false;
  }
  const uint64_t all = UINT64_MAX >> (64 - 8 * atomic.element_bytes);
  return std::ranges::all_of(
      std::array{uint64_t{0}, all, all / 2, all / 2 + 1, b.value & all},
      [&](uint64_t old) {
        return (atomic.rule(old, b.value & all, c.value & all) & all) == old;
      });
}

void FindUsedResults(const FunctionIr& function) {
  const std::vector<bool> read = FindRead(function);
  ForEachAccess(function, [&](const Node& node, AccessSite& site) {
    if (site.kind == AccessKind::kReadModifyWrite) {
      site.result_used = HasAny(read, node.outputs);
      site.only_reads =
          node.dataflow == Dataflow::kUpdates && OnlyReads(function, node);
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

// For each value, whether it may decide one of `branches`. What a plain load
// gets may come from any plain store, and what leaves the function may go
// anywhere.
std::vector<bool> FindDeciders(const FunctionIr& function,
                               std::span<const Node* const> branches) {
  std::vector<bool> decides(function.values.size());
  for (uint32_t id = 0; id < decides.size(); ++id) {
    decides[id] = function.values[id].transfer != kNone;
  }
  std::vector<const Node*> nodes;
  ForEachNode(function, [&](const Node& node) { nodes.push_back(&node); });
  bool through_memory =
      function.has_frame || std::ranges::count(decides, true) != 0;
  for (const Node* branch : branches) {
    for (uint32_t id : branch->inputs) decides[id] = true;
  }
  for (bool grew = true; std::exchange(grew, false);) {
    for (const Node* node : std::views::reverse(nodes)) {
      const AccessSite* site = node->site;
      const bool stores = site != nullptr && site->kind == AccessKind::kStore;
      if (!HasAny(decides, node->outputs) &&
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

// Those that can leave a loop, or with `all` every one.
std::vector<const Node*> Branches(const FunctionIr& function, bool all) {
  const std::vector<BasicBlock>& blocks = function.blocks;
  const auto goes = [&](uint32_t from, auto where) {
    return std::ranges::any_of(blocks[from].targets, where) ||
           (blocks[from].next != kNone && where(blocks[from].next));
  };
  std::vector<bool> counts(blocks.size(), all);
  for (uint32_t end = 0; !all && end < blocks.size(); ++end) {
    uint32_t start = 0;
    if (!goes(end, [&](uint32_t to) { return (start = to) <= end; })) continue;
    for (uint32_t i = start; i <= end; ++i) {
      if (goes(i, [&](uint32_t to) { return to < start || to > end; })) {
        counts[i] = true;
      }
    }
  }
  std::vector<const Node*> branches;
  for (uint32_t i = 0; i < blocks.size(); ++i) {
    if (!counts[i] || !blocks[i].is_closed()) continue;
    const Node& last = blocks[i].nodes.back();
    if (last.role == Node::Role::kBranch || last.role == Node::Role::kTable) {
      branches.push_back(&last);
    }
  }
  return branches;
}

// Whether the function acquires, or may spin on what it reads from a flag.
bool MaySynchronize(const FunctionIr& function) {
  const std::vector<bool> ends_loop =
      FindDeciders(function, Branches(function, /*all=*/false));
  bool may = function.has_frame;
  ForEachNode(function, [&](const Node& node) {
    may |= node.is_acquire_fence ||
           (node.site != nullptr && node.site->strong &&
            (node.site->acquire || HasAny(ends_loop, node.outputs)));
  });
  return may;
}

// For each value, whether a volatile load that gets it may be testing a flag.
// It must decide a branch. Where nothing synchronizes, one that is stored too
// is data, as in a search for a maximum, even if it is loaded again for that.
std::vector<bool> FindTested(const FunctionIr& function) {
  std::vector<bool> tested =
      FindDeciders(function, Branches(function, /*all=*/true));
  if (MaySynchronize(function)) return tested;
  std::vector<uint32_t> values;
  ForEachAccess(function, [&](const Node& node, const AccessSite& site) {
    if (site.kind != AccessKind::kStore || node.inputs.empty()) return;
    values.insert(values.end(), node.inputs.begin() + 1, node.inputs.end());
  });
  const std::vector<bool> stored = Slice(function, std::move(values), AnyBlock);
  std::set<std::pair<uint32_t, uint64_t>> data;
  const auto for_each_load = [&](auto visit) {
    ForEachAccess(function, [&](const Node& node, const AccessSite& site) {
      if (site.kind != AccessKind::kLoad || !site.volatile_data) return;
      visit(node, std::pair(node.inputs.front(), node.immediate));
    });
  };
  for_each_load([&](const Node& load, auto address) {
    if (HasAny(stored, load.outputs)) data.insert(address);
  });
  for_each_load([&](const Node& load, auto address) {
    if (!data.contains(address)) return;
    for (uint32_t id : load.outputs) tested[id] = false;
  });
  return tested;
}

// A volatile load polls a flag if its value is tested, or if a fence comes
// before the next store. Nor is it data if the compiler has dropped its test.
void FindPolls(const FunctionIr& function) {
  const std::vector<bool> read = FindRead(function);
  std::vector<bool> tested;
  for (const BasicBlock& block : function.blocks) {
    bool fenced = false;
    for (const Node& node : std::views::reverse(block.nodes)) {
      fenced |= node.is_acquire_fence;
      if (node.site == nullptr) continue;
      if (node.site->kind != AccessKind::kLoad) {
        fenced = false;
      } else if (node.site->volatile_data) {
        if (tested.empty()) tested = FindTested(function);
        node.site->volatile_data = !fenced && HasAny(read, node.outputs) &&
                                   !HasAny(tested, node.outputs);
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
