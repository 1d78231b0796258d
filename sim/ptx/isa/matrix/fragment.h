// How a matrix is spread over the registers of a warp.
//
// Each register holds a part of 8 rows by 4 words: lane 4g + t has word t of
// row g. The layouts are those of sm_80 to sm_90, where wmma's are mma's.

#ifndef MGPU_SIM_PTX_ISA_MATRIX_FRAGMENT_H_
#define MGPU_SIM_PTX_ISA_MATRIX_FRAGMENT_H_

#include <cstdint>
#include <vector>

#include "sim/ptx/isa/matrix/element.h"

namespace mgpu::sim::ptx {

// Lane 4g + t has row `row + g` and column `column + t * step`. A column is as
// wide as a register.
struct Part {
  int row;
  int column;
  int step;
};

// A part for each register. Rows come in tiles of 16, or there are just 8.
using Layout = std::vector<Part>;

Layout LayoutOfA(int rows, int columns);
Layout LayoutOfB(int rows, int columns);
// `columns` counts elements, which are packed if they are halves.
Layout LayoutOfSums(int rows, int columns, Element type);

// Moves 16 rows into `panel` from the warp at `lane` of `registers`,
// which has an array of lanes for each part of `layout`.
void Gather(const Layout& layout, const uint32_t* const* registers,
            uint32_t lane, Panel& panel);

// The same for sums, both ways. Their panel has one element a word.
void GatherSums(const Layout& layout, Element type,
                const uint32_t* const* registers, uint32_t lane, Panel& panel);
void ScatterSums(const Layout& layout, Element type, Panel& panel,
                 uint32_t* const* registers, uint32_t lane);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_MATRIX_FRAGMENT_H_
