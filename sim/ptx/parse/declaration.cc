#include "sim/ptx/parse/declaration.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/result.h"
#include "sim/ptx/parse/builder.h"
#include "sim/ptx/parse/expression.h"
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

// Here, unlike in an instruction, any number may fill a bit type. ptxas
// converts it for a .b32 and else keeps its low bits, even for the double that
// LLVM prints as the value of a lone half.
std::optional<uint64_t> InitialBits(const Operand& constant, Type type) {
  if (type == Type::kB32 && constant.kind == OperandKind::kFloat64) {
    return LiteralBits(constant, Type::kF32);
  }
  return IsBits(type) ? constant.value : LiteralBits(constant, type);
}

class InitializerParser {
 public:
  InitializerParser(Builder& builder, Variable& variable)
      : builder_(builder),
        lexer_(builder.lexer),
        variable_(variable),
        element_bytes_(SizeOf(variable.type)) {}

  // Parses an item of shape `lengths`, and returns its size. As with ptxas,
  // each value follows the last, even if that ended a row early.
  uint64_t Item(std::span<const uint64_t> lengths) {
    if (lengths.empty()) {
      Scalar(variable_.initializer.size());
      return element_bytes_;
    }
    uint64_t stride = element_bytes_;
    for (const uint64_t length : lengths.subspan(1)) stride *= length;
    uint64_t count = 0;
    lexer_.Expect("{");
    if (!lexer_.Is("}")) {
      do {
        if (count != 0 && count == lengths[0]) {
          lexer_.Malformed(lexer_.token().line, "too many values for {}",
                           Cite(variable_.name));
        }
        Item(lengths.subspan(1));
        lexer_.CheckLimit(++count * stride, kMaxVariableBytes,
                          "bytes in a variable");
      } while (lexer_.Accept(","));
    }
    lexer_.Expect("}");
    return std::max(count, lengths[0]) * stride;
  }

 private:
  bool AtAddress() const {
    return lexer_.Is(TokenKind::kWord) && !lexer_.Is(kWarpSizeName);
  }

  void Scalar(uint64_t offset) {
    const uint32_t line = lexer_.token().line;
    if (AtAddress()) {
      Address({.offset = offset,
               .size = static_cast<uint8_t>(std::min(element_bytes_, 8U))});
      return;
    }
    const Operand constant = ParseConstant(lexer_);
    if (constant.kind == OperandKind::kInteger && lexer_.Accept("(")) {
      MaskedByte(constant.value, offset, line);
      lexer_.Expect(")");
      return;
    }
    const std::optional<uint64_t> bits = InitialBits(constant, variable_.type);
    if (!bits) {
      lexer_.Malformed(line, "a value does not suit the type .{} of {}",
                       Name(variable_.type), Cite(variable_.name));
    }
    Store(bits.value_or(0));
  }

  // `0xFF00(value)` selects one byte of a value.
  void MaskedByte(uint64_t mask, uint64_t offset, uint32_t line) {
    const int byte = std::countr_zero(mask) / 8 % 8;
    if (mask != uint64_t{0xFF} << 8 * byte) {
      lexer_.Malformed(line, "the mask {:#x} does not select one byte", mask);
    }
    if (AtAddress()) {
      Address({.offset = offset,
               .size = 1,
               .first_byte = static_cast<uint8_t>(byte)});
    } else {
      Store((ParseIntegerConstant(lexer_) & mask) >> 8 * byte);
    }
  }

  void Address(Relocation relocation) {
    const uint32_t line = lexer_.token().line;
    relocation.generic = lexer_.Is("generic") && lexer_.Peek().text == "(";
    if (relocation.generic) {
      lexer_.Take();
      lexer_.Take();
    }
    const std::string_view name = lexer_.ExpectName("a name");
    relocation.addend = static_cast<int64_t>(
        relocation.generic ? CloseGeneric() : ParseOffset(lexer_));
    const std::optional<Symbol> symbol = builder_.Resolve(name, line);
    if (!symbol) return;
    relocation.is_function = symbol->kind == OperandKind::kFunction;
    relocation.target = symbol->index;
    if (!relocation.is_function && !HasFixedAddress(*symbol)) {
      lexer_.Malformed(line, "an initializer cannot hold the address of {}",
                       Cite(name));
    }
    Store(0);
    // A relocation takes more memory than the bytes that it fills.
    builder_.initializer_bytes += sizeof(Relocation);
    variable_.relocations.push_back(relocation);
  }

  // Parses the rest of `generic(name)+4`, and returns the offset.
  uint64_t CloseGeneric() {
    const uint64_t inner = ParseOffset(lexer_);
    lexer_.Expect(")");
    return inner + ParseOffset(lexer_);
  }

  bool HasFixedAddress(const Symbol& symbol) const {
    if (symbol.kind != OperandKind::kVariable) return false;
    const Space space = builder_.module.variables[symbol.index].space;
    return space == Space::kGlobal || space == Space::kConst;
  }

  void Store(uint64_t bits) {
    std::vector<uint8_t>& bytes = variable_.initializer;
    builder_.initializer_bytes += element_bytes_;
    lexer_.CheckLimit(builder_.initializer_bytes, kMaxInitializerBytes,
                      "initialized bytes in a module");
    if (!lexer_.ok()) return;
    for (uint32_t i = 0; i < element_bytes_; ++i, bits >>= 8) {
      bytes.push_back(static_cast<uint8_t>(bits));
    }
  }

  Builder& builder_;
  Lexer& lexer_;
  Variable& variable_;
  const uint32_t element_bytes_;
};

// Parses what follows the `=` of a declaration into `variable`, whose shape is
// `lengths`, outermost first. If the first length is 0, the initializer sets
// the variable's size.
void ParseInitializer(Builder& builder, std::span<const uint64_t> lengths,
                      Variable& variable) {
  if (variable.type == Type::kOpaque) {
    builder.lexer.SkipBraces();  // The fields of a sampler or texture.
  } else {
    variable.size = InitializerParser(builder, variable).Item(lengths);
  }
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
