#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "sim/machine/division_watch.h"
#include "sim/machine/passes/passes.h"
#include "sim/machine/passes/slice.h"
#include "sim/machine/scalar_call.h"

namespace mgpu::sim {
namespace {

using Step = DivisionWatch::Step;

bool MayDivideByZero(const FunctionIr& function, const Node& node) {
  if (node.operation != Node::Operation::kDivide) return false;
  const Origin& divisor = function.values[node.inputs[1]].origin;
  return divisor.kind != Origin::Kind::kLiteral || divisor.value == 0;
}

// Whether poison goes on through `node`. Any other node uses its inputs.
bool Spreads(const FunctionIr& function, const Node& node) {
  return node.is_pure() && function.values[node.outputs[0]].is_variable();
}

// For each value, whether it can be poison. Empty if none can.
std::vector<bool> FindSuspects(const FunctionIr& function) {
  std::vector<uint32_t> open;
  ForEachNode(function, [&](const Node& node) {
    if (MayDivideByZero(function, node)) open.push_back(node.outputs[0]);
  });
  if (open.empty()) return {};
  std::vector<std::vector<uint32_t>> results(function.values.size());
  ForEachNode(function, [&](const Node& node) {
    if (!Spreads(function, node)) return;
    for (uint32_t id : node.inputs) results[id].push_back(node.outputs[0]);
  });
  std::vector<bool> suspects(function.values.size());
  while (!open.empty()) {
    const uint32_t id = open.back();
    open.pop_back();
    if (suspects[id]) continue;
    suspects[id] = true;
    open.insert(open.end(), results[id].begin(), results[id].end());
  }
  return suspects;
}

class Watcher {
 public:
  Watcher(const FunctionIr& function, std::vector<bool> suspects, Code& code)
      : function_(function), suspects_(std::move(suspects)), code_(code) {}

  // The active lanes stay the same throughout a basic block. So one watch
  // serves all of its nodes, up to the next whose poison depends on values.
  std::vector<Node> WithWatches(std::vector<Node> nodes) {
    std::vector<Node> watched;
    DivisionWatch* watch = nullptr;
    for (Node& node : nodes) {
      for (Step& step : StepsOf(node)) {
        const bool reads = step.kind >= Step::Kind::kDivide;
        if (watch == nullptr || reads) {
          auto kept = std::make_shared<DivisionWatch>();
          watch = kept.get();
          code_.payloads.push_back(std::move(kept));
          watched.push_back({.run = RunDivisionWatch,
                             .payload = watch,
                             .source = node.source});
        }
        if (reads) {
          watched.back().inputs = node.inputs;
          watch->operand_bits =
              static_cast<const ScalarCall*>(node.payload)->sources[1].mask();
        }
        watch->steps.push_back(std::move(step));
      }
      watched.push_back(std::move(node));
    }
    return watched;
  }

 private:
  uint64_t Name(uint32_t id) const {
    return uint64_t{function_.index} << 32 | id;
  }

  Step::Kind KindOf(const Node& node, bool has_suspect) const {
    using enum Node::Operation;
    if (MayDivideByZero(function_, node)) return Step::Kind::kDivide;
    if (!has_suspect) return Step::Kind::kSpread;
    if (node.operation == kSelect) return Step::Kind::kSelect;
    const bool has_literal = std::ranges::any_of(node.inputs, [&](uint32_t id) {
      return function_.values[id].origin.kind == Origin::Kind::kLiteral;
    });
    if (has_literal) return Step::Kind::kSpread;
    if (node.operation == kAnd) return Step::Kind::kAnd;
    return node.operation == kOr ? Step::Kind::kOr : Step::Kind::kSpread;
  }

  std::vector<Step> StepsOf(const Node& node) const {
    const bool has_suspect = std::ranges::any_of(
        node.inputs, [&](uint32_t id) { return suspects_[id]; });
    std::vector<uint64_t> sources;
    sources.reserve(node.inputs.size());
    for (uint32_t id : node.inputs) sources.push_back(Name(id));
    std::vector<Step> steps;
    if (node.is_pure()) {
      const uint32_t id = node.outputs[0];
      if (!suspects_[id] && !has_suspect) return steps;
      steps.push_back({KindOf(node, has_suspect), Name(id), sources});
      if (!Spreads(function_, node)) {
        steps.push_back({Step::Kind::kUse, 0, {Name(id)}});
      }
      return steps;
    }
    if (has_suspect) steps.push_back({Step::Kind::kUse, 0, sources});
    for (uint32_t id : node.outputs) {
      if (suspects_[id]) steps.push_back({Step::Kind::kSpread, Name(id)});
    }
    return steps;
  }

  const FunctionIr& function_;
  const std::vector<bool> suspects_;
  Code& code_;
};

}  // namespace

void WatchDivisions(FunctionIr& function, Code& code) {
  std::vector<bool> suspects = FindSuspects(function);
  if (suspects.empty()) return;
  Watcher watcher(function, std::move(suspects), code);
  for (BasicBlock& block : function.blocks) {
    block.nodes = watcher.WithWatches(std::move(block.nodes));
  }
}

}  // namespace mgpu::sim
