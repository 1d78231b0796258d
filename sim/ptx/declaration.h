// Declarations of registers, variables and parameters, with their initializers.

#ifndef MGPU_SIM_PTX_DECLARATION_H_
#define MGPU_SIM_PTX_DECLARATION_H_

#include <cstdint>
#include <vector>

#include "sim/ptx/builder.h"
#include "sim/ptx/lexer.h"
#include "sim/ptx/module.h"

namespace mgpu::ptx {

// Whether the current token is a state space, which starts a declaration.
bool AtDeclaration(const Lexer& lexer);

// Parses one declaration through its semicolon, and declares what it names.
void ParseDeclaration(Builder& builder, bool is_extern);

// Parses `(.param .u32 a, .reg .b64 b)` if it is there. Declares nothing.
std::vector<Variable> ParseFormals(Lexer& lexer);

// Declares formals in the current function, and returns their indices.
std::vector<uint32_t> DeclareFormals(Builder& builder,
                                     std::vector<Variable> formals);

// Skips the parenthesized list of an `.attribute`, and returns whether it has
// `.managed`.
bool ParseAttributes(Lexer& lexer);

}  // namespace mgpu::ptx

#endif  // MGPU_SIM_PTX_DECLARATION_H_
