// What the instructions that a whole warp runs together have in common.

#ifndef MGPU_SIM_PTX_ISA_MATRIX_COLLECTIVE_H_
#define MGPU_SIM_PTX_ISA_MATRIX_COLLECTIVE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "sim/machine/block.h"
#include "sim/machine/op.h"
#include "sim/ptx/isa/matrix/element.h"
#include "sim/ptx/lower/decoder.h"

namespace mgpu::sim::ptx {

struct MatrixShape {
  bool operator==(const MatrixShape&) const = default;

  int m = 0;
  int n = 0;
  int k = 0;  // 0 if the modifier has none.
};

// Takes `.sync.aligned`, and makes warps converge. Comes before any operand.
void BeginCollective(Decoder& d);

// Takes a modifier such as `m16n8k16`, whose sizes are from 1 to 256.
MatrixShape RequireShape(Decoder& d);
Element RequireElement(Decoder& d);
// Takes `.row` or `.col`.
bool RequireIsRowMajor(Decoder& d);

// Appends the `count` registers of operand `index`, each 32 bits wide unless
// `type` is f64.
void AppendSources(Decoder& d, size_t index, Element type, size_t count,
                   std::vector<Value>& values);
std::vector<Value> FragmentTargets(Decoder& d, size_t index, Element type,
                                   size_t count);

// Returns a bit for each active warp. Faults the block and returns 0 unless all
// of them are whole.
uint32_t WholeWarps(Block& block, const Op& op);
// Faults the block, since only `count` of the `needed` threads run `op`.
void FailIncomplete(Block& block, const Op& op, uint32_t lane, uint32_t count,
                    uint32_t needed);

// The lanes of some of an op's registers. Make sources before targets.
template <typename Word, size_t kMost>
std::array<const Word*, kMost> ReadAll(Block& block,
                                       std::span<const RegisterSlot> slots) {
  std::array<const Word*, kMost> lanes;
  for (size_t i = 0; i < slots.size(); ++i)
    lanes[i] = block.Read<Word>(slots[i]);
  return lanes;
}

template <typename Word, size_t kMost>
std::array<Word*, kMost> WriteAll(Block& block,
                                  std::span<const RegisterSlot> slots) {
  std::array<Word*, kMost> lanes;
  for (size_t i = 0; i < slots.size(); ++i) {
    lanes[i] = block.Write<Word>(slots[i]);
  }
  return lanes;
}

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_MATRIX_COLLECTIVE_H_
