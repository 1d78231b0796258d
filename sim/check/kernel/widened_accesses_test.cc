// Accesses that LLVM has made wider than the program's, as LLVM 22 writes them.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <string_view>

#include "sim/check/kernel/testing/checked_run.h"

namespace mgpu::sim::kernel {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

constexpr LaunchConfig kManyBlocks{.grid = {20}, .block = {33}};

// Each of these updates the byte at the generic address %a.
constexpr std::string_view kRounding = R"(
      and.b64 %b, %a, -4;
      cvt.u32.u64 %r0, %a; and.b32 %r0, %r0, 3; shl.b32 %r0, %r0, 3;
      shl.b32 %r1, 1, %r0;)";
constexpr std::string_view kUpdates[] = {
    "atom.or.b32 %r2, [%b], %r1;", "red.xor.b32 [%b], %r1;",
    "not.b32 %r1, %r1; atom.and.b32 %r2, [%b], %r1;",
    R"(
      shl.b32 %r2, 255, %r0; not.b32 %r3, %r2;
      ld.b32 %r4, [%b];
    again:
      add.s32 %r5, %r4, %r1; and.b32 %r5, %r5, %r2;
      and.b32 %r6, %r4, %r3; or.b32 %r5, %r5, %r6;
      atom.relaxed.sys.cas.b32 %r6, [%b], %r4, %r5;
      setp.ne.b32 %p, %r6, %r4;
      mov.b32 %r4, %r6;
      @%p bra again;)"};

CheckedRun RunUpdate(std::string before, std::string_view update,
                     const LaunchConfig& config) {
  return RunChecked(before.append(kRounding).append(update), config, {2});
}

TEST(WidenedAtomic, TouchesOnlyItsOwnByte) {
  for (const std::string_view update : kUpdates) {
    const CheckedRun run = RunUpdate(R"(
        st.global.u8 [%fresh+2], 0;
        mad.wide.u32 %a, %i, 2, %data;
        st.global.u8 [%a], %t;
        xor.b64 %a, %a, 3;)",
                                     update, kManyBlocks);
    EXPECT_EQ(run.fault, "") << update;
    EXPECT_THAT(run.findings, IsEmpty()) << update;
    EXPECT_EQ(run.footprint[0][Use::kAtomicWritten].size(), 20 * 33) << update;
  }
}

TEST(WidenedAtomic, RacesWithAStoreToItsOwnByte) {
  for (const std::string_view update : kUpdates) {
    const CheckedRun run =
        RunUpdate("@%first st.global.u8 [%data+6], 0; add.u64 %a, %data, 6;",
                  update, {.block = {2}});
    ASSERT_THAT(run.findings, testing::Not(IsEmpty())) << update;
    EXPECT_EQ(run.findings[0].subject, "on bytes [6, 7) of device buffer #1");
  }
}

TEST(WidenedAtomic, NeedsOnlyItsOwnByteToBeWritten) {
  for (const std::string_view update : kUpdates) {
    for (const uint64_t byte : {1, 2}) {
      const CheckedRun run =
          RunUpdate("st.global.u8 [%fresh+1], 0; add.u64 %a, %fresh, " +
                        std::to_string(byte) + ";",
                    update, {});
      if (byte == 1) {
        EXPECT_THAT(run.unwritten.used, IsEmpty()) << update;
      } else {
        ASSERT_EQ(run.unwritten.used.size(), 1) << update;
        EXPECT_EQ(run.unwritten.used[0].bytes, ByteSet({2, 3}));
      }
    }
  }
}

// Thread t updates byte t of a variable, and traps unless it then is as it
// would be in the middle of one.
TEST(WidenedAtomic, ReachesTheLastByteAndNoFurther) {
  const std::string before = R"(
      .shared .align 4 .b8 odd[7];
      cvta.shared.u64 %a, odd; mad.wide.u32 %a, %t, 1, %a;
      setp.lt.u32 %q, %t, 7;
      @%q st.u8 [%a], 0x11;)";
  const char* const results[] = {"0x11", "0x10", "0x10", "0x12"};
  for (size_t i = 0; i < std::size(kUpdates); ++i) {
    const std::string update = std::string(kUpdates[i]) +
                               "ld.u8 %r0, [%a]; setp.ne.u32 %p, %r0, " +
                               results[i] + "; @%p trap;";
    const CheckedRun run = RunUpdate(before, update, {.block = {7}});
    EXPECT_EQ(run.fault, "") << update;
    EXPECT_THAT(run.findings, IsEmpty()) << update;
    EXPECT_THAT(RunUpdate(before, update, {.block = {8}}).fault,
                HasSubstr("bytes [7, 8) of shared variable"));
  }
}

// As PyTorch rounds it, and as compilers reorder that.
TEST(WidenedAtomic, MayHaveItsOffsetSubtracted) {
  for (const char* rounding :
       {"sub.s64 %b, %a, %low;", "neg.s64 %sum, %low; add.s64 %b, %a, %sum;",
        "sub.s64 %sum, %index, %low; add.s64 %b, %start, %sum;"}) {
    const std::string body =
        std::string(R"(
        .shared .align 4 .b8 odd[7];
        .reg .b64 %start, %index, %low, %sum;
        cvta.shared.u64 %start, odd; cvt.u64.u32 %index, %t;
        add.s64 %a, %start, %index;
        setp.lt.u32 %q, %t, 7;
        @%q st.u8 [%a], 0x11;
        and.b64 %low, %a, 3;
        cvt.u32.u64 %r0, %low; shl.b32 %r0, %r0, 3; shl.b32 %r1, 1, %r0;)") +
        rounding + std::string(kUpdates[3]) +
        "ld.u8 %r0, [%a]; setp.ne.u32 %p, %r0, 0x12; @%p trap;";
    const CheckedRun run = RunChecked(body, {.block = {7}});
    EXPECT_EQ(run.fault, "") << rounding;
    EXPECT_THAT(run.findings, IsEmpty()) << rounding;
    EXPECT_THAT(RunChecked(body, {.block = {8}}).fault,
                HasSubstr("bytes [7, 8) of shared variable"));
  }
}

TEST(WidenedAtomic, MayNotChangeBytesPastTheEnd) {
  for (const std::string_view update :
       {"red.or.b32 [%b], 0x10000;", "red.and.b32 [%b], 0xfe00;"}) {
    EXPECT_THAT(RunUpdate(R"(
        .shared .align 4 .b8 odd[6];
        cvta.shared.u64 %a, odd; add.u64 %a, %a, 5;)",
                          update, {})
                    .fault,
                HasSubstr("bytes [4, 8) of shared variable"));
  }
}

// Block 0 updates byte 4, and block 1 stores to one of the next bytes.
TEST(WidenedAtomic, RacesOnTheOtherBytesThatItsOperandsReach) {
  const struct {
    std::string_view update;
    int last_byte;
  } cases[] = {
      {"atom.and.b32 %r2, [%b], 0xfe;", 7},
      {"red.and.b32 [%b], 0xffff00fe;", 5},
      {"red.or.b32 [%b], 0x100;", 5},
      {"atom.xor.b32 %r2, [%b], 0x1000001;", 7},
      {R"(ld.b32 %r4, [%b];
        again:
          add.s32 %r5, %r4, 300;
          atom.cas.b32 %r6, [%b], %r4, %r5;
          setp.ne.b32 %p, %r6, %r4; mov.b32 %r4, %r6;
          @%p bra again;)",
       5},
      {R"(ld.b32 %r4, [%b];
        again:
          add.s32 %r5, %r4, 0x101; and.b32 %r5, %r5, 0xffff;
          and.b32 %r6, %r4, 0xffff0000; or.b32 %r5, %r5, %r6;
          atom.cas.b32 %r6, [%b], %r4, %r5;
          setp.ne.b32 %p, %r6, %r4; mov.b32 %r4, %r6;
          @%p bra again;)",
       5},
      // Loads that are no seed of the word that they read.
      {"atom.cas.b32 %r2, [%b], 0, 1; ld.b32 %r3, [%b]; st.b32 [%flags], %r3;",
       7},
      {"ld.b32 %r3, [%b+4]; atom.cas.b32 %r2, [%b], %r3, 1;", 11},
  };
  for (const auto& [update, last_byte] : cases) {
    for (const int byte : {last_byte, last_byte + 1}) {
      const CheckedRun run = RunUpdate(
          "setp.eq.u32 %p, %block, 1; @%p st.global.u8 [%data+" +
              std::to_string(byte) + "], 0; @%p ret; add.u64 %a, %data, 4;",
          update, {.grid = {2}});
      EXPECT_EQ(run.fault, "") << update;
      EXPECT_THAT(run.findings, SizeIs(byte == last_byte ? 1 : 0)) << update;
    }
  }
}

// Only one block's addition carries into the high byte.
TEST(WidenedAtomic, TheLastBlockMayResetACounterOfTwoBytes) {
  const CheckedRun run = RunUpdate("mov.b64 %a, %data;", R"(
      ld.b32 %r4, [%b];
    again:
      add.s32 %r5, %r4, 1;
      atom.cas.b32 %r6, [%b], %r4, %r5;
      setp.ne.b32 %p, %r6, %r4; mov.b32 %r4, %r6;
      @%p bra again;
      setp.eq.u32 %p, %r6, 299;
      @%p st.u8 [%a+1], 0;)",
                                   {.grid = {300}});
  EXPECT_EQ(run.fault, "");
  EXPECT_THAT(run.findings, IsEmpty());
}

struct PaddedLoad {
  std::string_view body;  // It loads from %data, and stores to %flags.
  LineMask bytes;
};

constexpr PaddedLoad kLoads[] = {
    {R"(ld.global.v4.b32 {%r0, %r1, %r2, %r3}, [%data];
        add.rn.f32 %r4, %r0, %r1; add.rn.f32 %r5, %r4, %r3;
        st.global.b32 [%flags], %r5;)",
     0xf0ff},
    {R"(ld.global.b32 %r0, [%data];
        prmt.b32 %r1, %r0, 0, 0xaaa2U; prmt.b32 %r2, %r0, 0, 0x7773U;
        add.s32 %r3, %r0, %r2;
        st.global.b8 [%flags], %r3; st.global.b32 [%flags+4], %r1;)",
     0xd},
    {R"(.reg .b16 %h;
        ld.global.v2.b32 {%r0, %r1}, [%data];
        mov.b32 {%h, _}, %r0; shr.s32 %r2, %r1, 16; cvt.s32.s16 %r3, %r1;
        st.global.b16 [%flags], %h; st.global.v2.b32 [%flags+8], {%r2, %r3};)",
     0xf3},
    {R"(ld.global.v2.b32 {%r0, %r1}, [%data];
        and.b32 %r2, %r1, 65535; st.global.v2.b32 [%flags], {%r0, %r2};)",
     0x3f},
    // The sign, and a use that comes earlier in a loop, count.
    {R"(ld.global.b32 %r0, [%data];
        shr.s32 %r1, %r0, 16; shr.u32 %r2, %r1, 24;
        st.global.b8 [%flags], %r2;)",
     0x9},
    {R"(mov.b32 %r1, 0; mov.b32 %r2, 0;
      again:
        st.global.b32 [%flags], %r1;
        ld.global.b32 %r0, [%data];
        st.global.b8 [%flags+4], %r0; mov.b32 %r1, %r0;
        add.u32 %r2, %r2, 1; setp.lt.u32 %p, %r2, 2;
        @%p bra again;)",
     0xf},
};

TEST(PaddedLoadTest, ReadsOnlyTheBytesThatAreUsed) {
  for (const auto& [body, bytes] : kLoads) {
    const CheckedRun run = RunChecked(body, {});
    ASSERT_EQ(run.fault, "") << body;
    const ByteSet& read = run.footprint[0][Use::kRead];
    ASSERT_THAT(read.runs(), SizeIs(1)) << body;
    EXPECT_EQ(read.runs()[0].mask, bytes) << body;
  }
}

TEST(PaddedLoadTest, KeepsTheValuesAndTheAlignment) {
  const auto fault_at = [](const std::string& offset) {
    return RunChecked(R"(
        .shared .align 16 .b8 three[28];
        st.shared.v2.b32 [three+16], {0x44332211, 0x88776655};
        st.shared.b32 [three+24], 0xccbbaa99;
        mov.u32 %r0, three;
        ld.shared.v4.b32 {%r0, %r1, %r2, %r3}, [%r0+)" +
                          offset + R"(];
        prmt.b32 %r4, %r0, %r1, 0x7530; shr.u32 %r5, %r2, 16;
        setp.ne.u32 %p, %r4, 0x88664411; setp.ne.or.u32 %p, %r5, 0xccbb, %p;
        @%p trap;)",
                      {})
        .fault;
  };
  EXPECT_EQ(fault_at("16"), "");
  EXPECT_THAT(fault_at("8"), HasSubstr("not a multiple of 16"));
}

// As in code that is built with -G, the comparand passes through local memory.
TEST(OpaqueAtomics, RaceWithStoresOfWordsButNotOfBytes) {
  const auto races = [](std::string store) {
    return !RunChecked(
                store.insert(0, ".local .align 4 .b8 slot[4];").append(R"(
        ld.relaxed.gpu.global.u32 %r0, [%data];
        st.local.u32 [slot], %r0;
        ld.local.u32 %r1, [slot];
        atom.global.cas.b32 %r2, [%data], %r1, %r0;)"),
                {.block = {64}})
                .findings.empty();
  };
  EXPECT_FALSE(races("@%first st.global.u8 [%data+1], 7;"));
  EXPECT_TRUE(races("@%first st.global.u32 [%data], 7;"));
}

}  // namespace
}  // namespace mgpu::sim::kernel
