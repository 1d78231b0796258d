#include "sim/ptx/lower/call_graph.h"

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "sim/machine/passes/graph.h"
#include "sim/ptx/isa/simt/call.h"

namespace mgpu::sim::ptx {
namespace {

bool IsCallable(const Function& function) {
  return function.is_defined && !function.is_kernel;
}

std::vector<Code::Callee> FindAddressTaken(const Module& module) {
  std::vector<Code::Callee> callees(module.functions.size());
  for (size_t i = 0; i < callees.size(); ++i) {
    callees[i].name = module.functions[i].name;
  }
  const auto take = [&](uint32_t index) {
    if (IsCallable(module.functions[index]) && callees[index].signature == 0) {
      callees[index].signature =
          Signature(module.PrototypeOf(module.functions[index]));
    }
  };
  for (const Variable& variable : module.variables) {
    for (const Relocation& relocation : variable.relocations) {
      if (relocation.is_function) take(relocation.target);
    }
  }
  for (const Function& function : module.functions) {
    for (const Instruction& instruction : function.instructions) {
      for (const Operand& operand : instruction.operands) {
        if (operand.kind == OperandKind::kFunction &&
            instruction.opcode != "call") {
          take(operand.index);
        }
        for (const Operand& element : operand.elements) {
          if (element.kind == OperandKind::kFunction) take(element.index);
        }
      }
    }
  }
  return callees;
}

// A function's index, or kThroughPointer plus a signature. With a vertex for
// each signature, the graph needs no edge from every caller to every candidate.
using Target = uint64_t;
constexpr Target kThroughPointer = Target{1} << 32;

// Returns what `caller` calls, in order.
std::vector<Target> FindTargets(const Module& module, const Function& caller) {
  std::vector<Target> targets;
  for (const Instruction& instruction : caller.instructions) {
    if (instruction.opcode != "call") continue;
    const Operand& callee = instruction.operands[1];
    if (callee.kind != OperandKind::kFunction) {
      targets.push_back(
          kThroughPointer +
          Signature(caller.prototypes[instruction.operands[3].index]));
    } else if (IsCallable(module.functions[callee.index])) {
      targets.push_back(callee.index);
    }
  }
  std::ranges::sort(targets);
  targets.erase(std::ranges::unique(targets).begin(), targets.end());
  return targets;
}

std::vector<Target> FindCandidates(const Module& module, uint32_t signature,
                                   std::vector<Code::Callee>& address_taken) {
  if (address_taken.empty()) address_taken = FindAddressTaken(module);
  std::vector<Target> candidates;
  for (uint32_t i = 0; i < address_taken.size(); ++i) {
    if (address_taken[i].signature == signature) candidates.push_back(i);
  }
  return candidates;
}

}  // namespace

CallGraph FindCalls(const Module& module, uint32_t kernel) {
  CallGraph calls;
  std::vector<Target> targets = {kernel};  // By vertex.
  std::unordered_map<Target, uint32_t> vertices = {{kernel, 0}};
  Graph graph;
  while (graph.size() < targets.size()) {
    const Target from = targets[graph.size()];
    std::vector<uint32_t>& edges = graph.emplace_back();
    for (const Target to :
         from < kThroughPointer
             ? FindTargets(module, module.functions[from])
             : FindCandidates(module, from - kThroughPointer, calls.callees)) {
      const auto [vertex, is_new] = vertices.try_emplace(to, targets.size());
      if (is_new) targets.push_back(to);
      edges.push_back(vertex->second);
    }
  }
  std::vector<uint32_t> group_of(graph.size());
  for (const Component& component : SortedComponents(graph)) {
    CallGraph::Group& group = calls.groups.emplace_back();
    group.is_recursive = component.is_cycle;
    for (uint32_t vertex : component.vertices) {
      group_of[vertex] = calls.groups.size() - 1;
      if (targets[vertex] < kThroughPointer)
        group.functions.push_back(targets[vertex]);
    }
    std::ranges::sort(group.functions);
  }
  for (uint32_t from = 0; from < graph.size(); ++from) {
    for (uint32_t to : graph[from]) {
      calls.groups[group_of[from]].callees.push_back(group_of[to]);
    }
  }
  return calls;
}

}  // namespace mgpu::sim::ptx
