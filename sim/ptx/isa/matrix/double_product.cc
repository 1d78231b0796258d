// Products of f64 matrices: a chain of fused multiply-adds, in order of k.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "sim/kernel/lanes.h"
#include "sim/machine/block.h"
#include "sim/numeric/float.h"
#include "sim/ptx/isa/matrix/collective.h"
#include "sim/ptx/isa/matrix/element.h"
#include "sim/ptx/isa/matrix/product.h"
#include "sim/ptx/lower/decoder.h"

namespace mgpu::sim::ptx {
namespace {

using numeric::kF64;
using numeric::Rounding;

constexpr size_t kMostInputs = 16;
constexpr size_t kMostOutputs = 4;

struct DoublePlan {
  int row_parts;  // Of 8 rows each.
  int k;
  Rounding rounding;
};

uint64_t MultiplyAdd(uint64_t a, uint64_t b, uint64_t c, Rounding rounding) {
  constexpr uint64_t kQuiet = kF64.min_normal() >> 1;
  for (const uint64_t operand : {b, c, a}) {
    if (kF64.IsNan(operand)) return operand | kQuiet;
  }
  const uint64_t result =
      rounding == Rounding::kNearestEven
          ? std::bit_cast<uint64_t>(std::fma(std::bit_cast<double>(a),
                                             std::bit_cast<double>(b),
                                             std::bit_cast<double>(c)))
          : Encode(kF64,
                   Sum(Product(Decode(kF64, a), Decode(kF64, b)),
                       Decode(kF64, c), rounding),
                   rounding);
  return kF64.IsNan(result) ? kF64.sign() | kF64.infinity() | kQuiet : result;
}

void Run(Block& block, const Op& op) {
  const auto& plan = op.payload_as<DoublePlan>();
  const uint32_t warps = WholeWarps(block, op);
  const auto a = ReadAll<uint64_t, kMostInputs>(block, op.inputs);
  const uint64_t* const* b = &a[plan.row_parts * plan.k / 4];
  const uint64_t* const* c = b + plan.k / 4;
  const auto d = WriteAll<uint64_t, kMostOutputs>(block, op.outputs);
  for (const uint32_t warp : SetBits(warps)) {
    const uint32_t first = warp * kWarpLanes;
    std::array<std::array<uint64_t, kWarpLanes>, kMostOutputs> sums;
    for (size_t i = 0; i < op.outputs.size(); ++i) {
      for (uint32_t lane = 0; lane < kWarpLanes; ++lane) {
        const uint32_t a_quad = first + lane / 4 * 4;
        const uint32_t b_quad = first + (lane % 4 * 2 + i % 2) * 4;
        uint64_t sum = c[i][first + lane];
        for (int k = 0; k < plan.k; ++k) {
          sum = MultiplyAdd(a[k / 4 * plan.row_parts + i / 2][a_quad + k % 4],
                            b[k / 4][b_quad + k % 4], sum, plan.rounding);
        }
        sums[i][lane] = sum;
      }
    }
    for (size_t i = 0; i < op.outputs.size(); ++i) {
      std::ranges::copy(sums[i], d[i] + first);
    }
    block.flow().Charge(16 * plan.row_parts * plan.k);
  }
}

}  // namespace

void EmitDoubleProduct(Decoder& d, const MatrixShape& shape) {
  const DoublePlan plan = {
      shape.m / 8, shape.k,
      static_cast<Rounding>(d.TakeOneOf({"rn", "rz", "rm", "rp"}).value_or(0))};
  std::vector<Value> inputs;
  AppendSources(d, 1, Element::kF64, plan.row_parts * plan.k / 4, inputs);
  AppendSources(d, 2, Element::kF64, plan.k / 4, inputs);
  AppendSources(d, 3, Element::kF64, 2 * plan.row_parts, inputs);
  d.Emit<Run>(FragmentTargets(d, 0, Element::kF64, 2 * plan.row_parts), inputs,
              d.Keep(plan), Dataflow::kInWave);
}

}  // namespace mgpu::sim::ptx
