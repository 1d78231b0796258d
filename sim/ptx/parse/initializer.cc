#include "sim/ptx/parse/initializer.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "sim/ptx/parse/builder.h"
#include "sim/ptx/parse/expression.h"
#include "sim/ptx/parse/lexer.h"
#include "sim/ptx/parse/limits.h"
#include "sim/ptx/parse/module.h"
#include "sim/ptx/parse/symbols.h"
#include "sim/ptx/parse/type.h"

namespace mgpu::sim::ptx {
namespace {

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

}  // namespace

void ParseInitializer(Builder& builder, std::span<const uint64_t> lengths,
                      Variable& variable) {
  if (variable.type == Type::kOpaque) {
    builder.lexer.SkipBraces();  // The fields of a sampler or texture.
  } else {
    variable.size = InitializerParser(builder, variable).Item(lengths);
  }
}

}  // namespace mgpu::sim::ptx
