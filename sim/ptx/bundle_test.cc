// Launches that are long enough for their blocks to run in bundles.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/ptx/testing/harness.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

using testing::FieldsAre;
using testing::HasSubstr;

// `body` finds the thread's place in the grid in %x and %y, and its linear
// index in %i. It leaves its result in %r.
std::string Kernel(std::string_view body) {
  return Format(R"(.entry k(.param .u64 out) {{
    .reg .b32 %x, %y, %i, %r, %a, %b; .reg .b64 %out; .reg .pred %p;
    mad.lo.u32 %x, %ctaid.x, %ntid.x, %tid.x;
    mad.lo.u32 %y, %ctaid.y, %ntid.y, %tid.y;
    mad.lo.u32 %y, %y, %ntid.z, %tid.z;
    mul.lo.u32 %a, %nctaid.x, %ntid.x;
    mad.lo.u32 %i, %y, %a, %x;
    {}
    ld.param.u64 %out, [out];
    mad.wide.u32 %out, %i, 4, %out;
    st.global.u32 [%out], %r;
  }})",
                body);
}

TEST(Bundles, ComputeWhatSingleBlocksDo) {
  constexpr std::string_view kBodies[] = {
      "mad.lo.u32 %r, %ctaid.x, 1000, %tid.y; xor.b32 %r, %r, %tid.z;",
      "setp.eq.u32 %p, %x, 0; @%p exit; setp.eq.u32 %p, %ctaid.x, 6; @%p exit;"
      "add.u32 %r, %i, 1;",
      "rem.u32 %a, %ctaid.x, 3; add.u32 %a, %a, %tid.y;"
      "again: add.u32 %r, %r, %x; add.u32 %b, %b, 1;"
      "setp.le.u32 %p, %b, %a; @%p bra again;",
      ".local .u32 own[2]; st.local.u32 [own], %x; st.local.u32 [own+4], %y;"
      "and.b32 %a, %ctaid.x, 1; mad.lo.u32 %a, %a, 4, own;"
      "ld.local.u32 %r, [%a];",
      // These could tell a bundle from a block.
      "mad.lo.u32 %r, %warpid, 32, %laneid;",
      "mov.u32 %r, %smid;",
      "activemask.b32 %r;",
      ".shared .u32 own; st.shared.u32 [own], %ctaid.x;"
      "ld.shared.u32 %r, [own];",
  };
  constexpr Dim3 kGrid = {67, 9};
  for (const std::string_view body : kBodies) {
    for (const Dim3& block :
         {Dim3{256}, Dim3{16, 16}, Dim3{13, 11}, Dim3{1, 200}, Dim3{1},
          Dim3{5, 3}, Dim3{8, 4, 4}}) {
      const auto run = [&](Simd simd, int threads) {
        Harness harness(simd, threads);
        const uint64_t out = harness.Allocate(
            sizeof(uint32_t) * kGrid.x * kGrid.y * block.x * block.y * block.z);
        EXPECT_EQ(harness.Run(Kernel(body), {kGrid, block}, {out}), "");
        return harness.Download<uint32_t>(out);
      };
      const std::vector<uint32_t> expected = run(Simd::kAuto, 1);
      for (const Simd simd : AvailableSimd()) {
        EXPECT_TRUE(run(simd, 2) == expected) << body << " in " << block.x;
      }
    }
  }
}

TEST(Bundles, NameTheThreadThatFaults) {
  for (uint32_t block = 40; block < 44; ++block) {
    Harness harness(Simd::kAuto, 2);
    const uint32_t index = (7 * 16 + 5) * 64 * 16 + block * 16 + 3;
    const std::string body =
        Format("setp.eq.u32 %p, %i, {}; selp.u32 %i, 131072, %i, %p;", index);
    ASSERT_THAT(harness.Run(Kernel(body), {{64, 8}, {16, 16}},
                            {harness.Allocate(131072 * sizeof(uint32_t))}),
                HasSubstr("out-of-bounds"));
    const Actor& actor = harness.finding().notes.front().actor;
    EXPECT_THAT(actor.block, FieldsAre(block, 7, 0, 3));
    EXPECT_THAT(actor.thread, FieldsAre(3, 5, 0, 3));
  }
}

}  // namespace
}  // namespace mgpu::sim::ptx
