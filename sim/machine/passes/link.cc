#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/machine/block.h"
#include "sim/machine/passes/choices.h"
#include "sim/machine/passes/passes.h"
#include "sim/machine/passes/slots.h"
#include "sim/machine/undefined/tracker.h"
#include "sim/machine/vector_ops.h"

namespace mgpu::sim {
namespace {

const Op* JumpForward(Block& /*block*/, const Op* op) { return op->target; }
const Op* JumpBack(Block& block, const Op* op) {
  return block.flow().Repeat(op);
}

// Makes every edge that does not fall into the following block a node.
void AddJumps(FunctionIr& function) {
  const SourceSite* latest = nullptr;
  for (uint32_t b = 0; b < function.blocks.size(); ++b) {
    BasicBlock& block = function.blocks[b];
    if (!block.nodes.empty()) latest = block.nodes.back().source;
    if (block.next == kNone || block.next == b + 1) continue;
    block.nodes.push_back({.run = block.next > b ? JumpForward : JumpBack,
                           .role = Node::Role::kBranch,
                           .source = latest});
    block.targets = {block.next};
    block.next = kNone;
  }
}

Dataflow DataflowOf(const Node& node) {
  using enum Node::Role;
  if (node.is_pure()) return Dataflow::kInLane;
  if (node.role == kSave || node.role == kRestore) return Dataflow::kNone;
  if (node.role > kWait) return Dataflow::kBranches;
  if (node.site == nullptr || node.dataflow != Dataflow::kUses) {
    return node.dataflow;
  }
  return node.site->kind == AccessKind::kLoad ? Dataflow::kLoads
                                              : Dataflow::kStores;
}

class Linker {
 public:
  // Reserves all the room, since ops point to ops and to operands.
  Linker(std::span<FunctionIr> functions, Code& code)
      : code_(code), allocator_(code.slots) {
    size_t ops = 0;
    size_t operands = 0;
    for (FunctionIr& function : functions) {
      AddJumps(function);
      for (const Node& node : function.setup)
        operands += 1 + node.inputs.size();
      std::vector<size_t>& starts = starts_[function.index];
      for (const BasicBlock& block : function.blocks) {
        starts.push_back(ops);
        ops += block.nodes.size();
        for (const Node& node : block.nodes) {
          operands += node.outputs.size() + node.inputs.size();
        }
      }
    }
    code.ops.resize(ops);
    code.operands.reserve(operands);
  }

  Op* Start(uint32_t function, uint32_t block) {
    return &code_.ops[starts_[function][block]];
  }

  void Link(FunctionIr& function, bool is_kernel) {
    slots_ = allocator_.Allocate(function, is_kernel);
    for (const Node& node : function.setup)
      Emit(node, code_.setup.emplace_back());
    for (uint32_t b = 0; b < function.blocks.size(); ++b) {
      const BasicBlock& block = function.blocks[b];
      Op* op = Start(function.index, b);
      // Lanes that wait in a function may need any register of its callers.
      op->live_bits |= is_kernel ? LiveBits(function, block) : ~uint64_t{0};
      for (const Node& node : block.nodes) Emit(node, *op++);
      if (block.is_closed()) Connect(function, b, op[-1]);
    }
  }

 private:
  uint64_t LiveBits(const FunctionIr& function, const BasicBlock& block) const {
    uint64_t bits = 0;
    for (uint32_t id : block.live_in) bits |= code_.slots[slots_[id]].keep_bit;
    for (const Node& node : block.nodes) {
      for (uint32_t id : node.inputs) {
        if (function.values[id].transfer != kNone) bits |= kTransferBit;
      }
    }
    return bits;
  }

  std::span<const RegisterSlot> AddOperands(std::span<const uint32_t> ids) {
    for (uint32_t id : ids) code_.operands.push_back(slots_[id]);
    return std::span(code_.operands).last(ids.size());
  }

  void Emit(const Node& node, Op& op) {
    op.run = node.run;
    const std::span<const RegisterSlot> outputs = AddOperands(node.outputs);
    op.SetOperands(outputs, AddOperands(node.inputs));
    op.dataflow = DataflowOf(node);
    op.immediate = node.immediate;
    op.payload = node.payload;
    op.source = node.source;
    if (node.site != nullptr) op.site = node.site->id;
  }

  // Points the last op of block `b` to where it leads.
  void Connect(const FunctionIr& function, uint32_t b, Op& op) {
    const BasicBlock& block = function.blocks[b];
    const Node& node = block.nodes.back();
    if (node.role == Node::Role::kBranch) {
      op.target = Start(function.index, block.targets.front());
      if (op.run == nullptr) {
        op.run = op.target > &op ? code_.vectors->branch_forward
                                 : code_.vectors->branch_back;
      }
      if (const std::optional<Choice> choice = FindChoice(function, b)) {
        auto join = std::make_shared<undefined::Join>();
        join->op = Start(function.index, choice->join);
        for (uint32_t id : choice->outputs) join->chosen.push_back(slots_[id]);
        op.payload = join.get();
        code_.payloads.push_back(std::move(join));
      }
    } else if (node.role == Node::Role::kTable) {
      auto table = std::make_shared<JumpTable>();
      for (uint32_t to : block.targets)
        table->push_back(Start(function.index, to));
      op.payload = table.get();
      code_.payloads.push_back(std::move(table));
    } else if (node.role == Node::Role::kCall) {
      if (node.callee != kNone) op.target = Start(node.callee, 0);
      Op* after = &op + 1;
      after->live_bits |= kTransferBit;
      code_.return_sites[node.return_site] = after;
    }
  }

  Code& code_;
  SlotAllocator allocator_;
  // For each function, the index of each block's first op.
  std::unordered_map<uint32_t, std::vector<size_t>> starts_;
  std::vector<RegisterSlot> slots_;  // Of the function that is being linked.
};

}  // namespace

void Link(std::span<FunctionIr> functions, Code& code) {
  Linker linker(functions, code);
  for (FunctionIr& function : functions) {
    linker.Link(function, &function == &functions.back());
    if (!code.callees.empty() && code.callees[function.index].signature != 0) {
      code.callees[function.index].entry = linker.Start(function.index, 0);
    }
  }
  code.entry = linker.Start(functions.back().index, 0);
}

}  // namespace mgpu::sim
