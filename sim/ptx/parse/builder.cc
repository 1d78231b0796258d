#include "sim/ptx/parse/builder.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/ptx/parse/lexer.h"
#include "sim/ptx/parse/limits.h"
#include "sim/ptx/parse/module.h"
#include "sim/ptx/parse/symbols.h"
#include "sim/ptx/parse/type.h"

namespace mgpu::sim::ptx {

void Builder::BeginFunction(Function& function, uint32_t index) {
  function_ = &function;
  function_index_ = index;
  declared_registers_ = 0;
  ++generation_;
}

void Builder::EndFunction() {
  function_ = nullptr;
  function_index_ = kNone;
}

void Builder::Declare(std::string_view name, const Symbol& symbol,
                      uint32_t line) {
  if (!symbols.Declare(name, symbol)) {
    lexer.Malformed(line, "{} is declared twice", Cite(name));
  }
}

void Builder::DeclareRegisters(std::string_view name,
                               std::optional<uint32_t> count, Type type,
                               uint8_t components, uint32_t line) {
  const Symbol first{OperandKind::kRegister,
                     static_cast<uint32_t>(declared_registers_), type,
                     components};
  declared_registers_ += std::max(count.value_or(1), 1U);
  lexer.CheckLimit(declared_registers_, kMaxDeclaredRegisters,
                   "registers in a function");
  if (!count) {
    Declare(name, first, line);
  } else if (!symbols.DeclareRange(name, *count, first)) {
    lexer.Malformed(line, "the registers {} are declared twice", Cite(name));
  }
}

uint32_t Builder::UseRegister(std::string_view name, const Symbol& symbol) {
  std::vector<RegisterDeclaration>& registers = function_->registers;
  if (symbol.index >= uses_.size()) uses_.resize(symbol.index + 1);
  Use& use = uses_[symbol.index];
  if (use.generation != generation_) {
    use = {generation_, static_cast<uint32_t>(registers.size())};
    registers.insert(registers.end(), symbol.components, {name, symbol.type});
  }
  return use.index;
}

uint32_t Builder::AddVariable(Variable variable) {
  CountDeclarations();
  variable.owner = function_index_;
  module.variables.push_back(std::move(variable));
  return static_cast<uint32_t>(module.variables.size() - 1);
}

uint32_t Builder::AddPrototypeOf(uint32_t callee) {
  const Function& function = module.functions[callee];
  CountDeclarations(function.results.size() + function.parameters.size());
  function_->prototypes.push_back(module.PrototypeOf(function));
  return static_cast<uint32_t>(function_->prototypes.size() - 1);
}

void Builder::CountDeclarations(uint64_t count) {
  lexer.CheckLimit(declarations_ += count, kMaxDeclarations,
                   "variables, functions and labels in a module");
}

void Builder::CountParameterBytes(uint64_t bytes) {
  lexer.CheckLimit(parameter_bytes_ += bytes, kMaxParameterBytes,
                   "bytes of functions' and calls' parameters in a module");
}

void Builder::CountOperands(uint64_t count, uint32_t line) {
  operands_ += count;
  if (operands_ > kMaxOperands) {
    lexer.PastLimit(line, kMaxOperands, "operands in a module");
  }
}

void Builder::CountCode() {
  const std::string_view text = arena.text();
  uint32_t line = 1;
  uint64_t depth = 0;
  uint64_t statements = 0;
  // They count once a semicolon shows that the braces hold code, and not data.
  uint64_t separators = 0;
  for (size_t at = 0; at < text.size() && lexer.ok(); ++at) {
    at += std::strcspn(&text[at], ",|;{}/#\"\n");
    if (at == text.size()) return;
    const char c = text[at];
    if (c == '\n') ++line;
    if (c == ',' || c == '|') ++separators;
    if (c == '{' && depth++ == 0) separators = 0;
    if (c == '}' && depth > 0) --depth;
    if (c == ';' && depth > 0) {
      if (++statements > kMaxStatements) {
        lexer.PastLimit(line, kMaxStatements, "statements in a module");
      }
      CountOperands(std::exchange(separators, 0) + 1, line);
    } else if (c == '/' || c == '#' || c == '"') {
      const std::string_view rest = text.substr(at);
      const size_t size = c == '"' ? StringSize(rest) : CommentSize(rest);
      if (size == std::string_view::npos) return;
      line += std::ranges::count(rest.substr(0, size), '\n');
      if (size > 0) at += size - 1;
    }
  }
}

std::optional<Symbol> Builder::Resolve(std::string_view name, uint32_t line) {
  const std::optional<Symbol> symbol = symbols.Find(name);
  if (!symbol) lexer.Malformed(line, "{} is not declared", Cite(name));
  return symbol;
}

}  // namespace mgpu::sim::ptx
