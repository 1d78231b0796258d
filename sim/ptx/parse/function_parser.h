#ifndef MGPU_SIM_PTX_PARSE_FUNCTION_PARSER_H_
#define MGPU_SIM_PTX_PARSE_FUNCTION_PARSER_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "sim/ptx/parse/builder.h"
#include "sim/ptx/parse/instruction_parser.h"
#include "sim/ptx/parse/lexer.h"
#include "sim/ptx/parse/line_table.h"
#include "sim/ptx/parse/module.h"

namespace mgpu::sim::ptx {

// Parses kernels and functions: their headers, scopes and labels.
class FunctionParser {
 public:
  FunctionParser(Builder& builder, InstructionParser& instructions,
                 LineTable& lines)
      : builder_(builder),
        lexer_(builder.lexer),
        instructions_(instructions),
        lines_(lines) {}

  // Parses a declaration or a definition, from its `.entry` or `.func`.
  void Parse();

 private:
  uint32_t DeclareFunction(std::string_view name, uint32_t line);
  void ParseDirectives(LaunchBounds& bounds);
  void ParseBody();
  void ParseScope();
  void ParseStatement();
  void ParseLabeled(const Token& label);
  void ParseBranchTargets();
  Prototype ParsePrototype();
  void ParseCallTargets();
  void CloseScope();

  Builder& builder_;
  Lexer& lexer_;
  InstructionParser& instructions_;
  LineTable& lines_;
  uint32_t last_label_ = kNone;  // The instruction that it marks.
  uint32_t closing_line_ = 0;    // Of the last `}`.
};

// Parses the name of a declared function, and returns its index.
std::optional<uint32_t> ParseFunctionName(Builder& builder);

// Whether calls that fit one function fit the other.
bool HaveSameSignature(const Module& module, const Function& a,
                       const Function& b);

// Parses what follows `.pragma`. No pragma changes what a program computes.
void SkipPragma(Lexer& lexer);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_PARSE_FUNCTION_PARSER_H_
