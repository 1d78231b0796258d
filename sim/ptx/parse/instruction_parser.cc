#include "sim/ptx/parse/instruction_parser.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/kind.h"
#include "sim/ptx/parse/builder.h"
#include "sim/ptx/parse/expression.h"
#include "sim/ptx/parse/lexer.h"
#include "sim/ptx/parse/limits.h"
#include "sim/ptx/parse/module.h"
#include "sim/ptx/parse/symbols.h"
#include "sim/ptx/parse/target.h"
#include "sim/ptx/parse/type.h"
#include "sim/ptx/parse/vocabulary.h"
#include "support/format.h"
#include "support/text.h"

namespace mgpu::sim::ptx {
namespace {

bool IsName(const Token& token) {
  return token.kind == TokenKind::kWord && token.text != kWarpSizeName;
}

bool IsPlainName(const Token& token) {
  return IsName(token) && token.text.find('.') == std::string_view::npos;
}

// Returns the index that `x`, `y`, ... or `r`, `g`, ... names, or npos.
size_t ComponentIndex(std::string_view selector) {
  if (selector.size() != 1) return std::string_view::npos;
  return std::min(std::string_view("xyzw").find(selector),
                  std::string_view("rgba").find(selector));
}

Operand Integer(uint64_t value) {
  return {.kind = OperandKind::kInteger, .value = value};
}

bool HasModifier(const Instruction& instruction, std::string_view prefix) {
  return std::ranges::any_of(instruction.modifiers, [&](std::string_view word) {
    return word.starts_with(prefix);
  });
}

}  // namespace

void InstructionParser::ParseGuard(Instruction& instruction) {
  if (!lexer_.Accept("@")) return;
  instruction.guard_negated = lexer_.Accept("!");
  const uint32_t line = lexer_.token().line;
  const std::string_view name = lexer_.ExpectName("a predicate");
  if (name == "%is_explicit_cluster") {
    instruction_ = &instruction;
    instruction.line = line;
    instruction.guard =
        Compute("mov.pred", Type::kPred, {SpecialOperand(name)}).index;
    return;
  }
  const std::optional<Symbol> symbol = builder_.Resolve(name, line);
  if (symbol && symbol->kind == OperandKind::kRegister &&
      symbol->type == Type::kPred) {
    instruction.guard = builder_.UseRegister(name, *symbol);
  } else {
    lexer_.Malformed(line, "the guard {} is not a predicate", Cite(name));
  }
}

void InstructionParser::Parse(const Token& mnemonic, Instruction& instruction) {
  instruction_ = &instruction;
  instruction.line = mnemonic.line;
  operands_ = 0;
  ParseSpelling(mnemonic);
  if (instruction.opcode == "bra") {
    ParseBranch();
  } else if (instruction.opcode == "call") {
    ParseCall();
  } else if (!lexer_.Is(";") && !lexer_.Is("}")) {
    do {
      pending_.push_back(ParseOperand());
    } while (lexer_.Accept(","));
    instruction.operands = Commit(0);
  }
  lexer_.Expect(";");
}

void InstructionParser::ParseSpelling(const Token& mnemonic) {
  std::string_view text = mnemonic.text;
  if (lexer_.Is(TokenKind::kDirective)) {
    std::string joined(text);
    while (lexer_.Is(TokenKind::kDirective)) joined += lexer_.Take().text;
    text = builder_.arena.CopyText(joined);
  }
  Spell(text, *instruction_);
}

void InstructionParser::Spell(std::string_view text, Instruction& instruction) {
  const auto [entry, added] = spellings_.try_emplace(text);
  if (added && lexer_.CheckLimit(std::ranges::count(text, '.'), kMaxNesting,
                                 "modifiers on an instruction")) {
    const std::vector<std::string_view> words = Split(text, '.');
    entry->second = {words[0],
                     builder_.arena.Copy(std::span(words).subspan(1))};
    if (!IsOpcode(words[0]) && builder_.module.version <= kNewestKnownVersion) {
      lexer_.Malformed(instruction.line, "{} is not a PTX instruction",
                       Cite(text));
    }
  }
  instruction.spelling = entry->first;
  instruction.opcode = entry->second.opcode;
  instruction.modifiers = entry->second.modifiers;
  if (!added) return;
  if (const auto need = FindUnmetNeed(builder_.module, instruction)) {
    lexer_.Malformed(instruction.line, "{} needs {}", Cite(text), *need);
  }
}

void InstructionParser::ParseBranch() {
  const std::string_view label = lexer_.ExpectName("a label");
  pending_.push_back({.kind = OperandKind::kLabel});
  const std::span<Operand> operands = Commit(0);
  builder_.symbols.UseLabel({label, instruction_->line, &operands[0].index});
  instruction_->operands = operands;
}

void InstructionParser::ParseCall() {
  Operand results{.kind = OperandKind::kList};
  Operand arguments{.kind = OperandKind::kList};
  std::optional<Operand> prototype;
  if (lexer_.Accept("(")) {
    results = ParseGroup(OperandKind::kList, ")");
    lexer_.Expect(",");
  }
  const Operand callee = ParseName();
  bool more = lexer_.Accept(",");
  if (more && lexer_.Accept("(")) {
    arguments = ParseGroup(OperandKind::kList, ")");
    more = lexer_.Accept(",");
  }
  if (more) prototype = ParseName();
  if (!lexer_.ok()) return;

  const Module& module = builder_.module;
  if (prototype && prototype->kind == OperandKind::kVariable) {
    prototype = PrototypeOfTable(module.variables[prototype->index]);
  }
  if (callee.kind == OperandKind::kFunction && !prototype) {
    const Prototype sizes = module.PrototypeOf(module.functions[callee.index]);
    CheckCallList(results, sizes.result_sizes, "results");
    CheckCallList(arguments, sizes.parameter_sizes, "arguments");
  } else if (callee.kind == OperandKind::kRegister && prototype &&
             prototype->kind == OperandKind::kPrototype) {
    const Prototype& sizes = builder_.function().prototypes[prototype->index];
    CheckCallList(results, sizes.result_sizes, "results");
    CheckCallList(arguments, sizes.parameter_sizes, "arguments");
  } else {
    lexer_.Malformed(instruction_->line,
                     "a call needs a function, or a register and a prototype");
  }
  if (callee.kind == OperandKind::kFunction &&
      module.functions[callee.index].is_kernel) {
    lexer_.Malformed(instruction_->line, "a kernel cannot be called");
  }
  pending_ = {results, callee, arguments};
  if (prototype) pending_.push_back(*prototype);
  instruction_->operands = Commit(0);
}

// A table's functions have one signature, so the first stands for them.
Operand InstructionParser::PrototypeOfTable(const Variable& table) {
  if (table.relocations.empty() || !table.relocations[0].is_function) return {};
  return {.kind = OperandKind::kPrototype,
          .index = builder_.AddPrototypeOf(table.relocations[0].target)};
}

void InstructionParser::CheckCallList(const Operand& list,
                                      std::span<const uint64_t> sizes,
                                      std::string_view what) {
  const uint32_t line = instruction_->line;
  // An array without a length comes last, and takes any argument or none.
  const bool variadic =
      what == "arguments" && !sizes.empty() && sizes.back() == 0;
  if (variadic && list.elements.size() != sizes.size())
    sizes = sizes.first(sizes.size() - 1);
  if (list.elements.size() != sizes.size()) {
    lexer_.Malformed(line, "the call has {} {}, and its callee has {}",
                     list.elements.size(), what, sizes.size());
    return;
  }
  for (size_t i = 0; i < sizes.size(); ++i) {
    const Operand& item = list.elements[i];
    bool fits = sizes[i] <= SizeOf(Type::kB128);
    if (item.kind == OperandKind::kVariable) {
      const Variable& variable = builder_.module.variables[item.index];
      fits = variable.space == Space::kParam &&
             (variable.size == sizes[i] || (variadic && sizes[i] == 0)) &&
             item.value == 0;
    }
    if (!fits) {
      lexer_.Malformed(line,
                       "item {} of the call's {} must be a .param of {} bytes",
                       i + 1, what, sizes[i]);
    }
    builder_.CountParameterBytes(sizes[i]);
  }
}

Operand InstructionParser::ParseOperand() {
  if (lexer_.Accept("[")) return ParseAddress();
  const bool plain = IsPlainName(lexer_.token());
  const Operand operand = lexer_.Accept("{")
                              ? ParseGroup(OperandKind::kVector, "}")
                              : ParseElement();
  if (lexer_.Is("+") && plain && TakesSum())
    return ParseSum(operand, TypeOf(operand));
  if (!lexer_.Accept("|")) return operand;
  const Operand second = ParseElement();
  pending_.push_back(operand);
  pending_.push_back(second);
  return {.kind = OperandKind::kPair, .elements = Commit(pending_.size() - 2)};
}

Operand InstructionParser::ParseGroup(OperandKind kind,
                                      std::string_view close) {
  const size_t first = pending_.size();
  if (kind == OperandKind::kVector || !lexer_.Is(close)) {
    do {
      pending_.push_back(ParseElement());
    } while (lexer_.Accept(","));
  }
  lexer_.Expect(close);
  return {.kind = kind, .elements = Commit(first)};
}

Operand InstructionParser::ParseAddress() {
  CountOperand();
  const size_t first = pending_.size();
  Operand base{.kind = OperandKind::kInteger};
  uint64_t offset = 0;
  if (IsName(lexer_.token())) {
    base = ParseName();
    offset = base.value + ParseOffset(lexer_);
    base.value = 0;
    if (base.kind != OperandKind::kRegister &&
        base.kind != OperandKind::kVariable) {
      lexer_.Malformed(instruction_->line,
                       "an address must start with a register or a variable");
    }
  } else {
    offset = ParseIntegerConstant(lexer_);
  }
  pending_.push_back(base);
  while (lexer_.Accept(",")) {
    pending_.push_back(lexer_.Accept("{")
                           ? ParseGroup(OperandKind::kVector, "}")
                           : ParseElement());
  }
  lexer_.Expect("]");
  lexer_.Accept(".unified");
  return {.kind = OperandKind::kAddress,
          .value = offset,
          .elements = Commit(first)};
}

Operand InstructionParser::ParseElement() {
  CountOperand();
  if (IsName(lexer_.token())) return ParseName();
  if (!((lexer_.Is("!") || lexer_.Is("-")) && IsName(lexer_.Peek()))) {
    return ParseConstant(lexer_);
  }
  const Token sign = lexer_.Take();
  Operand operand = ParseName();
  if (operand.kind == OperandKind::kSpecial && TypeOf(operand) == Type::kPred) {
    operand = Compute("mov.pred", Type::kPred, {operand});
  }
  operand.negated = true;
  if (operand.kind != OperandKind::kRegister ||
      (sign.text == "!"
           ? builder_.function().registers[operand.index].type != Type::kPred
           : !IsVideoOpcode(instruction_->opcode))) {
    lexer_.Malformed(sign.line, "'{}' does not apply to this operand",
                     sign.text);
  }
  return operand;
}

Operand InstructionParser::ParseName() {
  if (!lexer_.Is(TokenKind::kWord)) {
    lexer_.Expected("a name");
    return {};
  }
  Token word = lexer_.Take();
  if (word.text == "_") return {};
  if (lexer_.Is(TokenKind::kDirective)) {  // As in `v .x`.
    word.text =
        builder_.arena.CopyText(Format("{}{}", word.text, lexer_.Take().text));
    if (lexer_.Is("+")) lexer_.Expected("the end of the operand");
  }
  const std::string_view name = word.text.substr(0, word.text.find('.'));
  const std::optional<Symbol> symbol = builder_.symbols.Find(name);
  if (!symbol && IsSpecialRegister(word.text)) return SpecialOperand(word.text);
  if (symbol && symbol->kind == OperandKind::kRegister) {
    return RegisterOperand(word, *symbol);
  }
  if (!symbol || name != word.text) {
    lexer_.Malformed(word.line, "{} is not declared", Cite(word.text));
    return {};
  }
  if (symbol->kind == OperandKind::kVariable) {
    return ParseVariableUse(symbol->index);
  }
  return {.kind = symbol->kind, .index = symbol->index};
}

// `array[2]` is the element's address to `mov` and `cvta`, and the element
// itself to anything else.
Operand InstructionParser::ParseVariableUse(uint32_t index) {
  Operand variable{.kind = OperandKind::kVariable, .index = index};
  if (!lexer_.Accept("[")) {
    variable.value = ParseOffset(lexer_);
    return variable;
  }
  const Variable& array = builder_.module.variables[index];
  const bool is_address =
      instruction_->opcode == "mov" || instruction_->opcode == "cvta";
  uint64_t offset = 0;
  if (IsName(lexer_.token())) {
    variable = ParseIndexing(
        variable,
        !is_address && !HasModifier(*instruction_, Name(array.space)));
  } else {
    offset = ParseIntegerConstant(lexer_) * SizeOf(array.type);
  }
  lexer_.Expect("]");
  if (is_address) {
    variable.value = offset;
    return variable;
  }
  pending_.push_back(variable);
  return {.kind = OperandKind::kAddress,
          .value = offset,
          .elements = Commit(pending_.size() - 1)};
}

Operand InstructionParser::RegisterOperand(const Token& word,
                                           const Symbol& symbol) {
  const size_t dot = std::min(word.text.find('.'), word.text.size());
  const std::string_view name = word.text.substr(0, dot);
  const std::string_view selector =
      word.text.substr(std::min(dot + 1, word.text.size()));
  Operand operand{.kind = OperandKind::kRegister,
                  .index = builder_.UseRegister(name, symbol)};
  if (selector.empty() && symbol.components == 1) return operand;
  if (selector.empty()) {
    builder_.CountOperands(symbol.components - 1, word.line);
    for (int i = 0; i < symbol.components; ++i, ++operand.index) {
      pending_.push_back(operand);
    }
    return {.kind = OperandKind::kVector,
            .elements = Commit(pending_.size() - symbol.components)};
  }
  if (symbol.components > 1 && ComponentIndex(selector) < symbol.components) {
    operand.index += ComponentIndex(selector);
  } else if (symbol.components == 1 && IsVideoOpcode(instruction_->opcode)) {
    operand.name = selector;
  } else {
    lexer_.Malformed(word.line, "{} has no component {}", Cite(name),
                     Cite(selector));
  }
  return operand;
}

Operand InstructionParser::SpecialOperand(std::string_view word) {
  const std::string_view name = word.substr(0, word.find('.'));
  if (name.find("cluster") != std::string_view::npos &&
      DigitsOf(builder_.module.target) < 90) {
    lexer_.Malformed(instruction_->line,
                     "{} needs .target sm_90 or later, and the module has {}",
                     Cite(name), builder_.module.target);
  }
  if (!IsSpecialVector(name))
    return {.kind = OperandKind::kSpecial, .name = word};
  const auto component = [&](size_t i) {
    return Operand{
        .kind = OperandKind::kSpecial,
        .name = builder_.arena.CopyText(Format("{}.{}", name, "xyzw"[i]))};
  };
  if (name != word) {
    const size_t i = ComponentIndex(word.substr(name.size() + 1));
    return word.back() == "xyzw"[i]
               ? Operand{.kind = OperandKind::kSpecial, .name = word}
               : component(i);
  }
  builder_.CountOperands(3, instruction_->line);
  for (size_t i = 0; i < 4; ++i) pending_.push_back(component(i));
  return {.kind = OperandKind::kVector,
          .elements = Commit(pending_.size() - 4)};
}

// Any source that has no video selector may be a sum. In most instructions the
// first operand is no source.
bool InstructionParser::TakesSum() const {
  const std::string_view opcode = instruction_->opcode;
  if (IsVideoOpcode(opcode))
    return pending_.size() == 3 && !opcode.ends_with('2') &&
           !opcode.ends_with('4');
  if (!pending_.empty()) return true;
  if (opcode.starts_with("bar")) return !HasModifier(*instruction_, "red");
  return opcode == "brx" || opcode == "nanosleep";
}

// Parses the `+4` after a register. The sum wraps and is extended as `type`
// says, whatever the instruction's type is.
Operand InstructionParser::ParseSum(const Operand& base, Type type) {
  using enum Type;
  const uint64_t addend = lexer_.Accept("+") ? ParseIntegerConstant(lexer_) : 0;
  if (const Type own = TypeOf(base);
      IsFloat(own) || own == kPred || own == kB128) {
    lexer_.Report(instruction_->line, Kind::kUnsupported,
                  "in a sum or as an index, only an integer register of up to "
                  "64 bits is supported");
  }
  if (!lexer_.ok()) return {};
  const Operand wide =
      Compute(Format("cvt.u64.u{}", 8 * SizeOf(TypeOf(base))), kB64, {base});
  return Compute(
      Format("cvt.{0}64.{0}{1}", IsSigned(type) ? 's' : 'u', 8 * SizeOf(type)),
      kB64, {Compute("add.s64", kB64, {wide, Integer(addend)})});
}

// Parses the `r+1` of `array[r+1]`, and returns the element's address.
Operand InstructionParser::ParseIndexing(const Operand& array, bool generic) {
  const Variable& variable = builder_.module.variables[array.index];
  if (!IsPlainName(lexer_.token()) || lexer_.Peek().text == "[")
    lexer_.Expected("a register");
  const Operand index = ParseSum(ParseName(), Type::kU32);
  const Operand address = Compute(
      "mad.lo.s64", Type::kB64, {index, Integer(SizeOf(variable.type)), array});
  return generic ? Compute(Format("cvta.{}.u64", Name(variable.space)),
                           Type::kB64, {address})
                 : address;
}

// What is no scalar register counts as a .b128.
Type InstructionParser::TypeOf(const Operand& operand) const {
  if (operand.kind == OperandKind::kSpecial)
    return SpecialRegisterType(operand.name);
  if (operand.kind != OperandKind::kRegister) return Type::kB128;
  return builder_.function().registers[operand.index].type;
}

Operand InstructionParser::Compute(std::string_view spelling, Type type,
                                   std::initializer_list<Operand> sources) {
  Function& function = builder_.function();
  const Operand result{
      .kind = OperandKind::kRegister,
      .index = static_cast<uint32_t>(function.registers.size())};
  function.registers.push_back({"for an operand's value", type});
  builder_.CountOperands(sources.size() + 1, instruction_->line);
  Instruction step{.line = instruction_->line,
                   .source = instruction_->source,
                   .inlined_at = instruction_->inlined_at};
  Spell(builder_.arena.CopyText(spelling), step);
  pending_.push_back(result);
  pending_.insert(pending_.end(), sources);
  step.operands = Commit(pending_.size() - sources.size() - 1);
  function.instructions.push_back(step);
  return result;
}

void InstructionParser::CountOperand() {
  lexer_.CheckLimit(++operands_, kMaxInstructionOperands,
                    "operands in an instruction");
}

std::span<Operand> InstructionParser::Commit(size_t first) {
  const std::span<Operand> operands =
      builder_.arena.Copy(std::span<const Operand>(pending_).subspan(first));
  pending_.resize(first);
  for (Operand& operand : operands) {
    if (operand.kind == OperandKind::kFunction) {
      function_uses_.push_back(&operand.index);
    }
  }
  return operands;
}

}  // namespace mgpu::sim::ptx
