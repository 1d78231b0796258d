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
      ("setp.eq.u32 %p, %x, 0; @%p exit; setp.eq.u32 %p, %ctaid.x, 6; @%p exit;"
       "add.u32 %r, %i, 1;"),
      ("rem.u32 %a, %ctaid.x, 3; add.u32 %a, %a, %tid.y;"
       "again: add.u32 %r, %r, %x; add.u32 %b, %b, 1;"
       "setp.le.u32 %p, %b, %a; @%p bra again;"),
      (".local .u32 own[2]; st.local.u32 [own], %x; st.local.u32 [own+4], %y;"
       "and.b32 %a, %ctaid.x, 1; mad.lo.u32 %a, %a, 4, own;"
       "ld.local.u32 %r, [%a];"),
      (".shared .u32 own; st.shared.u32 [own], %ctaid.x;"
       "ld.shared.u32 %r, [own];"),
      // Affine, scattered, generic and narrow accesses to shared memory.
      R"(.shared .align 8 .u32 tile[512]; .reg .b64 %g;
      mad.lo.u32 %a, %tid.z, %ntid.y, %tid.y; mad.lo.u32 %a, %a, %ntid.x, %tid.x;
      mad.lo.u32 %b, %a, 8, tile; st.shared.v2.u32 [%b], {%i, %x}; bar.sync 0;
      xor.b32 %b, %a, 5; mad.lo.u32 %b, %b, 8, tile; ld.shared.u32 %r, [%b];
      ld.shared.u8 %b, [%b+4]; add.u32 %r, %r, %b;
      cvta.shared.u64 %g, tile; mad.wide.u32 %g, %a, 4, %g;
      ld.param.u64 %out, [out]; mad.wide.u32 %out, %i, 4, %out;
      and.b32 %b, %a, 1; setp.eq.u32 %p, %b, 0; selp.b64 %g, %g, %out, %p;
      ld.u32 %b, [%g]; add.u32 %r, %r, %b;)",
      // Blocks meet different numbers of barriers, and some threads leave.
      R"(.shared .u32 row[256]; .reg .b32 %own, %v;
      setp.eq.u32 %p, %tid.x, 9; @%p bra done;
      rem.u32 %a, %ctaid.x, 3; mad.lo.u32 %own, %tid.x, 4, row;
      again: or.b32 %v, %tid.y, %tid.z; setp.eq.u32 %p, %v, 0;
      add.u32 %v, %x, %b; @%p st.shared.u32 [%own], %v; bar.sync 0;
      setp.le.u32 %p, %tid.x, 4; @%p ld.shared.u32 %v, [%own+4];
      add.u32 %r, %r, %v; bar.sync 0;
      add.u32 %b, %b, 1; setp.le.u32 %p, %b, %a; @%p bra again;
      bar.sync 0; done:)",
      // These could tell a bundle from a block.
      "mad.lo.u32 %r, %warpid, 32, %laneid;",
      "mov.u32 %r, %smid;",
      "activemask.b32 %r;",
  };
  constexpr Dim3 kGrid = {67, 9};
  for (const std::string_view body : kBodies) {
    for (const Dim3& block :
         {Dim3{256}, Dim3{16, 16}, Dim3{48, 3}, Dim3{32}, Dim3{13, 11},
          Dim3{1, 200}, Dim3{1}, Dim3{5, 3}, Dim3{8, 4, 4}}) {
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

TEST(Bundles, LetABlockWaitForTheOneBefore) {
  Harness harness(Simd::kAuto, 2);
  const uint64_t out = harness.Allocate(128 * 128 * sizeof(uint32_t));
  ASSERT_EQ(harness.Run(Kernel(R"(
      setp.ne.u32 %p, %tid.x, 0; setp.eq.or.u32 %p, %i, 0, %p; @%p bra go;
      ld.param.u64 %out, [out]; mad.wide.u32 %out, %i, 4, %out;
      wait: ld.global.u32 %r, [%out+-512]; setp.eq.u32 %p, %r, 0; @%p bra wait;
      go: bar.sync 0; add.u32 %r, %r, 1;)"),
                        {{128}, {128}}, {out}),
            "");
  EXPECT_EQ(harness.Download<uint32_t>(out)[127 * 128], 128);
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
