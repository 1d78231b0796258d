#include "sim/ptx/isa/simt/widened_atomic.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/machine/access_walk.h"
#include "sim/machine/block.h"
#include "sim/machine/vector_ops.h"
#include "sim/ptx/isa/simt/atomic.h"

namespace mgpu::sim::ptx {
namespace {

constexpr uint32_t kWordBytes = 4;

// The bits that an atomic with these operands can change.
using Reach = uint32_t (*)(uint32_t b, uint32_t c);

// A load has no reach.
struct Masking {
  Reach reach = nullptr;
};

struct Narrowed : LoadOrStore, Masking {};

// The size of the smallest aligned part of a word that has the byte at
// `address` and all of `bits`.
uint32_t SizeAround(uint64_t address, uint32_t bits) {
  const uint32_t byte = address % kWordBytes;
  if ((bits & ~(0xffU << 8 * byte)) == 0) return 1;
  return (bits & ~(0xffffU << 8 * (byte & 2))) == 0 ? 2 : kWordBytes;
}

// Runs one op, for lanes that have the same size at a time.
class NarrowedRun {
 public:
  NarrowedRun(Block& block, const Op& op)
      : block_(block),
        op_(op),
        narrowed_(op.payload_as<Narrowed>()),
        site_(*narrowed_.request.site),
        addresses_(block.scratch().values.data()),
        olds_(reinterpret_cast<uint32_t*>(block.scratch().olds.data())) {}

  void Run() {
    std::array<LaneMask, 3> by_size;
    const bool narrow = block_[op_.a].width == Width::k32;
    block_.active().ForEach([&](uint32_t lane) {
      const uint64_t base = block_.ReadLane(op_.a, lane);
      const uint64_t address =
          op_.immediate + (narrow ? static_cast<int32_t>(base) : base);
      const uint32_t size = SizeAround(address, ReachOf(lane));
      addresses_[lane] = address - address % size;
      by_size[size / 2].Add(lane);
    });
    for (uint32_t i = 0; i < by_size.size(); ++i) Walk(by_size[i], 1U << i);
    if (site_.strong && site_.result_used) block_.flow().NotePoll(signature_);
  }

 private:
  uint32_t B(uint32_t lane) { return block_.ReadLane(op_.inputs[1], lane); }
  uint32_t C(uint32_t lane) { return block_.ReadLane(op_.inputs.back(), lane); }

  uint32_t ReachOf(uint32_t lane) {
    if (narrowed_.reach != nullptr) return narrowed_.reach(B(lane), C(lane));
    // Only now is it known whether a plain load is the seed of its `cas`.
    return site_.strong || site_.seeds_cas ? 0 : UINT32_MAX;
  }

  void Walk(const LaneMask& lanes, uint32_t size) {
    Request request = narrowed_.request;
    request.size = request.alignment = size;
    AccessWalk walk(block_, op_, request, lanes, addresses_);
    if (site_.is_cas) walk.access().swapped = &swapped_;
    while (walk.Next()) {
      if (walk.window().is_local()) {
        FailInLocalMemory(block_, op_, walk.access().lanes->Lowest());
        continue;
      }
      swapped_ = {};
      AskForSteps(block_, walk.access(), steps_);
      walk.ForEachLane([&](uint32_t lane, uint64_t offset) {
        const AtomicStep step = Update(walk.window(), lane, offset);
        if (step.left != step.found) block_.flow().NoteProgress();
        if (walk.access().steps != nullptr) steps_.push_back(step);
        if (site_.is_cas && olds_[lane] == B(lane)) swapped_.Add(lane);
        signature_ += olds_[lane];
      });
      if (!site_.result_used) continue;
      uint32_t* const results = block_.Write<uint32_t>(op_.outputs[0]);
      walk.access().lanes->ForEach(
          [&](uint32_t lane) { results[lane] = olds_[lane]; });
    }
  }

  AtomicStep Update(const Window& window, uint32_t lane, uint64_t offset) {
    const auto has = [&](uint64_t bytes) {
      return window.Contains((window.origin + offset) & -bytes, bytes);
    };
    if (has(kWordBytes)) return UpdatePart<uint32_t>(window, lane, offset);
    return has(2) ? UpdatePart<uint16_t>(window, lane, offset)
                  : UpdatePart<uint8_t>(window, lane, offset);
  }

  // Updates the aligned `T` around `offset`, as part of a word of zeros.
  template <typename T>
  AtomicStep UpdatePart(const Window& window, uint32_t lane, uint64_t offset) {
    offset -= (window.origin + offset) % sizeof(T);
    T* const cell = reinterpret_cast<T*>(window.memory + offset);
    const uint32_t shift = 8 * ((window.origin + offset) % kWordBytes);
    T found = __atomic_load_n(cell, __ATOMIC_SEQ_CST);
    T left;
    do {
      olds_[lane] = uint32_t{found} << shift;
      left = narrowed_.rule == nullptr
                 ? found
                 : narrowed_.rule(olds_[lane], B(lane), C(lane)) >> shift;
    } while (left != found &&
             !__atomic_compare_exchange_n(cell, &found, left, /*weak=*/true,
                                          __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
    return {offset, sizeof(T), found, left};
  }

  Block& block_;
  const Op& op_;
  const Narrowed& narrowed_;
  const AccessSite& site_;
  uint64_t* const addresses_;
  uint32_t* const olds_;
  LaneMask swapped_;
  std::vector<AtomicStep> steps_;
  uint64_t signature_ = 0;
};

const Op* RunNarrowed(Block& block, const Op* op) {
  NarrowedRun(block, *op).Run();
  return op + 1;
}

bool AccessesOneWord(const Node& node, std::string_view opcode) {
  if (node.site == nullptr || node.source == nullptr ||
      node.source->opcode() != opcode) {
    return false;
  }
  const auto& transfer = *static_cast<const LoadOrStore*>(node.payload);
  return transfer.request.size == kWordBytes &&
         transfer.request.alignment == kWordBytes &&
         transfer.element_bytes == kWordBytes &&
         node.immediate % kWordBytes == 0;
}

// Nothing unless the node is an atomic that can leave bytes of its word alone.
std::optional<Masking> MaskingOf(const Node& node) {
  constexpr std::pair<std::string_view, Reach> kOperations[] = {
      {".and.", [](uint32_t b, uint32_t /*c*/) { return ~b; }},
      {".or.", [](uint32_t b, uint32_t /*c*/) { return b; }},
      {".xor.", [](uint32_t b, uint32_t /*c*/) { return b; }},
      {".cas.", [](uint32_t b, uint32_t c) { return b ^ c; }}};
  if (!AccessesOneWord(node, "atom") && !AccessesOneWord(node, "red")) {
    return std::nullopt;
  }
  for (const auto& [name, reach] : kOperations) {
    if (node.source->text.find(name) != std::string_view::npos) {
      return Masking{reach};
    }
  }
  return std::nullopt;
}

// Whether `node` is an `and` of an address with one of `masks`.
bool Masks(const FunctionIr& function, const Node& node,
           std::initializer_list<uint64_t> masks) {
  if (!node.is_pure() || node.inputs.size() != 2 || node.source == nullptr) {
    return false;
  }
  const std::string_view spelling = node.source->text;
  const Origin& mask = function.values[node.inputs[1]].origin;
  const bool wide = function.values[node.outputs[0]].width == Width::k64;
  return spelling == (wide ? "and.b64" : "and.b32") &&
         mask.kind == Origin::Kind::kLiteral &&
         std::ranges::any_of(masks, [&](uint64_t bits) {
           return mask.value == (wide ? bits : bits & UINT32_MAX);
         });
}

// For each value that only one node writes, that node.
using Writers = std::vector<const Node*>;

// Finds `offset = address & 3` in a sum that stands for `address - offset`.
// Compilers reorder such sums, and a half's offset is `address & 2`.
std::optional<uint32_t> FindOffset(const FunctionIr& function,
                                   const Writers& writers, uint32_t id,
                                   bool subtracted = false, int depth = 4) {
  const Node* node = writers[id];
  if (node == nullptr || !node->is_pure() || node->source == nullptr) {
    return std::nullopt;
  }
  if (subtracted && Masks(function, *node, {2, 3})) return id;
  const std::string_view spelling = node->source->text;
  const bool negates = spelling == "sub.s64" || spelling == "neg.s64";
  if (depth == 0 ||
      !(negates || spelling == "add.s64" || node->role == Node::Role::kCopy)) {
    return std::nullopt;
  }
  for (size_t i = 0; i < node->inputs.size(); ++i) {
    const bool flips = negates && i + 1 == node->inputs.size();
    if (const auto offset = FindOffset(function, writers, node->inputs[i],
                                       subtracted != flips, depth - 1)) {
      return offset;
    }
  }
  return std::nullopt;
}

// A register that masking atomics take their address from.
struct Base {
  std::set<uint64_t> cas_offsets;
  std::optional<uint32_t> offset;  // What was subtracted to round it.
  std::optional<uint32_t> exact;   // What it was before it was rounded.
};

template <typename Visit>
void ForEachNode(FunctionIr& function, Visit visit) {
  for (BasicBlock& block : function.blocks) {
    for (Node& node : block.nodes) visit(node);
  }
}

Writers FindWriters(FunctionIr& function) {
  Writers writers(function.values.size());
  std::vector<uint32_t> writes(function.values.size());
  ForEachNode(function, [&](const Node& node) {
    for (const uint32_t id : node.outputs) {
      writers[id] = ++writes[id] == 1 ? &node : nullptr;
    }
  });
  return writers;
}

std::map<uint32_t, Base> FindBases(FunctionIr& function) {
  std::map<uint32_t, Base> bases;
  ForEachNode(function, [&](const Node& node) {
    if (MaskingOf(node) && function.values[node.inputs[0]].is_variable()) {
      Base& base = bases[node.inputs[0]];
      if (node.site->is_cas) base.cas_offsets.insert(node.immediate);
    }
  });
  if (bases.empty()) return bases;
  const Writers writers = FindWriters(function);
  std::erase_if(
      bases, [&](const auto& base) { return writers[base.first] == nullptr; });
  for (auto& [id, base] : bases)
    base.offset = FindOffset(function, writers, id);
  return bases;
}

// Keeps each address as it is rounded, since its register may change later.
void KeepExactAddresses(const VectorOps& vectors, FunctionIr& function,
                        std::map<uint32_t, Base>& bases) {
  for (BasicBlock& block : function.blocks) {
    for (Node& node : std::exchange(block.nodes, {})) {
      const auto base =
          node.is_pure() ? bases.find(node.outputs[0]) : bases.end();
      if (base == bases.end() ||
          !(base->second.offset || Masks(function, node, {~uint64_t{3}}))) {
        block.nodes.push_back(std::move(node));
        continue;
      }
      const Width width = function.values[base->first].width;
      const uint32_t exact = function.values.size();
      function.values.push_back({.width = width});
      base->second.exact = exact;
      Node keep{.run = vectors.Copy(width),
                .role = Node::Role::kCopy,
                .outputs = {exact},
                .inputs = {node.inputs[0]},
                .source = node.source};
      if (const std::optional<uint32_t> offset = base->second.offset) {
        keep.run = vectors.Find(VectorOpcode::kAdd, LaneType::kU64)->run;
        keep.role = Node::Role::kPure;
        keep.inputs = {base->first, *offset};
        std::swap(keep, node);  // It needs the rounded address.
      }
      block.nodes.push_back(std::move(keep));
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
    const bool may_seed = AccessesOneWord(node, "ld") &&
                          base->second.cas_offsets.contains(node.immediate);
    const std::optional masking = may_seed ? Masking() : MaskingOf(node);
    if (!masking) return;
    const Narrowed narrowed{*static_cast<const LoadOrStore*>(node.payload),
                            *masking};
    node.site->sees_word = true;
    node.run = RunNarrowed;
    node.payload = kernel.Keep(narrowed);
    node.inputs[0] = *base->second.exact;
  });
}

}  // namespace mgpu::sim::ptx
