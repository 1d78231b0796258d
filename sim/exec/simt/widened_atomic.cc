#include "sim/exec/simt/widened_atomic.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/exec/core/access_walk.h"
#include "sim/exec/core/block.h"
#include "sim/exec/core/vector_ops.h"
#include "sim/exec/simt/atomic.h"
#include "sim/exec/simt/atomic_rules.h"

namespace mgpu::sim::exec {
namespace {

constexpr uint32_t kWordBytes = 4;

struct Narrowed : Transfer {
  AtomicRule rule = nullptr;
};

uint64_t LeaveAlone(uint64_t old, uint64_t /*b*/, uint64_t /*c*/) {
  return old;
}

// A word before and after an update.
struct Change {
  uint32_t old = 0;
  uint32_t value = 0;
  bool strays = false;  // It would change bytes that do not exist.
};

// Updates the aligned `T` around `offset`, as part of a word of zeros.
template <typename T, typename Rule>
Change UpdatePart(const Window& window, uint64_t offset, Rule rule) {
  const uint64_t address = window.origin + offset;
  T* const cell =
      reinterpret_cast<T*>(window.memory + offset - address % sizeof(T));
  const uint32_t shift = 8 * (address % kWordBytes - address % sizeof(T));
  T part = __atomic_load_n(cell, __ATOMIC_SEQ_CST);
  for (;;) {
    const uint32_t old = uint32_t{part} << shift;
    const uint32_t value = rule(old);
    const auto next = static_cast<T>(value >> shift);
    const bool strays = value != uint32_t{next} << shift;
    if (value == old || strays ||
        __atomic_compare_exchange_n(cell, &part, next, /*weak=*/true,
                                    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
      return {old, value, strays};
    }
  }
}

template <typename Rule>
Change Update(const Window& window, uint64_t offset, Rule rule) {
  const auto has = [&](uint64_t bytes) {
    return window.Contains((window.origin + offset) & -bytes, bytes);
  };
  if (has(kWordBytes)) return UpdatePart<uint32_t>(window, offset, rule);
  return has(2) ? UpdatePart<uint16_t>(window, offset, rule)
                : UpdatePart<uint8_t>(window, offset, rule);
}

const Op* RunNarrowed(Block& block, const Op* op) {
  const auto& narrowed = op->payload_as<Narrowed>();
  const AccessSite& site = *narrowed.request.site;
  const bool loads = site.kind == AccessKind::kLoad;
  LaneMask swapped;
  uint64_t signature = 0;
  AccessWalk walk(block, *op, narrowed.request);
  if (site.is_cas) walk.access().swapped = &swapped;
  while (walk.Next()) {
    if (walk.window().is_local()) {
      FailInLocalMemory(block, *op, walk.access().lanes->Lowest());
      continue;
    }
    auto* const olds = reinterpret_cast<uint32_t*>(block.scratch().olds.data());
    walk.ForEachLane([&](uint32_t lane, uint64_t offset) {
      if (block.failed()) return;
      const uint32_t b = loads ? 0 : block.ReadLane(op->inputs[1], lane);
      const uint32_t c = loads ? 0 : block.ReadLane(op->inputs.back(), lane);
      const Change change = Update(walk.window(), offset, [&](uint32_t old) {
        return static_cast<uint32_t>(narrowed.rule(old, b, c));
      });
      if (change.strays) {
        return block.Fail(*op, lane, Kind::kOutOfBounds,
                          "in a word that reaches past its buffer or variable",
                          "Check the index against its size.",
                          "updated atomically");
      }
      if (change.value != change.old) block.flow().NoteProgress();
      if (change.old == b) swapped.Add(lane);
      olds[lane] = change.old;
      signature += change.old;
    });
    if (!site.result_used) continue;
    uint32_t* const results = block.Write<uint32_t>(op->outputs[0]);
    walk.access().lanes->ForEach(
        [&](uint32_t lane) { results[lane] = olds[lane]; });
  }
  if (site.strong && site.result_used) block.flow().NotePoll(signature);
  return op + 1;
}

bool AccessesOneWord(const Node& node, std::string_view opcode) {
  if (node.site == nullptr || node.instruction == nullptr ||
      node.instruction->opcode != opcode) {
    return false;
  }
  const auto& transfer = *static_cast<const Transfer*>(node.payload);
  return transfer.request.size == kWordBytes &&
         transfer.request.alignment == kWordBytes &&
         transfer.element_bytes == kWordBytes &&
         node.immediate % kWordBytes == 0;
}

// Null unless the node is an atomic that can leave bytes of its word alone.
AtomicRule MaskingRule(const Node& node) {
  using enum AtomicOperation;
  constexpr std::pair<std::string_view, AtomicOperation> kOperations[] = {
      {"and", kAnd}, {"or", kOr}, {"xor", kXor}, {"cas", kCas}};
  if (!AccessesOneWord(node, "atom") && !AccessesOneWord(node, "red")) {
    return nullptr;
  }
  for (const auto& [name, operation] : kOperations) {
    if (std::ranges::count(node.instruction->modifiers, name) != 0) {
      return FindAtomicRule(operation, ptx::Type::kB32, /*global=*/true);
    }
  }
  return nullptr;
}

bool RoundsDown(const FunctionIr& function, const Node& node) {
  if (!node.is_pure() || node.inputs.size() != 2 ||
      node.instruction == nullptr) {
    return false;
  }
  const std::string_view spelling = node.instruction->spelling;
  const Origin& mask = function.values[node.inputs[1]].origin;
  const bool wide = function.values[node.outputs[0]].width == Width::k64;
  return spelling == (wide ? "and.b64" : "and.b32") &&
         mask.kind == Origin::Kind::kLiteral &&
         mask.value == (wide ? ~uint64_t{3} : ~uint32_t{3});
}

// A register that masking atomics take their address from.
struct Base {
  bool has_cas = false;
  uint32_t writes = 0;
  std::optional<uint32_t> exact;  // What it was before it was rounded.
};

template <typename Visit>
void ForEachNode(FunctionIr& function, Visit visit) {
  for (BasicBlock& block : function.blocks) {
    for (Node& node : block.nodes) visit(node);
  }
}

std::map<uint32_t, Base> FindBases(FunctionIr& function) {
  std::map<uint32_t, Base> bases;
  ForEachNode(function, [&](const Node& node) {
    if (MaskingRule(node) != nullptr &&
        function.values[node.inputs[0]].is_variable()) {
      bases[node.inputs[0]].has_cas |= node.site->is_cas;
    }
  });
  ForEachNode(function, [&](const Node& node) {
    for (const uint32_t id : node.outputs) {
      if (const auto base = bases.find(id); base != bases.end()) {
        ++base->second.writes;
      }
    }
  });
  std::erase_if(bases,
                [](const auto& base) { return base.second.writes != 1; });
  return bases;
}

// Copies each address as it is rounded, since its register may change later.
void KeepExactAddresses(const VectorOps& vectors, FunctionIr& function,
                        std::map<uint32_t, Base>& bases) {
  for (BasicBlock& block : function.blocks) {
    for (Node& node : std::exchange(block.nodes, {})) {
      const auto base = RoundsDown(function, node) ? bases.find(node.outputs[0])
                                                   : bases.end();
      if (base != bases.end()) {
        const Width width = function.values[base->first].width;
        const uint32_t exact = function.values.size();
        function.values.push_back({.width = width});
        base->second.exact = exact;
        block.nodes.push_back(
            {.run = vectors.by_spelling
                        .at(width == Width::k64 ? "mov.b64" : "mov.b32")
                        .run,
             .role = Node::Role::kCopy,
             .outputs = {exact},
             .inputs = {node.inputs[0]},
             .instruction = node.instruction});
      }
      block.nodes.push_back(std::move(node));
    }
  }
}

}  // namespace

void NarrowWidenedAtomics(KernelBuilder& kernel, FunctionIr& function) {
  std::map<uint32_t, Base> bases = FindBases(function);
  if (bases.empty()) return;
  KeepExactAddresses(*kernel.code().vectors, function, bases);
  ForEachNode(function, [&](Node& node) {
    const auto base =
        node.inputs.empty() ? bases.end() : bases.find(node.inputs[0]);
    if (base == bases.end() || !base->second.exact) return;
    const bool seeds = base->second.has_cas && AccessesOneWord(node, "ld");
    const AtomicRule rule = seeds ? LeaveAlone : MaskingRule(node);
    if (rule == nullptr) return;
    Narrowed narrowed{*static_cast<const Transfer*>(node.payload), rule};
    narrowed.request.size = narrowed.request.alignment = 1;
    node.run = RunNarrowed;
    node.payload = kernel.Keep(narrowed);
    node.inputs[0] = *base->second.exact;
  });
}

}  // namespace mgpu::sim::exec
