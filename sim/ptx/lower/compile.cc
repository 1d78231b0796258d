#include "sim/ptx/lower/compile.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sim/machine/code.h"
#include "sim/machine/passes/passes.h"
#include "sim/ptx/isa/simt/barrier.h"
#include "sim/ptx/isa/simt/call.h"
#include "sim/ptx/isa/simt/widened_atomic.h"
#include "sim/ptx/lower/call_graph.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/lower/function_builder.h"
#include "sim/ptx/lower/special_registers.h"
#include "sim/ptx/parse/module.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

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
  std::vector<std::function<void(Decoder&)>> watches;
  for (const Family& family : builder.kernel().families()) {
    if (family.watch == nullptr) continue;
    if (auto watch = family.watch(builder.function())) {
      watches.push_back(std::move(watch));
    }
  }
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
    for (const auto& watch : watches) {
      Decoder ahead(builder, instruction);
      watch(ahead);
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
  Code& code = builder.code();
  bool independent = false;
  for (FunctionIr& function : functions) {
    SimplifyBlocks(function);
    if (!RemoveCopies(function)) {
      return Fail(Kind::kUnsupported,
                  "function {} is too large: summed over its basic blocks, "
                  "more than {} registers are live",
                  QuotedSymbol(module.functions[function.index].name),
                  kMaxLivePairs);
    }
    independent = function.index == kernel &&
                  BlocksAreIndependent(function, *code.vectors, IsBlockBarrier);
    NarrowWidenedAtomics(builder, function);
    WatchDivisions(function);
    if (function.index == kernel) HoistInvariants(function);
    SimplifyBlocks(function);
    OrderBlocks(function);
    InitializeAndSave(function);
  }
  ClassifyAccesses(functions);
  builder.info().uses = GateLoads(functions);
  Link(functions, code);
  code.may_bundle = independent && std::ranges::all_of(code.slots, SuitsBundles,
                                                       &SlotInfo::origin);
  return builder.Finish();
}

}  // namespace mgpu::sim::ptx
