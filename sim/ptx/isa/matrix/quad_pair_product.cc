// mma.m8n8k4 on f16, Volta's form: four products, each by threads 4p to 4p + 3
// and the four that are 16 above. sm_90 computes it with f32 instructions.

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

constexpr int kSums = 8;  // In each thread.

struct QuadPairPlan {
  Element c, d;
  bool a_along_k, b_along_k;  // Whether a thread's elements differ in k.
};

float Read(const uint32_t* const* registers, Element type, uint32_t lane,
           int index) {
  if (type == Element::kF32)
    return std::bit_cast<float>(registers[index][lane]);
  const uint32_t half = registers[index / 2][lane] >> 16 * (index % 2) & 0xffff;
  return static_cast<float>(numeric::ToDouble(numeric::kF16, half));
}

// `quad` is the first thread of the product, and `row` is from 0 to 7.
float Factor(const uint32_t* const* registers, bool along_k, uint32_t quad,
             int row, int k) {
  const uint32_t lane = quad + row / 4 * 16 + (along_k ? row % 4 : k);
  return Read(registers, Element::kF16, lane, along_k ? k : row % 4);
}

// Returns the bits of sum `i` of `lane`.
uint32_t Sum(const QuadPairPlan& plan, const uint32_t* const* inputs,
             uint32_t lane, int i) {
  const uint32_t quad = lane & ~19U;
  const int t = lane % 4;
  const bool wide = plan.d == Element::kF32;
  const int row = (lane & 16) / 4 + (wide ? (t & 1) + (i & 2) : t);
  const int column = wide ? (i & 4) + (t & 2) + (i & 1) : i;
  // Products of halves are exact in floats, so fusing would change nothing.
  std::array<float, 4> p;
  for (int k = 0; k < 4; ++k) {
    p[k] = Factor(inputs, plan.a_along_k, quad, row, k) *
           Factor(inputs + 2, plan.b_along_k, quad, column, k);
  }
  const float c =
      plan.c == Element::kF32
          ? Read(inputs + 4, plan.c, lane, i)
          : Read(inputs + 4, plan.c, (lane & ~3U) + row % 4, column);
  const float sum = wide ? c + (0.0F + p[0] + p[1] + p[2] + p[3])
                         : c + (p[0] + p[1]) + (p[2] + p[3]);
  return numeric::FromDouble(FormatOf(plan.d), sum);
}

void Run(Block& block, const Op& op) {
  const auto& plan = op.payload_as<QuadPairPlan>();
  const uint32_t warps = WholeWarps(block, op);
  const auto inputs = ReadAll<uint32_t, 4 + kSums>(block, op.inputs);
  const auto outputs = WriteAll<uint32_t, kSums>(block, op.outputs);
  const int bits = BitsOf(plan.d);
  for (const uint32_t warp : SetBits(warps)) {
    std::array<std::array<uint32_t, kWarpLanes>, kSums> words = {};
    for (uint32_t lane = 0; lane < kWarpLanes; ++lane) {
      for (int i = 0; i < kSums; ++i) {
        words[i * bits / 32][lane] |=
            Sum(plan, inputs.data(), warp * kWarpLanes + lane, i)
            << i * bits % 32;
      }
    }
    for (size_t i = 0; i < op.outputs.size(); ++i) {
      std::ranges::copy(words[i], outputs[i] + warp * kWarpLanes);
    }
    block.flow().Charge(kSums * kWarpLanes);
  }
}

}  // namespace

void EmitQuadPairProduct(Decoder& d, const ProductForm& form, bool a_by_rows,
                         bool b_by_rows) {
  if (form.c == Element::kF32 && form.d == Element::kF16) {
    d.Malformed("an f32 C needs an f32 D");
  }
  std::vector<Value> inputs;
  AppendSources(d, 1, Element::kF16, 2, inputs);
  AppendSources(d, 2, Element::kF16, 2, inputs);
  AppendSources(d, 3, form.c, kSums * BitsOf(form.c) / 32, inputs);
  d.Emit<Run>(FragmentTargets(d, 0, form.d, kSums * BitsOf(form.d) / 32),
              inputs,
              d.Keep(QuadPairPlan{form.c, form.d, a_by_rows, !b_by_rows}),
              Dataflow::kInWave);
}

}  // namespace mgpu::sim::ptx
