// What results the families give is tested against a GPU's, in
// conformance/hardware.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cfenv>
#include <cstdint>
#include <string>
#include <string_view>

#include "sim/ptx/testing/harness.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

// A kernel of instructions that leave their result in `r`.
std::string KernelOf(std::string_view body) {
  return Format(R"(.entry k(.param .u64 out) {{
      .reg .b32 r, s; .reg .b64 d; .reg .pred p, q;
      {};
      ld.param.u64 d, [out];
      st.global.b32 [d], r;
    }})",
                body);
}

uint32_t Compute(std::string_view body) {
  Harness harness;
  const uint64_t out = harness.Allocate(4);
  EXPECT_EQ(harness.Run(KernelOf(body), {}, {out}), "");
  return harness.Download<uint32_t>(out)[0];
}

TEST(ScalarTest, IgnoresAndKeepsTheHostsFloatingPointState) {
  std::fesetround(FE_UPWARD);
  std::feclearexcept(FE_ALL_EXCEPT);
  const uint32_t sum = Compute("add.rn.f32 r, 0f3F800000, 0f30000000");
  const uint32_t root = Compute("rsqrt.approx.f32 r, 0f40000000");
  const uint32_t invalid = Compute("lg2.approx.f32 r, 0fBF800000");
  const int rounding = std::fegetround();
  // Even a hash table that grows raises FE_INEXACT.
  const int raised = std::fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(sum, 0x3F800000);
  EXPECT_EQ(root, 0x3F3504F3);
  EXPECT_EQ(invalid, 0x7FFFFFFF);
  EXPECT_EQ(rounding, FE_UPWARD);
  EXPECT_EQ(raised, 0);
}

TEST(ScalarTest, ATargetMayBeASource) {
  EXPECT_EQ(Compute("mov.b32 r, -1; add.cc.u32 r, r, 3; addc.u32 r, r, 10"),
            13);
  EXPECT_EQ(Compute("setp.eq.u32 p, 0, 0; setp.eq.and.u32 p|q, 0, 1, p;"
                    "selp.u32 r, 1, 0, p; @q add.u32 r, r, 2"),
            2);
}

// An H200 gave these. The PTX manual says otherwise.
TEST(ScalarTest, VideoShiftsSaturateAndCompareAsTheGpuDoes) {
  EXPECT_EQ(Compute("vshl.u32.u32.u32.clamp.min r, 0x100, 31, 0x100"), 0x100);
  EXPECT_EQ(Compute("vshl.u32.u32.u32.sat.clamp.max r, 0xFFFF7FFF, 0, -1"),
            0xFFFF7FFF);
  EXPECT_EQ(Compute("vshl.u32.u32.u32.sat.clamp r.h0, 0x80000001, 2, 0x8000"),
            0);
  EXPECT_EQ(Compute("vshr.s32.s32.u32.sat.wrap r.h1, 0x7FFFFFFF, 0, 3"),
            0x7FFF0003);
}

TEST(ScalarTest, RefusesWhatIsNotAnInstruction) {
  for (const char* body :
       {"add.sat.u32 r, r, r", "add.ftz.f64 d, d, d", "mul.u32 r, r, r",
        "mul.wide.u64 d, d, d", "div.f32 r, r, r", "cvt.f32.s32 r, r",
        "cvt.rn.s32.f32 r, r", "setp.ltu.s32 p, r, r", "and.b32 r, r",
        "neg.s32 r, r, r", "vadd.u32.u32.u32 r, r.b4, r",
        "vadd2.u32.u32.u32 r, r.h0, r, r", "lop3.or.b32 r, r, r, r, 1, p",
        "max.f32 r, r, r, r", "cvt.rs.f16x2.f32 r, r, r, r"}) {
    Harness harness;
    const std::string_view text = body;
    EXPECT_THAT(harness.Run(KernelOf(text), {}, {harness.Allocate(4)}),
                testing::HasSubstr(text.substr(0, text.find(' '))));
  }
}

}  // namespace
}  // namespace mgpu::sim::ptx
