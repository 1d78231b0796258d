// Kernels and functions: their headers, scopes and labels.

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

// Parses a declaration or a definition, from its `.entry` or `.func`.
void ParseFunction(Builder& builder, InstructionParser& instructions,
                   LineTable& lines);

// Parses the name of a declared function, and returns its index.
std::optional<uint32_t> ParseFunctionName(Builder& builder);

// Whether calls that fit one function fit the other.
bool HaveSameSignature(const Module& module, const Function& a,
                       const Function& b);

// Parses what follows `.pragma`. No pragma changes what a program computes.
void SkipPragma(Lexer& lexer);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_PARSE_FUNCTION_PARSER_H_
