// What the matrix instructions refuse. Their results are tested in
// conformance/hardware.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "sim/ptx/testing/harness.h"
#include "sim/ptx/testing/matchers.h"

namespace mgpu::sim::ptx {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

// %buffer has 512 bytes, `tile` has 1024, and the registers hold ones.
std::string RunBody(std::string_view body, int64_t threads = 32) {
  Harness harness;
  return harness.Run(std::string(R"(
.visible .entry test(.param .u64 buffer) {
  .shared .align 1024 .b8 tile[1024];
  .reg .b32 %r, %t;
  .reg .b64 %buffer, %x;
  .reg .pred %p;
  ld.param.u64 %buffer, [buffer];
  mov.u32 %t, %tid.x;
  mov.u32 %r, -1;
)")
                         .append(body)
                         .append("\n}"),
                     {.block = {threads}}, {harness.Allocate(512)});
}

std::string WmmaLoad(std::string_view operands) {
  return std::string(
             "wmma.load.a.sync.aligned.row.m16n16k16.bf16 {%r,%r,%r,%r},")
      .append(operands);
}

std::string Wgmma(std::string_view descriptor) {
  return std::string("mov.u64 %x, tile; shr.u64 %x, %x, 4; add.u64 %x, %x, ")
      .append(descriptor)
      .append(R"(;
wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%r,%t}, {%r,%r,%r,%r}, %x,
    1, 1, 1, 0;)");
}

TEST(Wmma, ChecksEveryLineOfAMatrix) {
  EXPECT_EQ(RunBody(WmmaLoad("[%buffer];")), "");
  EXPECT_THAT(RunBody(WmmaLoad("[%buffer+4];")), StartsWith("out-of-bounds"));
  EXPECT_THAT(RunBody(WmmaLoad("[%buffer], 24;")), StartsWith("out-of-bounds"));
  EXPECT_THAT(RunBody(WmmaLoad("[%buffer+2], 8;")), StartsWith("misaligned"));
}

TEST(Wmma, NeedsOneAddressForTheWarp) {
  EXPECT_THAT(RunBody(WmmaLoad("[%buffer], %t;")),
              Is("invalid-argument", "different addresses or strides"));
}

TEST(Collectives, NeedEveryThread) {
  EXPECT_THAT(RunBody(WmmaLoad("[%buffer];"), 48),
              Is("invalid-argument", "only 16 threads of a warp run wmma"));
  EXPECT_THAT(RunBody("setp.eq.u32 %p, %t, 5; @%p ret;"
                      "movmatrix.sync.aligned.m8n8.trans.b16 %r, %t;"),
              Is("invalid-argument", "only 31 threads"));
  EXPECT_THAT(RunBody(Wgmma("0"), 96),
              Is("invalid-argument", "only 96 threads of a warpgroup"));
}

TEST(Ldmatrix, ChecksOnlyTheRowsThatItUses) {
  const std::string address = "mov.u32 %r, tile; mad.lo.u32 %r, %t, 128, %r;";
  const std::string load = address + "ldmatrix.sync.aligned.m8n8";
  EXPECT_EQ(RunBody(load + ".x1.shared.b16 {%r}, [%r];"), "");
  EXPECT_THAT(RunBody(load + ".x2.shared.b16 {%r,%t}, [%r];"),
              StartsWith("out-of-bounds"));
  EXPECT_THAT(RunBody(load + ".x1.shared.b16 {%r}, [%r+8];"),
              StartsWith("misaligned"));
  EXPECT_NE(RunBody(load + ".x1.b16 {%r}, [%buffer];"), "");
}

TEST(Wgmma, ChecksWhatItsDescriptorReaches) {
  EXPECT_EQ(RunBody(Wgmma("0x380000"), 128), "");
  EXPECT_THAT(RunBody(Wgmma("0x390000"), 128), StartsWith("out-of-bounds"));
}

TEST(Wgmma, MayWaitOnBothSidesOfABranch) {
  EXPECT_EQ(RunBody(R"(
    setp.eq.u32 %p, %t, 0; @%p bra first;
    wgmma.wait_group.sync.aligned 0; bra end;
    first: wgmma.wait_group.sync.aligned 0;
    end: bar.sync 0;)",
                    128),
            "");
}

TEST(SparseMma, RefusesMetadataThatCollides) {
  const std::string mma =
      "mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%r,%t}, ";
  EXPECT_THAT(RunBody(mma + "{%r,%r}, {%r,%r}, {%r,%r}, %r, 0;"),
              Is("invalid-argument", "metadata 0b1111"));
  EXPECT_EQ(RunBody(mma + "{0,0}, {%r,%r}, {%r,%r}, 0, 0;"), "");
  EXPECT_THAT(RunBody(mma + "{%r,%r}, {%r,%r}, {%r,%r}, %r, 4;"),
              Is("invalid-argument", "selector"));
}

TEST(Decoding, RefusesFormsByName) {
  for (const std::string_view spelling : {
           "mma.sync.aligned.m16n8k64.row.col.f32.f16.f16.f32",
           "mma.sync.aligned.m16n8k16.col.col.f32.f16.f16.f32",
           "mma.sync.aligned.m16n8k16.row.col.f32.f16.bf16.f32",
           "mma.sync.aligned.m16n8k99999999999.row.col.s32.b1.b1.s32",
           "mma.sync.aligned.kind::f8f6f4.m16n8k32.row.col.f32.e3m2.e2m3.f32",
           "wmma.mma.sync.aligned.row.col.m64n4k16.f32.f32",
           "wmma.load.a.sync.aligned.col.m8n8k32.s4",
           "wmma.store.d.sync.aligned.row.m256n256k256.f32",
           "wgmma.mma_async.sync.aligned.m64n12k16.f32.f16.f16",
           "wgmma.mma_async.sync.aligned.m64n8k64.s32.s4.s4",
           "ldmatrix.sync.aligned.m16n16.x1.trans.b8",
           "tcgen05.fence::before_thread_sync",
       }) {
    EXPECT_THAT(RunBody(std::string(spelling) + " {%r}, {%r}, {%r}, {%r};"),
                HasSubstr(std::string(spelling)));
  }
}

}  // namespace
}  // namespace mgpu::sim::ptx
