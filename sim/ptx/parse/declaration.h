// Declarations of registers, variables and parameters, with their initializers.

#ifndef MGPU_SIM_PTX_PARSE_DECLARATION_H_
#define MGPU_SIM_PTX_PARSE_DECLARATION_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "sim/ptx/parse/builder.h"
#include "sim/ptx/parse/lexer.h"
#include "sim/ptx/parse/module.h"

namespace mgpu::sim::ptx {

// Whether the current token starts a declaration.
bool AtDeclaration(const Lexer& lexer);

// Parses the `<100>` that may follow a name.
std::optional<uint32_t> ParseRangeCount(Lexer& lexer);

// Returns the names that `prefix<count>` stands for, kept in the arena.
std::vector<std::string_view> NameRange(Builder& builder,
                                        std::string_view prefix,
                                        uint32_t count);

// Parses one declaration through its semicolon, and declares what it names.
void ParseDeclaration(Builder& builder, bool is_extern);

// Parses `(.param .u32 a, .reg .b64 b)` if it is there. Declares nothing.
std::vector<Variable> ParseFormals(Lexer& lexer);

// Declares formals in the current function, and returns their indices.
std::vector<uint32_t> DeclareFormals(Builder& builder,
                                     std::vector<Variable> formals);

// Skips the parenthesized list of an `.attribute`.
void SkipAttributes(Lexer& lexer);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_PARSE_DECLARATION_H_
