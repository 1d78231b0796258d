#include "sim/ptx/parse/declaration.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/result.h"
#include "sim/ptx/parse/builder.h"
#include "sim/ptx/parse/expression.h"
#include "sim/ptx/parse/initializer.h"
#include "sim/ptx/parse/lexer.h"
#include "sim/ptx/parse/limits.h"
#include "sim/ptx/parse/module.h"
#include "sim/ptx/parse/symbols.h"
#include "sim/ptx/parse/type.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

// What a declaration says before its first name.
struct Specifiers {
  Variable variable;
  uint8_t components = 1;
};

uint32_t ParseAlignment(Lexer& lexer) {
  const uint32_t line = lexer.token().line;
  const uint64_t alignment = lexer.ExpectInteger("an alignment", kMaxAlignment);
  if (std::has_single_bit(alignment)) return static_cast<uint32_t>(alignment);
  lexer.Malformed(line, "the alignment {} is not a power of two", alignment);
  return 1;
}

bool AtSpace(const Lexer& lexer) {
  return lexer.Is(TokenKind::kDirective) &&
         ParseSpace(lexer.token().text.substr(1)).has_value();
}

// `.ptr .global .align 16` describes the pointee, not the parameter.
void SkipPointerAttributes(Lexer& lexer) {
  if (AtSpace(lexer)) lexer.Take();
  if (lexer.Accept(".align")) ParseAlignment(lexer);
}

Specifiers ParseSpecifiers(Lexer& lexer) {
  Specifiers specifiers;
  Variable& variable = specifiers.variable;
  std::optional<Space> space;
  std::optional<Type> type;
  std::optional<uint32_t> alignment;
  while (lexer.Is(TokenKind::kDirective)) {
    if (lexer.Accept(".align")) {
      alignment = std::max(alignment.value_or(1), ParseAlignment(lexer));
    } else if (!space && !type && AtSpace(lexer)) {
      space = ParseSpace(lexer.Take().text.substr(1));
    } else if (lexer.Accept(".ptr")) {
      SkipPointerAttributes(lexer);
    } else if (lexer.Accept(".attribute")) {
      SkipAttributes(lexer);
    } else if (lexer.Is(".v2") || lexer.Is(".v4") || lexer.Is(".v8")) {
      specifiers.components = lexer.Take().text[2] - '0';
    } else if (type) {
      break;
    } else {
      type = ParseType(lexer.token().text.substr(1));
      if (!type) break;
      lexer.Take();
    }
  }
  if (!space) lexer.Expected("a state space");
  if (!type) lexer.Expected("a type");
  variable.space = space.value_or(Space::kGlobal);
  variable.type = type.value_or(Type::kB8);
  variable.size = SizeOf(variable.type) * specifiers.components;
  variable.alignment =
      std::max(alignment.value_or(1), static_cast<uint32_t>(variable.size));
  return specifiers;
}

// Parses `[2][3]`, if it is there, and scales the variable's size. Only the
// first length may be missing, and is then 0.
std::vector<uint64_t> ParseLengths(Lexer& lexer, Variable& variable) {
  std::vector<uint64_t> lengths;
  uint64_t size = variable.size;
  while (lexer.Accept("[")) {
    const uint64_t length = lexer.Is("]") ? 0 : ParseIntegerConstant(lexer);
    if (variable.space == Space::kReg || (length == 0 && !lengths.empty())) {
      lexer.Malformed(variable.line, "{} cannot be an array of that shape",
                      Cite(variable.name));
    }
    lexer.Expect("]");
    lexer.CheckLimit(lengths.size() + 1, kMaxNesting, "array dimensions");
    if (__builtin_mul_overflow(size, std::max<uint64_t>(length, 1), &size)) {
      size = UINT64_MAX;
    }
    lexer.CheckLimit(size, kMaxVariableBytes, "bytes in a variable");
    lengths.push_back(length);
  }
  variable.size =
      !lexer.ok() || (!lengths.empty() && lengths[0] == 0) ? 0 : size;
  return lengths;
}

// LLVM prints an array of no elements as a lone .b8, and a real byte as a .u8.
// MLIR names its dynamic shared memory with such an array, under any name.
bool IsEmptyArrayFromLlvm(const Builder& builder, const Variable& variable) {
  return variable.type == Type::kB8 &&
         (builder.is_from_llvm ||
          variable.name.starts_with("__dynamic_shmem__"));
}

// Returns the index of the variable, which may complete an earlier `.extern`.
uint32_t DeclareVariable(Builder& builder, Variable variable) {
  const std::optional<Symbol> earlier =
      builder.InFunction() ? std::nullopt : builder.symbols.Find(variable.name);
  if (earlier && earlier->kind == OperandKind::kVariable) {
    Variable& known = builder.module.variables[earlier->index];
    if (known.space == variable.space &&
        (known.is_extern || variable.is_extern ||
         (known.is_dynamic_shared && variable.is_dynamic_shared))) {
      if (!variable.is_extern) known = std::move(variable);
      return earlier->index;
    }
  }
  const std::string_view name = variable.name;
  const uint32_t line = variable.line;
  if (variable.space == Space::kParam)
    builder.CountParameterBytes(variable.size);
  const uint32_t index = builder.AddVariable(std::move(variable));
  builder.Declare(name, {OperandKind::kVariable, index}, line);
  if (builder.InFunction()) builder.function().variables.push_back(index);
  return index;
}

void ParseArrayAndInitializer(Builder& builder, Variable variable,
                              uint8_t components, bool is_extern) {
  Lexer& lexer = builder.lexer;
  std::vector<uint64_t> lengths = ParseLengths(lexer, variable);
  const bool initializable =
      variable.space == Space::kGlobal || variable.space == Space::kConst;
  variable.is_extern = is_extern && initializable;
  if (variable.space == Space::kShared &&
      (lengths.empty() ? IsEmptyArrayFromLlvm(builder, variable)
                       : variable.size == 0)) {
    variable.is_dynamic_shared = true;
    variable.size = 0;
  }
  if (lexer.Is("=") && (!initializable || is_extern)) {
    lexer.Malformed(variable.line, "{} cannot have an initializer",
                    Cite(variable.name));
  }
  // It is declared first, since its initializer may hold its own address.
  const uint32_t index = DeclareVariable(builder, std::move(variable));
  if (!lexer.Accept("=")) return;
  if (components > 1) lengths.push_back(components);
  ParseInitializer(builder, lengths, builder.module.variables[index]);
}

void ParseDeclarator(Builder& builder, const Specifiers& specifiers,
                     bool is_extern) {
  Lexer& lexer = builder.lexer;
  Variable variable = specifiers.variable;
  variable.line = lexer.token().line;
  const std::string_view name = variable.name = lexer.ExpectName("a name");
  const std::optional<uint32_t> count = ParseRangeCount(lexer);
  if (variable.space == Space::kReg) {
    ParseLengths(lexer, variable);
    builder.DeclareRegisters(name, count, variable.type, specifiers.components,
                             variable.line);
  } else if (!count) {
    ParseArrayAndInitializer(builder, std::move(variable),
                             specifiers.components, is_extern);
  } else {
    for (const std::string_view member : NameRange(builder, name, *count)) {
      variable.name = member;
      DeclareVariable(builder, variable);
    }
  }
}

}  // namespace

bool AtDeclaration(const Lexer& lexer) {
  return AtSpace(lexer) || lexer.Is(".align") || lexer.Is(".attribute");
}

std::optional<uint32_t> ParseRangeCount(Lexer& lexer) {
  if (!lexer.Accept("<")) return std::nullopt;
  const uint64_t count = lexer.ExpectInteger("a range", kMaxDeclaredRegisters);
  lexer.Expect(">");
  return static_cast<uint32_t>(count);
}

std::vector<std::string_view> NameRange(Builder& builder,
                                        std::string_view prefix,
                                        uint32_t count) {
  // Unlike a register, each takes memory, used or not.
  builder.lexer.CheckLimit(uint64_t{count} * prefix.size(), kMaxRangeNameBytes,
                           "bytes in the names of a range");
  std::vector<std::string_view> names;
  for (uint32_t i = 0; i < count && builder.lexer.ok(); ++i) {
    names.push_back(builder.arena.CopyText(Format("{}{}", prefix, i)));
  }
  return names;
}

void ParseDeclaration(Builder& builder, bool is_extern) {
  Lexer& lexer = builder.lexer;
  const uint32_t line = lexer.token().line;
  const Specifiers specifiers = ParseSpecifiers(lexer);
  const Space space = specifiers.variable.space;
  if (!builder.InFunction() &&
      (space == Space::kReg || space == Space::kParam ||
       space == Space::kLocal)) {
    lexer.Malformed(line, "a .{} must be declared inside a function",
                    Name(space));
  }
  if (!lexer.ok()) return;
  do {
    ParseDeclarator(builder, specifiers, is_extern);
  } while (lexer.Accept(","));
  lexer.Expect(";");
}

std::vector<Variable> ParseFormals(Lexer& lexer) {
  std::vector<Variable> formals;
  if (!lexer.Accept("(") || lexer.Accept(")")) return formals;
  do {
    Variable formal = ParseSpecifiers(lexer).variable;
    formal.line = lexer.token().line;
    if (formal.space != Space::kParam && formal.space != Space::kReg) {
      lexer.Malformed(formal.line, "expected a .param or .reg parameter");
    }
    formal.name = lexer.ExpectName("the parameter's name");
    ParseLengths(lexer, formal);
    formals.push_back(std::move(formal));
    lexer.CheckLimit(formals.size(), kMaxKernelParameterBytes, "parameters");
  } while (lexer.Accept(","));
  lexer.Expect(")");
  return formals;
}

std::vector<uint32_t> DeclareFormals(Builder& builder,
                                     std::vector<Variable> formals) {
  std::vector<uint32_t> indices;
  for (Variable& formal : formals) {
    if (!builder.lexer.ok()) break;
    const std::string_view name = formal.name;
    if (formal.space == Space::kReg) {
      const auto components =
          static_cast<uint8_t>(formal.size / SizeOf(formal.type));
      builder.DeclareRegisters(name, std::nullopt, formal.type, components,
                               formal.line);
      formal.offset = builder.UseRegister(name, *builder.symbols.Find(name));
    } else {
      const auto index = static_cast<uint32_t>(builder.module.variables.size());
      builder.Declare(name, {OperandKind::kVariable, index}, formal.line);
      uint64_t& end = builder.function().formal_bytes;
      const uint64_t alignment = formal.alignment;
      formal.offset = (end + alignment - 1) / alignment * alignment;
      end = formal.offset + formal.size;
    }
    indices.push_back(builder.AddVariable(std::move(formal)));
  }
  return indices;
}

void SkipAttributes(Lexer& lexer) {
  lexer.Expect("(");
  for (uint64_t open = 1; open > 0 && !lexer.AtEnd();) {
    const std::string_view text = lexer.Take().text;
    if (text == "(") ++open;
    if (text == ")") --open;
  }
}

}  // namespace mgpu::sim::ptx
