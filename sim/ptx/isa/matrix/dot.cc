#include "sim/ptx/isa/matrix/dot.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <span>

#include "runtime/options.h"
#include "sim/numeric/float.h"
#include "sim/ptx/isa/matrix/dot_vector.h"
#include "sim/ptx/isa/matrix/element.h"

namespace mgpu::sim::ptx {
namespace {

using numeric::FloatFormat;
using numeric::Real;
using numeric::Rounding;

// The longest row of floats: a sparse one of fp8.
constexpr int kMaxFloats = 64;
// Terms are never aligned to a lower exponent than this.
constexpr int kLowestAlignment = -133;

// Unlike a `Real`, it knows where its format puts the point.
struct Term {
  bool IsZero() const { return kind == Real::Class::kFinite && digits == 0; }

  uint32_t digits = 0;
  int point = 0;  // The value is digits * 2^(exponent - point).
  int exponent = 0;
  bool negative = false;
  Real::Class kind = Real::Class::kFinite;
};

Term Unpack(Element type, uint32_t element) {
  const FloatFormat format = FormatOf(type);
  const uint32_t bits = element >> (BitsOf(type) - format.bits());
  const int field = format.Magnitude(bits) >> format.fraction_bits;
  const uint32_t unit = format.min_normal();
  Term term = {.digits = (bits & (unit - 1)) | (field == 0 ? 0 : unit),
               .point = format.fraction_bits,
               .exponent = std::max(field, 1) - format.bias(),
               .negative = format.IsNegative(bits)};
  if (format.IsInfinite(bits)) term.kind = Real::Class::kInfinite;
  if (format.IsNan(bits)) term.kind = Real::Class::kNan;
  return term;
}

Term Multiply(const Term& a, const Term& b) {
  Term product = {a.digits * b.digits, a.point + b.point,
                  a.exponent + b.exponent, a.negative != b.negative,
                  std::max(a.kind, b.kind)};
  if (product.kind == Real::Class::kInfinite && (a.IsZero() || b.IsZero())) {
    product.kind = Real::Class::kNan;
  }
  return product;
}

uint32_t AddTerms(const DotForm& form, std::span<const Term> terms) {
  const FloatFormat format = FormatOf(form.sum);
  std::array<bool, 2> infinite = {};  // By sign.
  int top = kLowestAlignment;
  for (const Term& term : terms) {
    if (term.kind == Real::Class::kNan) return format.nan();
    if (term.kind == Real::Class::kInfinite) infinite[term.negative] = true;
    if (!term.IsZero()) top = std::max(top, term.exponent);
  }
  if (infinite[0] && infinite[1]) return format.nan();
  if (infinite[0]) return format.infinity();
  if (infinite[1]) return format.infinity() | format.sign();

  const int kept = form.fraction_bits();
  int64_t sum = 0;
  for (const Term& term : terms) {
    if (term.IsZero()) continue;
    const int64_t aligned = int64_t{term.digits} << kept >>
                            std::min(term.point + top - term.exponent, 63);
    sum += term.negative ? -aligned : aligned;
  }

  auto magnitude = static_cast<uint64_t>(std::abs(sum));
  const int width = static_cast<int>(std::bit_width(magnitude));
  if (form.sum == Element::kF32) {
    magnitude &= ~uint64_t{0} << std::max(width - 1 - kept, 0);
  }
  // Cutting would stop at the largest number, but the hardware overflows.
  const bool overflows = width - 1 + top - kept > format.bias();
  const uint32_t bits = numeric::Encode(
      format, {magnitude, top - kept, sum < 0},
      form.sum == Element::kF16 || overflows ? Rounding::kNearestEven
                                             : Rounding::kTowardZero);
  return format.Magnitude(bits) == 0 ? 0 : bits;
}

void DotFloats(const DotForm& form, const DotOperands& x) {
  const int bits = BitsOf(form.a);
  std::array<Term, kMaxFloats> a;
  std::array<Term, kMaxFloats + 1> terms;
  for (int row = 0; row < kPanelRows; ++row) {
    for (int k = 0; k < form.k; ++k) {
      a[k] = Unpack(form.a, ElementAt(x.a, bits, row, k));
    }
    for (int n = 0; n < form.n; ++n) {
      size_t count = 0;
      terms[count++] = Unpack(form.sum, x.c[n][row]);
      for (int k = 0; k < form.k; ++k) {
        if (x.present != nullptr && ((*x.present)[row] >> k & 1) == 0) continue;
        terms[count++] =
            Multiply(a[k], Unpack(form.b, ElementAt(x.b, bits, n, k)));
      }
      x.d[n][row] = AddTerms(form, std::span(terms).first(count));
    }
  }
}

int64_t IntegerProducts(const DotForm& form, const DotOperands& x, int row,
                        int n) {
  int64_t sum = 0;
  if (form.a == Element::kB1) {
    for (int word = 0; word < form.k / 32; ++word) {
      const uint32_t a = x.a[word][row];
      const uint32_t b = x.b[word][n];
      sum += std::popcount(form.exclusive_or ? a ^ b : a & b);
    }
    return sum;
  }
  const int bits = BitsOf(form.a);
  const auto extend = [bits](Element type, int value) {
    return IsSigned(type) ? value - (value >> (bits - 1) << bits) : value;
  };
  for (int k = 0; k < form.k; ++k) {
    sum += extend(form.a, ElementAt(x.a, bits, row, k)) *
           extend(form.b, ElementAt(x.b, bits, n, k));
  }
  return sum;
}

void DotIntegers(const DotForm& form, const DotOperands& x) {
  using Limits = std::numeric_limits<int32_t>;
  for (int n = 0; n < form.n; ++n) {
    for (int row = 0; row < kPanelRows; ++row) {
      const int64_t sum =
          static_cast<int32_t>(x.c[n][row]) + IntegerProducts(form, x, row, n);
      x.d[n][row] = form.saturate
                        ? std::clamp<int64_t>(sum, Limits::min(), Limits::max())
                        : sum;
    }
  }
}

}  // namespace

void Scramble(const DotForm& form, const DotOperands& operands) {
  const auto mix = [](uint32_t x) {
    x = (x ^ x >> 15) * 0x9E37'79B1;
    return (x ^ x >> 13) * 0x85EB'CA6B;
  };
  Column rows = {};
  Column columns = {};
  for (int word = 0; word < form.k * BitsOf(form.a) / 32; ++word) {
    for (int i = 0; i < kPanelRows; ++i) {
      rows[i] = mix(rows[i] + operands.a[word][i]);
    }
    for (int n = 0; n < form.n; ++n) {
      columns[n] = mix(columns[n] ^ ~operands.b[word][n]);
    }
  }
  const int unused = 32 - BitsOf(form.sum);
  for (int n = 0; n < form.n; ++n) {
    for (int i = 0; i < kPanelRows; ++i) {
      operands.d[n][i] = mix(rows[i] + columns[n] + operands.c[n][i]) >> unused;
    }
  }
}

void DotByElements(const DotForm& form, const DotOperands& operands) {
  if (IsFloat(form.sum)) {
    DotFloats(form, operands);
  } else {
    DotIntegers(form, operands);
  }
}

void Dot(Simd simd, const DotForm& form, const DotOperands& operands) {
  if (!VectorDot(simd, form, operands)) DotByElements(form, operands);
}

}  // namespace mgpu::sim::ptx
