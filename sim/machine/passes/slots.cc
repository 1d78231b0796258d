#include "sim/machine/passes/slots.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "sim/machine/passes/slice.h"

namespace mgpu::sim {
namespace {

// The stretch of the function in which a value may be live.
struct Interval {
  void Cover(uint32_t time) {
    begin = std::min(begin, time);
    end = std::max(end, time);
  }

  uint32_t begin = UINT32_MAX;
  uint32_t end = 0;
  bool crosses_blocks = false;
};

std::vector<Interval> FindIntervals(FunctionIr& function) {
  std::vector<Interval> intervals(function.values.size());
  uint32_t time = 0;
  for (const Node& node : function.setup) {
    for (uint32_t id : node.inputs) intervals[id].Cover(time);
    intervals[node.outputs[0]].Cover(time);
  }
  for (BasicBlock& block : function.blocks) {
    for (uint32_t id : block.live_in) {
      intervals[id].Cover(time);
      intervals[id].crosses_blocks = true;
    }
    for (const Node& node : block.nodes) {
      ++time;
      for (uint32_t id : node.inputs) intervals[id].Cover(time);
      // A node that works lane by lane may write where it reads.
      if (node.is_pure()) ++time;
      for (uint32_t id : node.outputs) intervals[id].Cover(time);
    }
    block.ForEachSuccessor([&](uint32_t to) {
      for (uint32_t id : function.blocks[to].live_in) intervals[id].Cover(time);
    });
    ++time;
  }
  return intervals;
}

// The values on which something that a loop does depends.
std::vector<bool> NeededInLoops(const FunctionIr& function) {
  const auto in_loop = [](const BasicBlock& block) { return block.in_loop; };
  std::vector<uint32_t> roots;
  for (const BasicBlock& block : function.blocks) {
    if (!in_loop(block)) continue;
    for (const Node& node : block.nodes) {
      if (node.is_pure() && function.values[node.outputs[0]].is_variable())
        continue;
      roots.insert(roots.end(), node.inputs.begin(), node.inputs.end());
    }
  }
  return Slice(function, std::move(roots), in_loop);
}

}  // namespace

RegisterSlot SlotAllocator::Take(Use use, Width width) {
  std::vector<RegisterSlot>& free = free_[use][static_cast<int>(width)];
  if (!free.empty()) {
    const RegisterSlot slot = free.back();
    free.pop_back();
    return slot;
  }
  // Slots that share a bit only keep more than they must.
  slots_.push_back(
      {.width = width,
       .keep_bit = use == kWithinBlock ? 0 : uint64_t{1} << bits_given_++ % 63,
       .idle = use == kIdle});
  return slots_.size() - 1;
}

RegisterSlot SlotAllocator::Fixed(const ValueInfo& value) {
  const auto [known, is_new] = fixed_.try_emplace(
      {value.origin, value.width, value.transfer}, slots_.size());
  if (is_new) {
    slots_.push_back({.width = value.width,
                      .origin = value.origin,
                      .keep_bit = value.is_constant() ? 0 : kTransferBit});
  }
  return known->second;
}

std::vector<RegisterSlot> SlotAllocator::Allocate(FunctionIr& function,
                                                  bool is_kernel) {
  const std::vector<Interval> intervals = FindIntervals(function);
  // What a function's loops do not need, its callers' loops may.
  const std::vector<bool> needed =
      is_kernel ? NeededInLoops(function)
                : std::vector<bool>(function.values.size(), true);
  const auto use_of = [&](uint32_t id) {
    if (!intervals[id].crosses_blocks) return kWithinBlock;
    return needed[id] ? kAcrossBlocks : kIdle;
  };

  std::vector<RegisterSlot> slots(function.values.size());
  // A time, doubled and plus 1 for an end, and a variable.
  std::vector<std::pair<uint64_t, uint32_t>> events;
  for (uint32_t id = 0; id < function.values.size(); ++id) {
    if (intervals[id].begin > intervals[id].end) continue;
    if (function.values[id].is_variable()) {
      events.emplace_back(uint64_t{intervals[id].begin} * 2, id);
      events.emplace_back(uint64_t{intervals[id].end} * 2 + 1, id);
    } else {
      slots[id] = Fixed(function.values[id]);
    }
  }
  std::ranges::sort(events);
  for (const auto& [time, id] : events) {
    const Width width = function.values[id].width;
    if (time % 2 == 0) {
      slots[id] = Take(use_of(id), width);
    } else {
      free_[use_of(id)][static_cast<int>(width)].push_back(slots[id]);
    }
  }
  // A caller's values stay where they are during a call.
  free_[kAcrossBlocks] = free_[kIdle] = {};
  return slots;
}

}  // namespace mgpu::sim
