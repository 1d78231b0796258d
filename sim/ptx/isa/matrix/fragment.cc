#include "sim/ptx/isa/matrix/fragment.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "sim/ptx/isa/matrix/element.h"

namespace mgpu::sim::ptx {
namespace {

using Quad [[gnu::vector_size(16)]] = uint32_t;

// Transposes 4 by 4 words. Strides are in words.
inline void Transpose(const uint32_t* from, ptrdiff_t from_stride, uint32_t* to,
                      ptrdiff_t to_stride) {
  const auto load = [&](int i) {
    Quad quad;
    std::memcpy(&quad, from + i * from_stride, sizeof quad);
    return quad;
  };
  const auto store = [&](int i, Quad quad) {
    std::memcpy(to + i * to_stride, &quad, sizeof quad);
  };
  const Quad low01 = __builtin_shufflevector(load(0), load(1), 0, 4, 1, 5);
  const Quad high01 = __builtin_shufflevector(load(0), load(1), 2, 6, 3, 7);
  const Quad low23 = __builtin_shufflevector(load(2), load(3), 0, 4, 1, 5);
  const Quad high23 = __builtin_shufflevector(load(2), load(3), 2, 6, 3, 7);
  store(0, __builtin_shufflevector(low01, low23, 0, 1, 4, 5));
  store(1, __builtin_shufflevector(low01, low23, 2, 3, 6, 7));
  store(2, __builtin_shufflevector(high01, high23, 0, 1, 4, 5));
  store(3, __builtin_shufflevector(high01, high23, 2, 3, 6, 7));
}

int Columns(const Layout& layout) { return layout.back().column + 4; }

void Scatter(const Layout& layout, const Panel& panel,
             uint32_t* const* registers, uint32_t lane) {
  for (const Part& part : layout) {
    uint32_t* lanes = *registers++ + lane;
    const uint32_t* corner = &panel[part.column][part.row];
    Transpose(corner, part.step * kPanelRows, lanes, 4);
    Transpose(corner + 4, part.step * kPanelRows, lanes + 16, 4);
  }
}

}  // namespace

Layout LayoutOfA(int rows, int columns) {
  Layout layout;
  for (int tile = 0; tile < rows; tile += kPanelRows) {
    for (int column = 0; column < columns; column += 4) {
      for (int row = 0; row < std::min(rows, kPanelRows); row += 8) {
        layout.push_back({tile + row, column, 1});
      }
    }
  }
  return layout;
}

Layout LayoutOfB(int rows, int columns) {
  Layout layout;
  for (int row = 0; row < rows; row += 8) {
    for (int column = 0; column < columns; column += 4) {
      layout.push_back({row, column, 1});
    }
  }
  return layout;
}

Layout LayoutOfSums(int rows, int columns, Element type) {
  Layout pairs = LayoutOfA(rows, columns / 2);
  if (type == Element::kF16) return pairs;
  Layout layout;
  for (const Part& pair : pairs) {
    layout.push_back({pair.row, 2 * pair.column, 2});
    layout.push_back({pair.row, 2 * pair.column + 1, 2});
  }
  return layout;
}

void Gather(const Layout& layout, const uint32_t* const* registers,
            uint32_t lane, Panel& panel) {
  for (const Part& part : layout) {
    const uint32_t* lanes = *registers++ + lane;
    uint32_t* corner = &panel[part.column][part.row];
    Transpose(lanes, 4, corner, part.step * kPanelRows);
    Transpose(lanes + 16, 4, corner + 4, part.step * kPanelRows);
  }
}

void GatherSums(const Layout& layout, Element type,
                const uint32_t* const* registers, uint32_t lane, Panel& panel) {
  Gather(layout, registers, lane, panel);
  if (type != Element::kF16) return;
  for (int column = Columns(layout) - 1; column >= 0; --column) {
    const Column pairs = panel[column];
    for (int row = 0; row < kPanelRows; ++row) {
      panel[2 * column][row] = pairs[row] & 0xffff;
      panel[2 * column + 1][row] = pairs[row] >> 16;
    }
  }
}

void ScatterSums(const Layout& layout, Element type, Panel& panel,
                 uint32_t* const* registers, uint32_t lane) {
  if (type == Element::kF16) {
    for (int column = 0; column < Columns(layout); ++column) {
      Column pairs;
      for (int row = 0; row < kPanelRows; ++row) {
        pairs[row] = panel[2 * column][row] | panel[2 * column + 1][row] << 16;
      }
      panel[column] = pairs;
    }
  }
  Scatter(layout, panel, registers, lane);
}

}  // namespace mgpu::sim::ptx
