#include "sim/ptx/isa/matrix/product.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "sim/kernel/lanes.h"
#include "sim/machine/block.h"
#include "sim/numeric/float.h"
#include "sim/ptx/isa/matrix/collective.h"
#include "sim/ptx/isa/matrix/dot.h"
#include "sim/ptx/isa/matrix/element.h"
#include "sim/ptx/isa/matrix/fragment.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/parse/type.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

using numeric::Rounding;

constexpr size_t kMostInputs = 24;
constexpr size_t kMostOutputs = 8;
// About how many simple ops take as long as one warp's tile.
constexpr int kTileCost = 16;

// Not every form is one step of the tensor cores. These are the sequences that
// the assembler emits for sm_90.
enum class Steps : uint8_t {
  kOne,
  kHalves,   // wmma on tf32: each half of k in turn.
  kWidened,  // mma on fp8: as f16, in two interleaved steps, and C at the end.
};

struct ProductPlan {
  Simd simd;
  DotForm dot;
  Steps steps;
  Element c_type, d_type;
  int tiles;          // Of 16 rows, each with its own registers of A, C and D.
  bool short_a;       // It has only 8 rows.
  int selector = -1;  // If sparse; the metadata is then the last input.
  Layout a, b, c, d;  // Of one tile. The inputs are A, B and C.
};

void ConvertSums(Element to, Element from, int columns, Panel& sums) {
  if (to == from) return;
  for (int n = 0; n < columns; ++n) {
    for (uint32_t& sum : sums[n]) {
      sum = numeric::Convert(FormatOf(to), FormatOf(from), sum);
    }
  }
}

// Returns the k that is element `i` of `step`, if the steps take turns at `run`
// elements.
int Interleaved(int i, int step, int run) {
  return i / run * 2 * run + step * run + i % run;
}

Panel Widen(Element type, const Column* columns, int k, int step, int run) {
  static const auto kHalves = [] {
    std::array<std::array<uint16_t, 256>, 2> halves;
    for (const Element fp8 : {Element::kE4m3, Element::kE5m2}) {
      for (uint32_t bits = 0; bits < 256; ++bits) {
        halves[static_cast<int>(fp8)][bits] =
            numeric::Convert(numeric::kF16, FormatOf(fp8), bits);
      }
    }
    return halves;
  }();
  Panel wide = {};
  for (int i = 0; i < k / 2; ++i) {
    for (int row = 0; row < kPanelRows; ++row) {
      const uint32_t half = kHalves[static_cast<int>(type)][ElementAt(
          columns, 8, row, Interleaved(i, step, run))];
      wide[i / 2][row] |= half << 16 * (i % 2);
    }
  }
  return wide;
}

void DotWidened(const ProductPlan& plan, const DotOperands& x) {
  const DotForm& form = plan.dot;
  const int run = x.present == nullptr ? 2 : 4;
  std::array<Panel, 3> sums = {};
  for (int step = 0; step < 2; ++step) {
    Presence present = {};
    for (int row = 0; x.present != nullptr && row < kPanelRows; ++row) {
      for (int i = 0; i < form.k / 2; ++i) {
        present[row] |= ((*x.present)[row] >> Interleaved(i, step, run) & 1)
                        << i;
      }
    }
    const Panel a = Widen(form.a, x.a, form.k, step, run);
    const Panel b = Widen(form.b, x.b, form.k, step, run);
    Dot(plan.simd, {.sum = form.sum, .k = form.k / 2},
        {a.data(), b.data(), sums[step].data(), sums[step + 1].data(),
         x.present == nullptr ? nullptr : &present});
  }
  const numeric::FloatFormat format = FormatOf(form.sum);
  for (int n = 0; n < form.n; ++n) {
    for (int row = 0; row < kPanelRows; ++row) {
      x.d[n][row] =
          numeric::Encode(format,
                          numeric::Sum(numeric::Decode(format, sums[2][n][row]),
                                       numeric::Decode(format, x.c[n][row]),
                                       Rounding::kNearestEven),
                          Rounding::kNearestEven);
    }
  }
}

void Multiply(const Block& block, const ProductPlan& plan,
              const DotOperands& x) {
  if (block.rehearsing() && CanScramble(plan.dot, x)) {
    Scramble(plan.dot, x);
  } else if (plan.steps == Steps::kOne) {
    Dot(plan.simd, plan.dot, x);
  } else if (plan.steps == Steps::kWidened) {
    DotWidened(plan, x);
  } else {
    DotForm half = plan.dot;
    half.k /= 2;
    Panel partial;
    Dot(plan.simd, half, {x.a, x.b, x.c, partial.data()});
    Dot(plan.simd, half, {x.a + half.k, x.b + half.k, partial.data(), x.d});
  }
}

void RunProduct(Block& block, const Op& op) {
  const auto& plan = op.payload_as<ProductPlan>();
  const uint32_t warps = WholeWarps(block, op);
  const auto inputs = ReadAll<uint32_t, kMostInputs>(block, op.inputs);
  const auto outputs = WriteAll<uint32_t, kMostOutputs>(block, op.outputs);
  const uint32_t* const* b_inputs = &inputs[plan.tiles * plan.a.size()];
  const uint32_t* const* c_inputs = b_inputs + plan.b.size();

  // Rows that no register fills must not look like odd values.
  Panel a;
  Panel b = {};
  Panel c;
  if (plan.short_a) a = c = {};
  std::array<Panel, 2> d;
  Presence present;
  for (const uint32_t warp : SetBits(warps)) {
    const uint32_t lane = warp * kWarpLanes;
    Gather(plan.b, b_inputs, lane, b);
    for (int tile = 0; tile < plan.tiles; ++tile) {
      Gather(plan.a, &inputs[tile * plan.a.size()], lane, a);
      if (plan.selector >= 0 &&
          !ExpandSparse(block, op, lane, plan.dot, inputs[op.inputs.size() - 1],
                        plan.selector, a, present)) {
        return;
      }
      GatherSums(plan.c, plan.c_type, c_inputs + tile * plan.c.size(), lane, c);
      ConvertSums(plan.dot.sum, plan.c_type, plan.dot.n, c);
      Multiply(block, plan,
               {a.data(), b.data(), c.data(), d[tile].data(),
                plan.selector >= 0 ? &present : nullptr});
      ConvertSums(plan.d_type, plan.dot.sum, plan.dot.n, d[tile]);
    }
    // Only now, since D may share registers with the next tile's operands.
    for (int tile = 0; tile < plan.tiles; ++tile) {
      ScatterSums(plan.d, plan.d_type, d[tile], &outputs[tile * plan.d.size()],
                  lane);
    }
    block.flow().Charge(kTileCost * plan.tiles);
  }
}

// Metadata places units: the halves of a tf32 and pairs of 4-bit integers too.
int UnitBits(const DotForm& form) { return BitsOf(form.a) >= 16 ? 16 : 8; }

// The groups of four units in a row. Each has four bits of metadata.
int Groups(const DotForm& form) {
  return form.k * BitsOf(form.a) / UnitBits(form) / 4;
}

}  // namespace

bool CanMultiply(Element a, Element b, Element sum) {
  if (IsFloat(a) != IsFloat(b) || BitsOf(a) != BitsOf(b)) return false;
  if (!IsFloat(a)) return a != Element::kS32 && sum == Element::kS32;
  if (a != b && !IsFp8(a)) return false;
  if (a == Element::kF64) return sum == Element::kF64;
  if (sum == Element::kF16) return a <= Element::kF16;
  return sum == Element::kF32 && a != Element::kF32;
}

void EmitProduct(Decoder& d, const ProductForm& form) {
  const bool transposed = IsTransposed(form.shape);
  const int m = transposed ? form.shape.n : form.shape.m;
  const int n = transposed ? form.shape.m : form.shape.n;
  const int rows = std::min(m, kPanelRows);
  const int words = form.shape.k * BitsOf(form.a) / 32;
  ProductPlan plan = {.simd = d.simd(),
                      .dot = {.a = transposed ? form.b : form.a,
                              .b = transposed ? form.a : form.b,
                              .sum = form.c == form.d ? form.c : Element::kF32,
                              .n = n,
                              .k = form.shape.k},
                      .steps = Steps::kOne,
                      .c_type = form.c,
                      .d_type = form.d,
                      .tiles = m / rows,
                      .short_a = rows < kPanelRows,
                      .a = LayoutOfA(rows, form.sparse ? words / 2 : words),
                      .b = LayoutOfB(n, words),
                      .c = LayoutOfSums(rows, n, form.c),
                      .d = LayoutOfSums(rows, n, form.d)};
  if (IsFp8(form.a)) plan.steps = Steps::kWidened;
  if (form.is_wmma && form.a == Element::kTf32) plan.steps = Steps::kHalves;
  if (form.a == Element::kB1) {
    plan.dot.exclusive_or = d.RequireOneOf({"and", "xor"}) == 1;
    d.Require("popc");
  } else if (!IsFloat(form.a)) {
    plan.dot.saturate = d.Take("satfinite");
  }

  std::vector<Value> inputs;
  const auto append_factor = [&](size_t index, size_t count) {
    const bool padded = form.is_wmma && form.a == Element::kF16;
    const size_t end = inputs.size() + count;
    AppendSources(d, index, form.a, padded ? kWmmaHalfRegisters : count,
                  inputs);
    inputs.resize(end);
  };
  append_factor(transposed ? 2 : 1, plan.tiles * plan.a.size());
  append_factor(transposed ? 1 : 2, plan.b.size());
  AppendSources(d, 3, form.c, plan.tiles * plan.c.size(), inputs);
  if (form.sparse) {
    inputs.push_back(d.Source(4, Type::kB32));
    plan.selector = RequireSelector(d, 5, plan.dot);
  }
  const std::vector<Value> outputs =
      FragmentTargets(d, 0, form.d, plan.tiles * plan.d.size());
  d.Emit<RunProduct>(outputs, inputs, d.Keep(std::move(plan)),
                     Dataflow::kInWave);
}

int RequireSelector(Decoder& d, size_t index, const DotForm& form) {
  const uint64_t selector = d.Immediate(index);
  if (std::cmp_less(selector, 16 / Groups(form))) return selector;
  d.Malformed("its sparsity selector is out of range");
  return 0;
}

bool ExpandSparse(Block& block, const Op& op, uint32_t lane,
                  const DotForm& form, const uint32_t* metadata, int selector,
                  Panel& a, Presence& present) {
  const int unit = UnitBits(form);
  const int groups = Groups(form);
  const Panel compressed = a;
  a = {};
  present = {};
  for (int row = 0; row < kPanelRows; ++row) {
    const uint32_t* words =
        metadata + lane + 4 * (row % 8) + selector * groups / 4;
    const int lower = row / 8;
    for (int group = 0; group < groups; ++group) {
      // Rows g and g + 8 share each word, or with 8-bit units, alternate.
      const uint32_t indices =
          unit == 16 ? words[group / 4] >> (16 * lower + 4 * (group % 4))
                     : words[group / 8 * 2 + lower] >> 4 * (group % 8);
      const uint32_t first = ElementAt(compressed.data(), unit, row, 2 * group);
      const uint32_t second =
          ElementAt(compressed.data(), unit, row, 2 * group + 1);
      // Padding has zeros for both values and metadata, which does no harm.
      if ((indices & 3) == (indices >> 2 & 3) && first != 0 && second != 0) {
        block.Fail(op, lane, Kind::kInvalidArgument,
                   Format("the sparsity metadata {:#06b} of row {} puts two "
                          "elements in one place",
                          indices & 15, row));
        return false;
      }
      const auto place = [&](uint32_t index, uint32_t value) {
        const uint32_t bit = (4 * group + (index & 3)) * unit;
        a[bit / 32][row] |= value << bit % 32;
        if (IsFloat(form.a))
          present[row] |= uint64_t{1} << bit / BitsOf(form.a);
      };
      place(indices, first);
      place(indices >> 2, second);
    }
  }
  return true;
}

}  // namespace mgpu::sim::ptx
