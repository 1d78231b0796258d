#ifndef MGPU_SIM_PTX_PARSE_INSTRUCTION_PARSER_H_
#define MGPU_SIM_PTX_PARSE_INSTRUCTION_PARSER_H_

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sim/ptx/parse/builder.h"
#include "sim/ptx/parse/lexer.h"
#include "sim/ptx/parse/module.h"
#include "sim/ptx/parse/symbols.h"
#include "sim/ptx/parse/type.h"

namespace mgpu::sim::ptx {

// Parses the instructions of all of a module's functions. An operand that takes
// arithmetic, such as `r+4` or `array[r]`, becomes a new register, which
// instructions of the same line compute first.
class InstructionParser {
 public:
  explicit InstructionParser(Builder& builder)
      : builder_(builder), lexer_(builder.lexer) {}

  // Parses `@p` or `@!p`, if it is there, into `instruction`.
  void ParseGuard(Instruction& instruction);

  // Parses the rest of an instruction, through its semicolon, whose `mnemonic`
  // has been taken.
  void Parse(const Token& mnemonic, Instruction& instruction);

  // The `index` of every kFunction operand so far, for `.alias` to redirect.
  std::span<uint32_t* const> function_uses() const { return function_uses_; }

 private:
  struct Spelling {
    std::string_view opcode;
    std::span<const std::string_view> modifiers;
  };

  void ParseSpelling(const Token& mnemonic);
  void Spell(std::string_view text, Instruction& instruction);
  void ParseBranch();
  void ParseCall();
  Operand PrototypeOfTable(const Variable& table);
  void CheckCallList(const Operand& list, std::span<const uint64_t> sizes,
                     std::string_view what);

  Operand ParseOperand();
  Operand ParseGroup(OperandKind kind, std::string_view close);
  Operand ParseAddress();
  Operand ParseElement();
  Operand ParseName();
  Operand ParseVariableUse(uint32_t index);
  Operand RegisterOperand(const Token& word, const Symbol& symbol);

  Operand SpecialOperand(std::string_view word);

  bool TakesSum() const;
  Operand ParseSum(const Operand& base, Type type);
  Operand ParseIndexing(const Operand& array, bool generic);
  Type TypeOf(const Operand& operand) const;
  // Adds `result = spelling(sources)` before the instruction that is parsed.
  Operand Compute(std::string_view spelling, Type type,
                  std::initializer_list<Operand> sources);

  void CountOperand();

  // Moves the operands that are pending from `first` on into the module.
  std::span<Operand> Commit(size_t first);

  Builder& builder_;
  Lexer& lexer_;
  Instruction* instruction_ = nullptr;
  std::unordered_map<std::string_view, Spelling> spellings_;
  // Of the lists that are open, outermost first.
  std::vector<Operand> pending_;
  std::vector<uint32_t*> function_uses_;
  uint64_t operands_ = 0;  // Of this instruction.
};

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_PARSE_INSTRUCTION_PARSER_H_
