#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <random>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/machine/simd/simd.h"
#include "sim/ptx/lower/vector_lookup.h"
#include "sim/ptx/testing/harness.h"
#include "sim/ptx/testing/snippet.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

constexpr uint32_t kBlocks = 160;
constexpr uint32_t kOperands = 3;

// Whether only the low 16 bits of its result count.
bool IsShort(const std::string& spelling) {
  return !spelling.starts_with("cvt") && !spelling.starts_with("mul.wide") &&
         spelling.ends_with("16");
}

// What runs `spelling`, after the declaration that it needs.
std::pair<std::string, std::string> Statement(const std::string& spelling,
                                              std::string_view widths) {
  std::string sources;
  std::string formals;
  const int bits = widths[0] == 'w' ? 32 : 64;
  for (size_t i = 1; i < widths.size(); ++i) {
    sources += Format(", %{}{}", widths[i], i);
    formals += Format(", .param .b{} p{}", bits, i);
  }
  if (!spelling.starts_with("__nv_")) {
    return {"", Format("{} %{}0{}", spelling, widths[0], sources)};
  }
  const std::string name =
      spelling.substr(0, spelling.find('.')) + (bits == 32 ? "f" : "");
  return {Format(".extern .func (.param .b{} r) {}({});", bits, name,
                 formals.substr(2)),
          Format("call (%{}0), {}, ({})", widths[0], name, sources.substr(2))};
}

// Each block tries one mix of uniform, affine and varying operands, and in some
// a few lanes must keep their old value.
std::string Kernel(const std::string& spelling, std::string_view widths) {
  const auto [declaration, statement] = Statement(spelling, widths);
  std::string text =
      declaration +
      R"(.entry k(.param .u64 rules, .param .u64 values, .param .u64 out) {
      .reg .b64 %rule, %value, %out, %x, %y, %u, %v, %d<4>; .reg .b32 %g, %n, %w<4>;
      .reg .pred %p<4>, %q;
      mad.lo.u32 %g, %ctaid.x, %ntid.y, %tid.y; mad.lo.u32 %g, %g, %ntid.x, %tid.x;
      cvt.u64.u32 %x, %tid.x; cvt.u64.u32 %y, %tid.y;
      ld.param.u64 %rule, [rules]; mad.wide.u32 %rule, %ctaid.x, 96, %rule;
      ld.param.u64 %value, [values]; mad.wide.u32 %value, %g, 24, %value;)";
  for (size_t i = 1; i < widths.size(); ++i) {
    text += Format(R"(
      ld.v2.u64 {{%d{0}, %u}}, [%rule+{1}]; mad.lo.u64 %d{0}, %u, %x, %d{0};
      ld.v2.u64 {{%u, %v}}, [%rule+{1}+16]; mad.lo.u64 %d{0}, %u, %y, %d{0};
      setp.ne.u64 %q, %v, 0; @%q ld.u64 %d{0}, [%value+{2}];
      cvt.u32.u64 %w{0}, %d{0}; setp.lt.s32 %p{0}, %w{0}, 9;)",
                   i, 32 * (i - 1), 8 * (i - 1));
  }
  return text + Format(R"(
      mov.u64 %d0, 5; mov.u32 %w0, 5; setp.eq.u32 %p0, %tid.x, 1;
      and.b32 %n, %ctaid.x, 3; mul.lo.u32 %n, %n, %tid.x; setp.ne.u32 %q, %n, 3;
      @%q {};
      {}
      ld.param.u64 %out, [out]; mad.wide.u32 %out, %g, 8, %out; st.u64 [%out], %d0; }})",
                       statement,
                       widths[0] == 'p'    ? "selp.u64 %d0, 1, 0, %p0;"
                       : widths[0] == 'd'  ? ""
                       : IsShort(spelling) ? "cvt.u64.u16 %d0, %w0;"
                                           : "cvt.u64.u32 %d0, %w0;");
}

uint64_t AwkwardValue(std::mt19937_64& random) {
  constexpr uint64_t kCentres[] = {0,
                                   0,
                                   0,
                                   16,
                                   32,
                                   64,
                                   256,
                                   1 << 15,
                                   1 << 16,
                                   1U << 31,
                                   1ULL << 32,
                                   1ULL << 60,
                                   1ULL << 63,
                                   0x0080'0000,
                                   0x3300'0000,
                                   0x3880'0000,
                                   0x3F00'0000,
                                   0x3F80'1000,
                                   0x4020'0000,
                                   0x477F'F000,
                                   0x4B00'0000,
                                   0x3F80'0000,
                                   0xBF80'0000,
                                   0x4F00'0000,
                                   0xCF00'0000,
                                   0x7F80'0000,
                                   0xFF80'0000,
                                   0x3FF0ULL << 48,
                                   0xBFF0ULL << 48,
                                   0x41E0ULL << 48,
                                   0x7FF0ULL << 48,
                                   0xFFF8ULL << 48};
  // Of floats of 16 bits, alone and in pairs.
  constexpr uint64_t kShortCentres[] = {0,      0x0400, 0x1000, 0x2180, 0x3C00,
                                        0x3F80, 0x4000, 0x5D80, 0x7C00, 0x7F80};
  const auto short_float = [&] {
    return (kShortCentres[random() % std::size(kShortCentres)] +
            (random() % 2 << 15) + (random() % 41 - 20)) &
           0xFFFF;
  };
  if (random() % 8 == 0) return short_float() << 16 | short_float();
  if (random() % 4 == 0) return random() >> random() % 64;
  return kCentres[random() % std::size(kCentres)] +
         (random() % 2 == 0 ? 0 : random() % 41 - 20);
}

// For each operand: a base, two coefficients, and whether it is loaded instead.
std::vector<uint64_t> Rules(std::mt19937_64& random) {
  constexpr int64_t kSteps[] = {0, 1,   1,       -1,        2,
                                4, 16,  16,      32,        -16,
                                7, 256, 1 << 28, 1LL << 32, 1LL << 60};
  std::vector<uint64_t> rules;
  for (uint32_t i = 0; i < kBlocks * kOperands; ++i) {
    const uint64_t form = random() % 5;
    const auto step = [&]() -> uint64_t {
      return form < 2 ? 0 : kSteps[random() % std::size(kSteps)];
    };
    rules.insert(rules.end(),
                 {AwkwardValue(random), step(), step(), form == 4});
  }
  return rules;
}

// Every spelling that finds a vector op, whether or not PTX has it.
std::set<std::string> Spellings(const VectorOps& vectors) {
  std::vector<std::string> types = {"",      ".pred",   ".f16", ".f16x2",
                                    ".bf16", ".bf16x2", ".f32", ".f64"};
  for (const int bits : {8, 16, 32, 64}) {
    for (const char kind : {'b', 's', 'u'})
      types.push_back(Format(".{}{}", kind, bits));
  }
  std::set<std::string> spellings;
  for (const auto& [stem, opcode] : VectorOpcodes()) {
    for (const std::string& first : types) {
      if (stem.starts_with("__nv_") && first != ".f32" && first != ".f64")
        continue;
      for (const std::string& second : types) {
        if (!second.empty() && !stem.starts_with("cvt")) continue;
        for (const char* flush : {"", ".ftz"}) {
          const std::string spelling =
              Format("{}{}{}{}", stem, flush, first, second);
          if (FindVectorOp(vectors, spelling) != nullptr)
            spellings.insert(spelling);
        }
      }
    }
  }
  return spellings;
}

// No instruction has these widths, so each gets its scalar function.
struct ScalarOps {
  ScalarOps() {
    for (VectorOp& op : unfit) op.widths = "";
    ops.elementwise = unfit;
  }

  VectorOps ops = *FindVectorOps(Simd::kPortable).value();
  std::vector<VectorOp> unfit{ops.elementwise.begin(), ops.elementwise.end()};
};

TEST(VectorOps, GiveWhatTheScalarFunctionsGive) {
  const VectorOps& portable = *FindVectorOps(Simd::kPortable).value();
  const ScalarOps scalar;
  std::set<const VectorOp*> tried;
  for (const std::string& spelling : Spellings(portable)) {
    const VectorOp* op = FindVectorOp(portable, spelling);
    std::seed_seq seed(spelling.begin(), spelling.end());
    std::mt19937_64 random(seed);
    Harness harness;
    const Dim3 block = random() % 2 == 0 ? Dim3{16, 2} : Dim3{7, 5};
    std::vector<uint64_t> values(kBlocks * block.x * block.y * kOperands);
    for (uint64_t& value : values) value = AwkwardValue(random);
    const uint64_t out = harness.Allocate(values.size() / kOperands * 8);
    const std::vector<Argument> arguments = {harness.Upload(Rules(random)),
                                             harness.Upload(values), out};
    const std::string ptx = Kernel(spelling, op->widths);
    const auto run = [&](const VectorOps* vectors) {
      harness.vectors = vectors;
      return harness.Run(ptx, {{kBlocks}, block}, arguments);
    };
    if (!run(&scalar.ops).empty()) continue;  // PTX has no such instruction.
    tried.insert(op);
    const std::vector<uint64_t> expected = harness.Download<uint64_t>(out);
    for (Simd simd : AvailableSimd()) {
      ASSERT_EQ(run(FindVectorOps(simd).value()), "") << ptx;
      const std::vector<uint64_t> results = harness.Download<uint64_t>(out);
      const size_t i =
          std::ranges::mismatch(results, expected).in1 - results.begin();
      EXPECT_EQ(i, results.size())
          << Format("{} with vector set {} gave {:#x}, not {:#x}", spelling,
                    static_cast<int>(simd), results[i], expected[i]);
    }
  }
  for (const VectorOp& op : portable.elementwise) {
    EXPECT_TRUE(tried.contains(&op))
        << "no instruction ran entry " << &op - portable.elementwise.data();
  }
}

// One odd lane sends its whole chunk to the scalar function, so these come in
// runs of like values, which the vector code keeps.
TEST(VectorOps, AgreeOnRunsOfNeighbouringValues) {
  constexpr uint32_t kThreads = 1 << 16;
  const ScalarOps scalar;
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the test must repeat.
  std::mt19937 random(1);
  std::vector<uint32_t> values(3 * kThreads);
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = i % 32 == 0 ? random() : values[i - 1] + random() % 64 * 0x1001;
  }
  const VectorOps& portable = *FindVectorOps(Simd::kPortable).value();
  for (const std::string& spelling : Spellings(portable)) {
    const std::string_view widths = FindVectorOp(portable, spelling)->widths;
    if (widths.find_first_not_of('w') != std::string_view::npos ||
        spelling.find(".ftz") != std::string::npos) {
      continue;
    }
    const auto [declaration, statement] = Statement(spelling, widths);
    const std::string ptx =
        declaration +
        Format(R"(
      .entry k(.param .u64 values, .param .u64 out) {{
        .reg .b64 %at; .reg .b32 %g, %w<4>;
        mad.lo.u32 %g, %ctaid.x, %ntid.x, %tid.x;
        ld.param.u64 %at, [values]; mad.wide.u32 %at, %g, 4, %at;
        ld.u32 %w1, [%at]; ld.u32 %w2, [%at+{}]; ld.u32 %w3, [%at+{}];
        {}; {}
        ld.param.u64 %at, [out]; mad.wide.u32 %at, %g, 4, %at; st.u32 [%at], %w0; }})",
               4 * kThreads, 8 * kThreads, statement,
               IsShort(spelling) ? "and.b32 %w0, %w0, 0xFFFF;" : "");
    Harness harness;
    const uint64_t out = harness.Allocate(4 * kThreads);
    const std::vector<Argument> arguments = {harness.Upload(values), out};
    const auto run = [&](const VectorOps* vectors) {
      harness.vectors = vectors;
      return harness.Run(ptx, {{kThreads / 256}, {256}}, arguments);
    };
    if (!run(&scalar.ops).empty()) continue;
    const std::vector<uint32_t> expected = harness.Download<uint32_t>(out);
    for (Simd simd : AvailableSimd()) {
      ASSERT_EQ(run(FindVectorOps(simd).value()), "") << ptx;
      EXPECT_TRUE(harness.Download<uint32_t>(out) == expected)
          << spelling << " with vector set " << static_cast<int>(simd);
    }
  }
}

TEST(VectorOps, CompareAThreadIndexWithEveryBound) {
  // Block n has the bound n - 3, which falls on every lane and beyond them.
  for (const char* index : {"%t", "%a"}) {
    const std::string body = Format(
        R"(sub.u32 %b, %ctaid.x, 3; sub.u32 %a, 299, %t;
           setp.lt.s32 %p, {0}, %b; selp.u32 %r, 1, 0, %p;
           setp.eq.s32 %p, {0}, %b; @%p or.b32 %r, %r, 2;
           setp.le.s32 %p, %b, {0}; @%p or.b32 %r, %r, 4;
           setp.gt.u32 %p, {0}, %b; @%p or.b32 %r, %r, 8;)",
        index);
    ExpectResults({body, {100, 3}, {306}}, [&](uint32_t g) {
      const int i = index[1] == 't' ? g % 300 : 299 - g % 300;
      const int bound = g / 300 - 3;
      return (i < bound) + 2 * (i == bound) + 4 * (bound <= i) +
             8 * (bound >= 0 && i > bound);
    });
  }
}

TEST(VectorOps, PermuteWavesOfAnyWidthInPlace) {
  for (const Simd simd : AvailableSimd()) {
    for (const uint32_t width : {8, 16, 32, 64}) {
      std::vector<uint32_t> reversed(width);
      std::iota(reversed.rbegin(), reversed.rend(), 0);
      std::vector<uint32_t> lanes(3 * width);
      std::iota(lanes.begin(), lanes.end(), 0);
      std::vector<uint32_t> expected = lanes;
      std::reverse(expected.begin(), expected.begin() + width);
      std::reverse(expected.end() - width, expected.end());
      FindVectorOps(simd).value()->permute(0b101, reversed, lanes.data(),
                                           lanes.data());
      EXPECT_EQ(lanes, expected) << width;
    }
  }
}

}  // namespace
}  // namespace mgpu::sim::ptx
