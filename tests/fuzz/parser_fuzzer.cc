// Any text gives an error with a line, or a module that keeps the promises of
// sim/ptx/parse/module.h.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "sim/ptx/parse/loader.h"
#include "sim/ptx/parse/module.h"
#include "tests/fuzz/fuzzer.h"

namespace mgpu::fuzz {
namespace {

using sim::ptx::Function;
using sim::ptx::Module;
using sim::ptx::OperandKind;

// The size of the table that an operand of this kind indexes, if any.
std::optional<size_t> TableSize(const Module& module, const Function& function,
                                OperandKind kind) {
  switch (kind) {
    case OperandKind::kRegister:
      return function.registers.size();
    case OperandKind::kVariable:
      return module.variables.size();
    case OperandKind::kFunction:
      return module.functions.size();
    case OperandKind::kLabel:
      return function.instructions.size();
    case OperandKind::kTargets:
      return function.branch_targets.size();
    case OperandKind::kPrototype:
      return function.prototypes.size();
    default:
      return std::nullopt;
  }
}

void CheckOperand(const Module& module, const Function& function,
                  const sim::ptx::Operand& operand) {
  Require(operand.index <
              TableSize(module, function, operand.kind).value_or(SIZE_MAX),
          "an operand's index is in range");
  if (operand.kind == OperandKind::kVariable) {
    const uint32_t owner = module.variables[operand.index].owner;
    Require(owner == sim::ptx::kNone || &module.functions[owner] == &function,
            "a function names only its own variables and the module's");
  }
  for (const sim::ptx::Operand& element : operand.elements) {
    CheckOperand(module, function, element);
  }
}

void CheckFunction(const Module& module, const Function& function) {
  Require(module.FindFunction(function.name).has_value(), "names are indexed");
  Require(!function.is_defined || function.instructions.back().opcode == "ret",
          "a definition ends in ret");
  for (const sim::ptx::Instruction& instruction : function.instructions) {
    Require(instruction.guard == sim::ptx::kNone ||
                function.registers.at(instruction.guard).type ==
                    sim::ptx::Type::kPred,
            "a guard is a predicate");
    for (const sim::ptx::Operand& operand : instruction.operands) {
      CheckOperand(module, function, operand);
    }
  }
  for (const auto& targets : function.branch_targets) {
    for (const uint32_t target : targets) {
      Require(target < function.instructions.size(), "targets are resolved");
    }
  }
}

void CheckVariable(const Module& module, const sim::ptx::Variable& variable) {
  Require(std::has_single_bit(variable.alignment), "alignments are valid");
  Require(variable.initializer.size() <= variable.size, "an initializer fits");
  for (const sim::ptx::Relocation& relocation : variable.relocations) {
    Require(relocation.offset + relocation.size <= variable.size &&
                relocation.first_byte + relocation.size <= 8 &&
                relocation.target < (relocation.is_function
                                         ? module.functions.size()
                                         : module.variables.size()),
            "a relocation fits and has a target");
  }
}

}  // namespace
}  // namespace mgpu::fuzz

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace fuzz = mgpu::fuzz;
  const auto parsed =
      mgpu::sim::ptx::ParseModule({reinterpret_cast<const char*>(data), size});
  if (!parsed) {
    fuzz::Require(parsed.error().message.starts_with("PTX line "),
                  "an error gives its line");
    return 0;
  }
  const fuzz::Module& module = **parsed;
  for (const auto& function : module.functions) {
    fuzz::CheckFunction(module, function);
  }
  for (const auto& variable : module.variables) {
    fuzz::CheckVariable(module, variable);
  }
  return 0;
}
