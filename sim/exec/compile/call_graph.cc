#include "sim/exec/compile/call_graph.h"

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "sim/exec/compile/graph.h"
#include "sim/exec/simt/call.h"

namespace mgpu::sim::exec {
namespace {

bool IsCallable(const ptx::Function& function) {
  return function.is_defined && !function.is_kernel;
}

std::vector<Code::Callee> FindAddressTaken(const ptx::Module& module) {
  std::vector<Code::Callee> callees(module.functions.size());
  const auto take = [&](uint32_t index) {
    if (IsCallable(module.functions[index]) && callees[index].signature == 0) {
      callees[index].signature = Signature(module, module.functions[index]);
    }
  };
  for (const ptx::Variable& variable : module.variables) {
    for (const ptx::Relocation& relocation : variable.relocations) {
      if (relocation.is_function) take(relocation.target);
    }
  }
  for (const ptx::Function& function : module.functions) {
    for (const ptx::Instruction& instruction : function.instructions) {
      for (const ptx::Operand& operand : instruction.operands) {
        if (operand.kind == ptx::OperandKind::kFunction &&
            instruction.opcode != "call") {
          take(operand.index);
        }
        for (const ptx::Operand& element : operand.elements) {
          if (element.kind == ptx::OperandKind::kFunction) take(element.index);
        }
      }
    }
  }
  return callees;
}

// Returns the functions that `caller` can call, in order.
std::vector<uint32_t> FindCallees(const ptx::Module& module,
                                  const ptx::Function& caller,
                                  std::vector<Code::Callee>& address_taken) {
  std::vector<uint32_t> callees;
  std::vector<uint32_t> signatures;
  for (const ptx::Instruction& instruction : caller.instructions) {
    if (instruction.opcode != "call") continue;
    const ptx::Operand& callee = instruction.operands[1];
    if (callee.kind != ptx::OperandKind::kFunction) {
      signatures.push_back(
          Signature(caller.prototypes[instruction.operands[3].index]));
    } else if (IsCallable(module.functions[callee.index])) {
      callees.push_back(callee.index);
    }
  }
  if (!signatures.empty()) {
    if (address_taken.empty()) address_taken = FindAddressTaken(module);
    std::ranges::sort(signatures);
    for (uint32_t i = 0; i < address_taken.size(); ++i) {
      if (std::ranges::binary_search(signatures, address_taken[i].signature)) {
        callees.push_back(i);
      }
    }
  }
  std::ranges::sort(callees);
  callees.erase(std::ranges::unique(callees).begin(), callees.end());
  return callees;
}

}  // namespace

CallGraph FindCalls(const ptx::Module& module, uint32_t kernel) {
  CallGraph calls;
  std::vector<uint32_t> functions = {kernel};  // By vertex.
  std::unordered_map<uint32_t, uint32_t> vertices = {{kernel, 0}};
  Graph graph;
  while (graph.size() < functions.size()) {
    const ptx::Function& caller = module.functions[functions[graph.size()]];
    std::vector<uint32_t>& edges = graph.emplace_back();
    for (uint32_t callee : FindCallees(module, caller, calls.callees)) {
      const auto [vertex, is_new] =
          vertices.try_emplace(callee, functions.size());
      if (is_new) functions.push_back(callee);
      edges.push_back(vertex->second);
    }
  }
  for (const Component& component : SortedComponents(graph)) {
    CallGraph::Group& group = calls.groups.emplace_back();
    group.is_recursive = component.is_cycle;
    for (uint32_t vertex : component.vertices) {
      group.functions.push_back(functions[vertex]);
      for (uint32_t to : graph[vertex]) group.callees.push_back(functions[to]);
    }
    std::ranges::sort(group.functions);
  }
  return calls;
}

}  // namespace mgpu::sim::exec
