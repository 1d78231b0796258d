// conformance/hardware compares `Dot` with a GPU. This checks that every way of
// computing it gives the same bits, on many more inputs.

#include "sim/ptx/isa/matrix/dot.h"

#include <gtest/gtest.h>

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "conformance/hardware/inputs.h"
#include "runtime/options.h"
#include "sim/ptx/isa/matrix/dot_vector.h"
#include "sim/ptx/isa/matrix/element.h"
#include "sim/ptx/testing/harness.h"

namespace mgpu::sim::ptx {
namespace {

using enum Element;
using recorded::Regime;

struct Types {
  DotForm form;
  std::string_view a, b, sum;
};

Panel ToPanel(const recorded::Words& words, uint32_t mask) {
  Panel panel;
  for (size_t i = 0; i < words.size(); ++i) {
    panel[i / kPanelRows][i % kPanelRows] = words[i] & mask;
  }
  return panel;
}

class VectorDotTest : public testing::TestWithParam<Types> {};

TEST_P(VectorDotTest, AgreesWithTheDefinition) {
  const auto& [form, a_type, b_type, sum_type] = GetParam();
  constexpr int kWords = kPanelRows * kPanelColumns;
  recorded::Inputs inputs(a_type);
  for (int trial = 0; trial < 30 * recorded::kRegimes; ++trial) {
    const auto regime = static_cast<Regime>(trial % recorded::kRegimes);
    recorded::Words a_words, b_words, c_words;
    inputs.AddFactors(a_words, a_type, regime, kWords);
    inputs.AddFactors(b_words, b_type, regime, kWords);
    inputs.AddAddends(c_words, sum_type, regime, kWords);
    const Panel a = ToPanel(a_words, ~0U);
    const Panel b = ToPanel(b_words, ~0U);
    const Panel c = ToPanel(c_words, form.sum == kF16 ? 0xffff : ~0U);
    Panel expected = {};
    DotByElements(form, {a.data(), b.data(), c.data(), expected.data()});
    for (const Simd simd : AvailableSimd()) {
      Panel d = {};
      if (VectorDot(simd, form, {a.data(), b.data(), c.data(), d.data()})) {
        ASSERT_EQ(d, expected) << "trial " << trial;
      } else {
        ASSERT_TRUE(IsFloat(form.a) && regime != Regime::kNearOne &&
                    regime != Regime::kSpread && regime != Regime::kMostlyZero)
            << "ordinary values took the slow way in trial " << trial;
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    Forms, VectorDotTest,
    testing::Values(Types{{kF16, kF16, kF32, 16, 16}, "f16", "f16", "f32"},
                    Types{{kF16, kF16, kF16, 8, 8}, "f16", "f16", "f16"},
                    Types{{kBf16, kBf16, kF32, 8, 16}, "bf16", "bf16", "f32"},
                    Types{{kTf32, kTf32, kF32, 8, 4}, "tf32", "tf32", "f32"},
                    Types{{kE4m3, kE5m2, kF32, 8, 32}, "e4m3", "e5m2", "f32"},
                    Types{{kE5m2, kE4m3, kF16, 8, 32}, "e5m2", "e4m3", "f16"},
                    Types{{kS8, kU8, kS32, 8, 32, true}, "s8", "u8", "s32"},
                    Types{{kU4, kS4, kS32, 8, 128}, "u4", "s4", "s32"}),
    [](const auto& test) {
      return std::string(test.param.a) + "_" + std::string(test.param.sum);
    });

// Adds `count` products of 2^-12 and `factor` to 1.
float AddToOne(int count, uint32_t factor) {
  Panel a = {};
  Panel b = {};
  Panel c = {};
  Panel d;
  for (int k = 0; k < count; ++k) {
    a[k / 2][0] |= 0x0c00 << 16 * (k % 2);
    b[k / 2][0] |= factor << 16 * (k % 2);
  }
  c[0][0] = std::bit_cast<uint32_t>(1.0F);
  DotByElements({}, {a.data(), b.data(), c.data(), d.data()});
  return std::bit_cast<float>(d[0][0]);
}

TEST(Dot, KeepsTwoBitsMoreThanAFloatAndThenCuts) {
  constexpr uint32_t kTwoToMinus13 = 0x0800;
  constexpr uint32_t kTwoToMinus14 = 0x0400;
  EXPECT_EQ(AddToOne(4, kTwoToMinus13), 1 + 0x1p-23F);
  EXPECT_EQ(AddToOne(7, kTwoToMinus13), 1 + 0x1p-23F);
  EXPECT_EQ(AddToOne(16, kTwoToMinus14), 1);
}

}  // namespace
}  // namespace mgpu::sim::ptx
