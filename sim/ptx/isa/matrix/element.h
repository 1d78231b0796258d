// The types that matrices hold, and the form in which they are multiplied.

#ifndef MGPU_SIM_PTX_ISA_MATRIX_ELEMENT_H_
#define MGPU_SIM_PTX_ISA_MATRIX_ELEMENT_H_

#include <array>
#include <cstdint>

#include "sim/numeric/float.h"

namespace mgpu::sim::ptx {

// clang-format off
enum class Element : uint8_t {
  kE4m3, kE5m2, kF16, kBf16, kTf32, kF32, kF64,
  kB1, kS4, kU4, kS8, kU8, kS32,
};
// clang-format on

// The bits that an element takes in a register or in memory.
constexpr int BitsOf(Element type) {
  constexpr std::array<uint8_t, 13> kBits = {8, 8, 16, 16, 32, 32, 64,
                                             1, 4, 4,  8,  8,  32};
  return kBits[static_cast<int>(type)];
}

constexpr bool IsFloat(Element type) { return type <= Element::kF64; }
constexpr bool IsFp8(Element type) { return type <= Element::kE5m2; }
constexpr bool IsSigned(Element type) {
  return type == Element::kS4 || type == Element::kS8;
}

// The format of a float, which fills the high bits of its element.
constexpr numeric::FloatFormat FormatOf(Element type) {
  constexpr std::array kFormats = {
      numeric::kE4m3, numeric::kE5m2, numeric::kF16, numeric::kBf16,
      numeric::kTf32, numeric::kF32,  numeric::kF64};
  return kFormats[static_cast<int>(type)];
}

// A matrix of 32-bit words, stored by columns so that a column is a vector. A
// row of a factor is packed into words along k, lowest element first; for B, a
// row is what the product calls a column.
inline constexpr int kPanelRows = 16;
inline constexpr int kPanelColumns = 16;
struct alignas(64) Column : std::array<uint32_t, kPanelRows> {};
using Panel = std::array<Column, kPanelColumns>;

// Returns element `index` of a packed row.
inline uint32_t ElementAt(const Column* columns, int bits, int row, int index) {
  const int bit = index * bits;
  return columns[bit / 32][row] >> bit % 32 & ~0U >> (32 - bits);
}

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_MATRIX_ELEMENT_H_
