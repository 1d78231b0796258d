#include "tools/diff/operands.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <random>
#include <span>
#include <string_view>
#include <vector>

#include "sim/numeric/float.h"
#include "sim/ptx/parse/type.h"

namespace mgpu::tools::diff {
namespace {

using numeric::FloatFormat;
using sim::ptx::Type;

constexpr uint32_t kEdges = 24;
// In place of an edge's index.
constexpr uint32_t kRandom = kEdges;

// Each statement draws at most one random number, since the order within an
// expression is the compiler's choice.
class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  uint64_t Below(uint64_t limit) { return random_() % limit; }

  uint64_t Value(std::string_view kind, uint32_t edge) {
    if (kind == "pred") return Below(2);
    if (kind == "lane") return Below(32);
    if (kind == "step") return Below(65) - 32;
    if (kind == "count") return Count(edge);
    if (kind == "angle") return Angle(edge);
    const Type type = StorageOf(kind);
    const int bits = static_cast<int>(8 * SizeOf(type));
    if (!IsPacked(type)) return Element(type, bits, edge);
    const uint64_t low = Element(type, bits / 2, edge);
    const uint32_t other = std::min<uint32_t>(Below(2 * kEdges), kRandom);
    const uint64_t high = Element(type, bits / 2, other);
    return high << bits / 2 | (low & ((uint64_t{1} << bits / 2) - 1));
  }

 private:
  uint64_t Element(Type type, int bits, uint32_t edge) {
    if (!IsFloat(type)) return Integer(bits, edge);
    return edge == kRandom ? RandomFloat(FormatOf(type))
                           : FloatEdge(FormatOf(type), edge);
  }

  uint64_t Count(uint32_t edge) {
    constexpr std::array<uint64_t, kEdges> kCounts = {
        0,  1,  2,  7,  8,  15, 16,  17,  23,  24,  30,      31,
        32, 33, 47, 63, 64, 65, 200, 255, 256, 260, 1 << 16, UINT32_MAX};
    return edge == kRandom ? Below(70) : kCounts[edge];
  }

  uint64_t Angle(uint32_t edge) {
    const FloatFormat f = numeric::kF32;
    const uint64_t bits = Element(Type::kF32, 32, edge);
    const uint64_t four = f.one() + 2 * f.min_normal();
    const bool large =
        f.Magnitude(bits) > four && f.Magnitude(bits) < f.infinity();
    return large ? (bits & (f.sign() | (f.min_normal() - 1))) + four -
                       f.min_normal()
                 : bits;
  }

  uint64_t Integer(int bits, uint32_t edge) {
    const uint64_t top = uint64_t{1} << (bits - 1);
    if (edge != kRandom) {
      constexpr std::array<int64_t, kEdges - 3> kSmall = {
          0,   1,   2,      3,      7,       127,       128,
          255, 256, 0x7FFF, 0x8000, 0xFFFF,  0x800000,  0xFFFFFF,
          -1,  -2,  -128,   -129,   -0x8001, 0x1010001, 0xFFFFFFFF};
      return edge < 3 ? top + edge - 1 : kSmall[edge - 3];
    }
    uint64_t value = random_();
    if (Below(2) == 0) return value;
    value >>= 64 - bits + Below(bits);
    value = NearTie(value, bits);
    return Below(2) == 0 ? value : -value;
  }

  // Now and then, ends the low `bits` of `value` where rounding is hardest.
  uint64_t NearTie(uint64_t value, int bits) {
    if (Below(3) != 0) return value;
    const uint64_t half = uint64_t{1} << Below(bits - 1);
    return (value & ~(2 * half - 1)) + half + Below(3) - 1;
  }

  static uint64_t FloatEdge(FloatFormat f, uint32_t edge) {
    const uint64_t binade = f.min_normal();
    const uint64_t minus = f.sign();
    const std::array<uint64_t, kEdges> edges = {
        0,
        minus,
        f.one(),
        minus | f.one(),
        f.one() - 1,
        f.one() - 2,
        f.one() + 1,
        f.one() - binade,                // 0.5
        minus | (f.one() + binade / 2),  // -1.5
        f.one() + binade + binade / 4,   // 2.5
        1,                               // Subnormal.
        minus | (binade - 1),            // Subnormal.
        binade,                          // The least normal.
        binade + 1,
        minus | binade,
        f.max_finite(),
        minus | f.max_finite(),
        f.max_finite() - 2 * binade + 2,  // Its reciprocal is subnormal.
        f.infinity(),
        minus | f.infinity(),
        f.infinity() | binade / 2,            // A quiet NaN,
        minus | f.infinity() | (binade - 2),  // one with a payload,
        f.infinity() | 1,                     // and two that signal.
        minus | f.infinity() | binade / 4};
    return edges[edge];
  }

  // Exponents gather where this format, a narrower one or an integer ends.
  uint64_t RandomFloat(FloatFormat f) {
    const int bias = f.bias();
    const std::array<int, 16> centers = {0,    0,         0,     0,   7,   15,
                                         31,   63,        127,   -8,  -15, -23,
                                         -127, -bias / 2, -bias, bias};
    int exponent = centers[Below(centers.size())] + bias;
    exponent += static_cast<int>(Below(7)) - 3;
    if (exponent < 0 || exponent > 2 * bias || Below(8) == 0) {
      exponent = static_cast<int>(Below(2 * bias + 1));
    }
    const uint64_t fraction =
        NearTie(random_(), f.fraction_bits + 1) & (f.min_normal() - 1);
    return Below(2) * f.sign() | exponent * f.min_normal() | fraction;
  }

  std::mt19937_64 random_;
};

}  // namespace

Type StorageOf(std::string_view kind) {
  if (kind == "angle") return Type::kF32;
  const Type type = sim::ptx::ParseType(kind).value_or(Type::kU32);
  return SizeOf(type) == 1 ? Type::kB16 : type;
}

std::vector<std::vector<uint64_t>> MakeOperands(
    std::span<const std::string_view> kinds, uint32_t rows, uint64_t seed) {
  Generator generator(seed);
  std::vector<std::vector<uint64_t>> columns(kinds.size());
  const uint32_t edge_rows = kinds.size() == 1 ? kEdges : kEdges * kEdges;
  const bool exhaustive = kinds.size() == 1 && rows > UINT16_MAX &&
                          SizeOf(StorageOf(kinds[0])) == 2;
  for (uint32_t row = 0; row < rows; ++row) {
    for (size_t i = 0; i < kinds.size(); ++i) {
      uint32_t edge = kRandom;
      if (row < edge_rows) {
        // Both of the pair change from row to row, so a few rows see them all.
        edge = i < 2 ? (row + i * (row / kEdges)) % kEdges
                     : generator.Below(kEdges);
      }
      columns[i].push_back(exhaustive ? row : generator.Value(kinds[i], edge));
    }
  }
  return columns;
}

}  // namespace mgpu::tools::diff
