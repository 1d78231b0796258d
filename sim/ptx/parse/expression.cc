#include "sim/ptx/parse/expression.h"

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "sim/numeric/float.h"
#include "sim/ptx/parse/lexer.h"
#include "sim/ptx/parse/limits.h"
#include "sim/ptx/parse/module.h"

namespace mgpu::sim::ptx {
namespace {

using numeric::kF64;

// An .s64, .u64, .f64, or a 0f literal, which takes no part in arithmetic.
struct Folded {
  uint64_t bits = 0;
  OperandKind kind = OperandKind::kInteger;
  bool is_unsigned = false;
};

Folded Truth(bool value) { return {.bits = value ? uint64_t{1} : 0}; }

// Returns 0 for anything but a binary operator.
int Precedence(const Token& token) {
  static constexpr auto kOperators =
      std::to_array<std::pair<std::string_view, int>>({
          {"||", 1},
          {"&&", 2},
          {"|", 3},
          {"^", 4},
          {"&", 5},
          {"==", 6},
          {"!=", 6},
          {"<", 7},
          {">", 7},
          {"<=", 7},
          {">=", 7},
          {"<<", 8},
          {">>", 8},
          {"+", 9},
          {"-", 9},
          {"*", 10},
          {"/", 10},
          {"%", 10},
      });
  for (const auto& [text, precedence] : kOperators) {
    if (token.text.starts_with(text[0]) && token.text == text) {
      return precedence;
    }
  }
  return 0;
}

std::optional<Folded> Compare(std::string_view op,
                              std::partial_ordering order) {
  if (op == "==") return Truth(std::is_eq(order));
  if (op == "!=") return Truth(std::is_neq(order));
  if (op == "<") return Truth(std::is_lt(order));
  if (op == ">") return Truth(std::is_gt(order));
  if (op == "<=") return Truth(std::is_lteq(order));
  if (op == ">=") return Truth(std::is_gteq(order));
  return std::nullopt;
}

std::optional<Folded> ApplyToFloats(std::string_view op, uint64_t a,
                                    uint64_t b) {
  constexpr auto kRounding = numeric::Rounding::kNearestEven;
  const auto round = [](const numeric::Real& x) {
    return Folded{Encode(kF64, x, kRounding), OperandKind::kFloat64};
  };
  const numeric::Real x = Decode(kF64, a);
  const numeric::Real y = Decode(kF64, op == "-" ? b ^ kF64.sign() : b);
  if (op == "+" || op == "-") return round(Sum(x, y, kRounding));
  if (op == "*") return round(Product(x, y));
  if (op == "/") return round(Quotient(x, y));
  return Compare(op, kF64.Compare(a, b));
}

std::optional<Folded> ApplyToIntegers(std::string_view op, Folded a, Folded b) {
  const bool is_unsigned = a.is_unsigned || b.is_unsigned;
  const auto make = [](uint64_t bits, bool result_unsigned) {
    return Folded{.bits = bits, .is_unsigned = result_unsigned};
  };
  const uint64_t x = a.bits;
  const uint64_t y = b.bits;
  const auto signed_x = static_cast<int64_t>(x);
  const auto signed_y = static_cast<int64_t>(y);
  if (op == "+") return make(x + y, is_unsigned);
  if (op == "-") return make(x - y, is_unsigned);
  if (op == "*") return make(x * y, is_unsigned);
  if ((op == "/" || op == "%") && y == 0) return std::nullopt;
  if (op == "%") return make(x % y, true);
  if (op == "/" && is_unsigned) return make(x / y, true);
  if (op == "/") return make(signed_y == -1 ? -x : signed_x / signed_y, false);
  if (op == "<<") return make(x << y % 64, a.is_unsigned);
  if (op == ">>") {
    return a.is_unsigned ? make(x >> y % 64, true)
                         : make(signed_x >> y % 64, false);
  }
  if (op == "&") return make(x & y, true);
  if (op == "|") return make(x | y, true);
  if (op == "^") return make(x ^ y, true);
  if (op == "&&") return Truth(x != 0 && y != 0);
  if (op == "||") return Truth(x != 0 || y != 0);
  return Compare(op, is_unsigned ? x <=> y : signed_x <=> signed_y);
}

class ExpressionParser {
 public:
  explicit ExpressionParser(Lexer& lexer) : lexer_(lexer) {}

  Folded Conditional(uint32_t depth) {
    const Folded condition = Binary(1, depth);
    if (!lexer_.Accept("?")) return condition;
    const Folded if_true = Conditional(depth + 1);
    lexer_.Expect(":");
    const Folded if_false = Conditional(depth + 1);
    return condition.bits != 0 ? if_true : if_false;
  }

 private:
  Folded Binary(int min_precedence, uint32_t depth) {
    Folded left = Unary(depth);
    while (Precedence(lexer_.token()) >= min_precedence) {
      const Token op = lexer_.Take();
      const Folded right = Binary(Precedence(op) + 1, depth + 1);
      std::optional<Folded> result;
      if (left.kind == right.kind && left.kind != OperandKind::kFloat32) {
        result = left.kind == OperandKind::kInteger
                     ? ApplyToIntegers(op.text, left, right)
                     : ApplyToFloats(op.text, left.bits, right.bits);
      }
      if (!result) {
        lexer_.Malformed(op.line, "'{}' is undefined for these constants",
                         op.text);
      }
      left = result.value_or(Folded{});
    }
    return left;
  }

  Folded Unary(uint32_t depth) {
    lexer_.CheckLimit(depth, kMaxNesting, "levels of nesting");
    if (lexer_.Is(TokenKind::kInteger)) {
      const Token token = lexer_.Take();
      return {
          .bits = token.value,
          .is_unsigned = token.text.ends_with('U') || token.value > INT64_MAX};
    }
    if (lexer_.Is(TokenKind::kFloat32)) {
      return {lexer_.Take().value, OperandKind::kFloat32};
    }
    if (lexer_.Is(TokenKind::kFloat64)) {
      return {lexer_.Take().value, OperandKind::kFloat64};
    }
    if (lexer_.Accept(kWarpSizeName)) return {.bits = 32};
    if (lexer_.Accept("+")) return Unary(depth + 1);
    if (lexer_.Accept("-")) return Negate(Unary(depth + 1));
    if (lexer_.Accept("!")) return Truth(Integer(depth + 1) == 0);
    if (lexer_.Accept("~")) {
      return {.bits = ~Integer(depth + 1), .is_unsigned = true};
    }
    if (lexer_.Accept("(")) return Parenthesized(depth + 1);
    lexer_.Expected("an operand");
    return {};
  }

  Folded Parenthesized(uint32_t depth) {
    const bool to_unsigned = lexer_.Accept(".u64");
    if (to_unsigned || lexer_.Accept(".s64")) {
      lexer_.Expect(")");
      return {.bits = Integer(depth), .is_unsigned = to_unsigned};
    }
    const Folded value = Conditional(depth);
    lexer_.Expect(")");
    return value;
  }

  uint64_t Integer(uint32_t depth) {
    const uint32_t line = lexer_.token().line;
    const Folded value = Unary(depth);
    if (value.kind != OperandKind::kInteger) {
      lexer_.Malformed(line, "the operator needs an integer");
    }
    return value.bits;
  }

  static Folded Negate(Folded value) {
    if (value.kind == OperandKind::kInteger) value.bits = -value.bits;
    if (value.kind == OperandKind::kFloat32) value.bits ^= numeric::kF32.sign();
    if (value.kind == OperandKind::kFloat64) value.bits ^= kF64.sign();
    return value;
  }

  Lexer& lexer_;
};

}  // namespace

Operand ParseConstant(Lexer& lexer) {
  const Folded value = ExpressionParser(lexer).Conditional(0);
  return {.kind = value.kind, .value = value.bits};
}

uint64_t ParseIntegerConstant(Lexer& lexer) {
  const uint32_t line = lexer.token().line;
  const Operand constant = ParseConstant(lexer);
  if (constant.kind != OperandKind::kInteger) {
    lexer.Malformed(line, "expected an integer, found a floating-point number");
  }
  return constant.value;
}

uint64_t ParseOffset(Lexer& lexer) {
  return lexer.Is("+") || lexer.Is("-") ? ParseIntegerConstant(lexer) : 0;
}

}  // namespace mgpu::sim::ptx
