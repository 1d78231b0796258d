#include <algorithm>
#include <cstdint>
#include <iterator>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "sim/machine/passes/graph.h"
#include "sim/machine/passes/passes.h"

namespace mgpu::sim {
namespace {

// Loops nested deeper than this keep their original order. They still run
// correctly, though their lanes may meet later than they could.
constexpr int kMaxLoopDepth = 32;

// Keeps only the blocks of `order`, in that order.
void Rearrange(FunctionIr& function, std::span<const uint32_t> order) {
  std::vector<uint32_t> position(function.blocks.size(), kNone);
  std::vector<BasicBlock> blocks;
  blocks.reserve(order.size());
  for (uint32_t block : order) {
    position[block] = blocks.size();
    blocks.push_back(std::move(function.blocks[block]));
  }
  for (BasicBlock& block : blocks) {
    block.ForEachSuccessor([&](uint32_t& to) { to = position[to]; });
  }
  function.blocks = std::move(blocks);
}

void DropUnreachable(FunctionIr& function) {
  std::vector<bool> reached(function.blocks.size());
  std::vector<uint32_t> order = {0};
  for (size_t i = 0; i < order.size(); ++i) {
    function.blocks[order[i]].ForEachSuccessor([&](uint32_t to) {
      if (!reached[to]) order.push_back(to);
      reached[to] = true;
    });
  }
  std::ranges::sort(
      order, {}, [&](uint32_t block) { return function.blocks[block].rank; });
  Rearrange(function, order);
}

void SkipEmptyBlocks(FunctionIr& function) {
  std::vector<BasicBlock>& blocks = function.blocks;
  std::vector<uint32_t> destination(blocks.size(), kNone);
  std::vector<uint32_t> chain;
  for (uint32_t first = 0; first < blocks.size(); ++first) {
    // A block is its own destination while it is on the chain, so a loop of
    // empty blocks becomes one block that jumps to itself.
    uint32_t block = first;
    while (destination[block] == kNone) {
      destination[block] = block;
      chain.push_back(block);
      if (blocks[block].nodes.empty() && blocks[block].next != kNone) {
        block = blocks[block].next;
      }
    }
    for (uint32_t link : chain) destination[link] = destination[block];
    chain.clear();
  }
  for (BasicBlock& block : blocks) {
    block.ForEachSuccessor([&](uint32_t& to) { to = destination[to]; });
  }
}

void JoinStraightRuns(FunctionIr& function) {
  std::vector<BasicBlock>& blocks = function.blocks;
  std::vector<uint32_t> edges_in(blocks.size());
  for (BasicBlock& block : blocks) {
    block.ForEachSuccessor([&](uint32_t to) { ++edges_in[to]; });
  }
  for (BasicBlock& block : blocks) {
    while (!block.is_closed() && block.next != kNone &&
           edges_in[block.next] == 1 && &blocks[block.next] != &block) {
      BasicBlock next = std::exchange(blocks[block.next], {});
      std::ranges::move(next.nodes, std::back_inserter(block.nodes));
      block.targets = std::move(next.targets);
      block.next = next.next;
    }
  }
}

class Orderer {
 public:
  explicit Orderer(FunctionIr& function) : blocks_(function.blocks) {}

  // Orders `members`, which are sorted, as if no edge led to `header`.
  void Order(std::span<const uint32_t> members, uint32_t header, int depth) {
    Graph graph(members.size());
    for (uint32_t i = 0; i < members.size(); ++i) {
      blocks_[members[i]].ForEachSuccessor([&](uint32_t to) {
        const auto found = std::ranges::lower_bound(members, to);
        if (to != header && found != members.end() && *found == to) {
          graph[i].push_back(found - members.begin());
        }
      });
    }
    std::vector<bool> entered(members.size());  // From an earlier component.
    for (const Component& component : SortedComponents(graph)) {
      std::vector<uint32_t> inner = component.vertices;
      for (uint32_t& block : inner) block = members[block];
      if (component.is_cycle && depth < kMaxLoopDepth) {
        const auto entry = std::ranges::find_if(
            component.vertices, [&](uint32_t i) { return entered[i]; });
        OrderLoop(
            inner,
            entry == component.vertices.end() ? inner[0] : members[*entry],
            depth + 1);
      } else {
        order_.insert(order_.end(), inner.begin(), inner.end());
      }
      for (uint32_t i : component.vertices) {
        for (uint32_t to : graph[i]) entered[to] = true;
      }
    }
  }

  // Adds the blocks that hold nothing but a jump, and returns the order.
  std::vector<uint32_t> Finish() {
    std::vector<uint32_t> order;
    for (size_t i = 0; i < order_.size(); ++i) {
      order.push_back(order_[i]);
      const uint32_t following = i + 1 < order_.size() ? order_[i + 1] : kNone;
      BasicBlock& block = blocks_[order_[i]];
      if (!block.is_closed() || block.next == kNone ||
          block.next == following) {
        continue;
      }
      if (block.nodes.back().role == Node::Role::kBranch &&
          block.targets.front() == following) {
        std::swap(block.targets.front(), block.next);
        block.nodes.back().immediate ^= 1;
        continue;
      }
      const uint32_t jump = AddJump(block.next);
      blocks_[order_[i]].next = jump;
      order.push_back(jump);
    }
    return order;
  }

 private:
  void OrderLoop(std::span<const uint32_t> members, uint32_t header,
                 int depth) {
    Order(members, header, depth);
    // Lanes that turn back early must wait for the rest of the loop's lanes.
    // Nor may a jump table turn back: only a branch notices a loop that spins.
    uint32_t latch = kNone;
    for (uint32_t member : members) {
      BasicBlock& block = blocks_[member];
      block.in_loop = true;
      const bool may_turn =
          member == order_.back() &&
          (!block.is_closed() || block.nodes.back().role != Node::Role::kTable);
      block.ForEachSuccessor([&](uint32_t to) {
        if (to == header && !may_turn) latch = blocks_.size();
      });
    }
    if (latch == kNone) return;
    for (uint32_t member : members) {
      blocks_[member].ForEachSuccessor([&](uint32_t& to) {
        if (to == header) to = latch;
      });
    }
    order_.push_back(AddJump(header));
  }

  uint32_t AddJump(uint32_t to) {
    blocks_.push_back({.next = to});
    return blocks_.size() - 1;
  }

  std::vector<BasicBlock>& blocks_;
  std::vector<uint32_t> order_;
};

}  // namespace

void SimplifyBlocks(FunctionIr& function) {
  SkipEmptyBlocks(function);
  DropUnreachable(function);
  JoinStraightRuns(function);
  DropUnreachable(function);
}

void OrderBlocks(FunctionIr& function) {
  std::vector<uint32_t> all(function.blocks.size());
  std::iota(all.begin(), all.end(), 0);
  Orderer orderer(function);
  orderer.Order(all, kNone, 0);
  Rearrange(function, orderer.Finish());
}

}  // namespace mgpu::sim
