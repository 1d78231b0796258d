#include "sim/ptx/lower/compile.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sim/machine/code.h"
#include "sim/machine/passes/graph.h"
#include "sim/machine/passes/passes.h"
#include "sim/ptx/isa/simt/call.h"
#include "sim/ptx/isa/simt/widened_atomic.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/lower/function_builder.h"
#include "sim/ptx/parse/module.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

// Which functions a kernel can reach.
struct CallGraph {
  // One function, or several that call each other. A group without functions
  // stands for the calls through pointers of one signature.
  struct Group {
    std::vector<uint32_t> functions;  // In order.
    std::vector<uint32_t> callees;    // Indices into `groups`.
    bool is_recursive = false;
  };

  std::vector<Group> groups;  // Each before those that it calls.
  // As `Code::callees`, with only the signatures. Empty if no call is indirect.
  std::vector<Code::Callee> callees;
};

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

// A call through a pointer can reach each function whose address the module
// takes and whose signature fits. Externs are left out.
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

std::string_view WhyUnknown(std::string_view opcode) {
  constexpr std::string_view kTextureOpcodes[] = {
      "tex", "tld4", "txq", "istypep", "suld", "sust", "sured", "suq"};
  if (std::ranges::count(kTextureOpcodes, opcode) != 0) {
    return "textures and surfaces are not built";
  }
  return opcode == "tcgen05" ? "tcgen05 instructions are not built"
                             : "this instruction is not built";
}

using OpcodeTable = std::unordered_map<std::string_view, const Opcode*>;

void Decode(const OpcodeTable& opcodes, Decoder& decoder) {
  const Instruction& instruction = decoder.instruction();
  std::string_view name = instruction.spelling;
  for (size_t modifiers = instruction.modifiers.size();; --modifiers) {
    if (const auto found = opcodes.find(name); found != opcodes.end()) {
      while (modifiers-- != 0) decoder.TakeNext();
      found->second->decode(decoder);
      return decoder.Finish();
    }
    if (modifiers == 0) break;
    name = name.substr(0, name.rfind('.'));
  }
  decoder.Unsupported(WhyUnknown(instruction.opcode));
}

void MakeLabels(FunctionBuilder& builder) {
  for (const Instruction& instruction : builder.function().instructions) {
    for (const Operand& operand : instruction.operands) {
      if (operand.kind == OperandKind::kLabel) builder.BlockAt(operand.index);
    }
  }
  for (const std::vector<uint32_t>& list : builder.function().branch_targets) {
    for (uint32_t instruction : list) builder.BlockAt(instruction);
  }
}

void DecodeFunction(const OpcodeTable& opcodes, FunctionBuilder& builder) {
  const std::vector<Instruction>& instructions =
      builder.function().instructions;
  MakeLabels(builder);
  EmitPrologue(builder);
  for (uint32_t i = 0; i < instructions.size() && !builder.kernel().failed();
       ++i) {
    const Instruction& instruction = instructions[i];
    builder.set_instruction(instruction);
    if (builder.HasBlockAt(i)) builder.Enter(builder.BlockAt(i));
    // A guard is a branch around its instruction, so no op has to know of it.
    uint32_t after = kNone;
    if (instruction.guard != kNone) {
      after = builder.NewBlock();
      builder.Branch(instruction.guard, !instruction.guard_negated, after);
    }
    Decoder decoder(builder, instruction);
    Decode(opcodes, decoder);
    if (after != kNone) builder.Enter(after);
  }
}

}  // namespace

Result<std::unique_ptr<Code>> CompileKernel(const Module& module,
                                            uint32_t kernel, const Chip& chip,
                                            const VectorOps& vectors,
                                            std::span<const Family> families,
                                            std::span<const Region> constants) {
  OpcodeTable opcodes;
  for (const Family& family : families) {
    for (const Opcode& opcode : family.opcodes) opcodes[opcode.name] = &opcode;
  }
  KernelBuilder builder(module, kernel, chip, vectors, families, constants);
  const CallGraph graph = FindCalls(module, kernel);
  builder.code().callees = graph.callees;

  // Functions that are never active together share their local memory.
  std::vector<uint64_t> frame_bases(graph.groups.size());
  std::vector<FunctionIr> functions;
  for (size_t g = 0; g < graph.groups.size(); ++g) {
    const CallGraph::Group& group = graph.groups[g];
    CallPosition position;
    position.frame_base = frame_bases[g];
    if (group.is_recursive) position.cycle = group.functions;
    uint64_t frame_end = position.frame_base;
    for (uint32_t index : group.functions) {
      FunctionBuilder function(builder, index, position);
      DecodeFunction(opcodes, function);
      if (builder.failed()) return builder.Finish();
      if (!group.is_recursive) frame_end = function.frame_end();
      functions.push_back(std::move(function.ir()));
    }
    for (uint32_t callee : group.callees) {
      frame_bases[callee] = std::max(frame_bases[callee], frame_end);
    }
  }

  std::ranges::reverse(functions);
  for (FunctionIr& function : functions) {
    SimplifyBlocks(function);
    if (!RemoveCopies(function)) {
      return Fail(Kind::kUnsupported,
                  "function {} is too large: summed over its basic blocks, "
                  "more than {} registers are live",
                  QuotedSymbol(module.functions[function.index].name),
                  kMaxLivePairs);
    }
    NarrowWidenedAtomics(builder, function);
    if (function.index == kernel) HoistInvariants(function);
    SimplifyBlocks(function);
    OrderBlocks(function);
    InitializeAndSave(function, vectors);
  }
  ClassifyAccesses(functions);
  Link(functions, builder.code());
  return builder.Finish();
}

}  // namespace mgpu::sim::ptx
