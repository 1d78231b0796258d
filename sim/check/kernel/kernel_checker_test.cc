#include "sim/check/kernel/kernel_checker.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string_view>
#include <vector>

#include "runtime/finding.h"
#include "sim/check/kernel/testing/checked_run.h"
#include "sim/check/shadow/footprint.h"

namespace mgpu::sim::kernel {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;

constexpr LaunchConfig kOneBlock{.block = {64}};
constexpr LaunchConfig kManyBlocks{.grid = {200}, .block = {33}};

std::vector<Finding> FindingsOf(std::string_view body,
                                const LaunchConfig& config, int workers = 1) {
  const CheckedRun run = RunChecked(body, config, {workers});
  EXPECT_EQ(run.fault, "");
  return run.findings;
}

TEST(NotARace, InterleavedBytesOfDifferentBlocks) {
  EXPECT_THAT(FindingsOf(R"(
      mad.lo.u32 %r0, %t, 200, %block;
      mad.wide.u32 %a, %r0, 1, %data;
      ld.global.u8 %r1, [%a];
      st.global.u8 [%a], %t;)",
                         kManyBlocks, 2),
              IsEmpty());
}

TEST(NotARace, AtomicAndVolatileAccesses) {
  EXPECT_THAT(FindingsOf(R"(
      atom.global.add.u32 %r1, [%data], 1;
      st.global.u32 [%own+4], %r1;
      st.volatile.global.u32 [%data], 7;
      ld.relaxed.gpu.global.u32 %r0, [%data];)",
                         kManyBlocks, 2),
              IsEmpty());
}

// Workers that store at the same instant must not see each other's old value.
TEST(NotARace, StoresOfTheSameValue) {
  for (int round = 0; round < 20; ++round) {
    EXPECT_THAT(FindingsOf(R"(
        st.shared.u32 [tile], 7;
        mad.wide.u32 %a, %t, 4, %data;
        mov.u32 %r0, 0;
      next:
        st.global.u32 [%a], %t;
        add.u64 %a, %a, 132;
        add.u32 %r0, %r0, 1;
        setp.lt.u32 %p, %r0, 100;
        @%p bra next;)",
                           {.grid = {8}, .block = {33}}, 4),
                IsEmpty());
  }
}

TEST(NotARace, TheLoadThatSeedsACompareAndSwap) {
  const CheckedRun run = RunChecked(R"(
      ld.global.u32 %r0, [%data];
    again:
      max.u32 %r1, %r0, %i;
      atom.global.cas.b32 %r2, [%data], %r0, %r1;
      setp.ne.u32 %p, %r2, %r0;
      mov.u32 %r0, %r2;
      @%p bra again;)",
                                    kManyBlocks, {2});
  EXPECT_THAT(run.findings, IsEmpty());
  ASSERT_THAT(run.footprint, SizeIs(1));
  EXPECT_TRUE(run.footprint[0][Use::kRead].empty());
}

TEST(ARace, StoresOfDifferentValues) {
  EXPECT_THAT(FindingsOf("st.shared.u32 [tile], %t;", kOneBlock),
              Not(IsEmpty()));
  EXPECT_THAT(FindingsOf("st.global.u32 [%data], %block;",
                         {.grid = {2}, .block = {64}}),
              Not(IsEmpty()));
  // The first block stores what memory holds already.
  EXPECT_THAT(FindingsOf("st.global.u32 [%data], %block;", {.grid = {2}}, 2),
              Not(IsEmpty()));
  EXPECT_THAT(FindingsOf(R"(
      setp.eq.u32 %p, %t, 40; selp.u32 %r0, 1, 0, %p;
      st.global.u32 [%data], %r0;)",
                         kOneBlock),
              Not(IsEmpty()));
}

TEST(ARace, WhicheverBlockRunsFirst) {
  for (const char* writer : {"0", "199"}) {
    const std::vector<Finding> findings =
        FindingsOf(std::string("setp.eq.u32 %p, %block, ") + writer + R"(;
            setp.eq.u32 %q, %i, 3333;
            @%q ld.global.u16 %r0, [%data+102];
            @%p st.global.u8 [%data+103], 1;)",
                   kManyBlocks);
    ASSERT_THAT(findings, Not(IsEmpty()));
    EXPECT_EQ(findings[0].subject, "on bytes [103, 104) of device buffer #1");
    EXPECT_THAT(findings[0].advice, HasSubstr("two blocks"));
  }
}

TEST(AFinding, NamesTheBytesBothThreadsAndBothLines) {
  const std::vector<Finding> findings = FindingsOf(R"(
      .loc 1 10 0
      st.shared.u32 [%s], %t;
      .loc 1 20 0
      ld.shared.u32 %r0, [%s+132];)",
                                                   kOneBlock);
  ASSERT_THAT(findings, SizeIs(1));
  const Finding& race = findings[0];
  EXPECT_EQ(race.subject, R"(on bytes [132, 136) of shared variable "tile")");
  EXPECT_EQ(race.count, 31);
  ASSERT_THAT(race.notes, SizeIs(3));
  EXPECT_EQ(race.notes[0].text, "written by <thread>");
  EXPECT_EQ(race.notes[0].actor.thread.x, 33);
  EXPECT_EQ(race.notes[0].in_kernel.line, 10);
  EXPECT_EQ(race.notes[1].text, "read by <thread>");
  EXPECT_EQ(race.notes[1].actor.thread.x, 0);
  EXPECT_EQ(race.notes[1].in_kernel.line, 20);
  EXPECT_THAT(race.advice, HasSubstr("gpu.barrier"));
  EXPECT_EQ(race.kernels, std::vector<std::string>{"test"});
}

TEST(AFinding, StandsForEveryBlockAndEveryUnrolledAccess) {
  const std::vector<Finding> findings = FindingsOf(R"(
      st.shared.u32 [%s], %t;
      @%first ld.shared.u32 %r0, [tile+4];
      @%first ld.shared.u32 %r0, [tile+8];)",
                                                   kManyBlocks);
  // The first is reported at once. The reporter knows the second for a repeat.
  ASSERT_THAT(findings, SizeIs(2));
  EXPECT_EQ(findings[0].count + findings[1].count, 400);
  EXPECT_EQ(findings[0].notes[1].in_kernel.site,
            findings[1].notes[1].in_kernel.site);
}

TEST(Footprint, TellsWhichAccessesNoFlagCanOrder) {
  const CheckedRun run = RunChecked(R"(
      st.global.u32 [%data], 1;
      st.release.gpu.global.u32 [%flags], 1;
      st.global.u32 [%data+4], 1;
      ld.volatile.global.u32 %r0, [%flags+4];
      st.global.u32 [%data+8], 1;)",
                                    kOneBlock);
  ASSERT_THAT(run.footprint, SizeIs(2));
  for (uint64_t word = 0; word < 3; ++word) {
    const auto* site = run.footprint[0].SiteOf(Use::kWritten, 4 * word);
    ASSERT_NE(site, nullptr);
    EXPECT_EQ(site->follows_releases, word > 0);
    EXPECT_EQ(site->precedes_flag_reads, word < 2);
  }
}

TEST(Footprint, TellsWhichFlagsWereReleased) {
  const CheckedRun run = RunChecked(R"(
      st.volatile.global.u32 [%flags], 1;
      st.release.gpu.global.u32 [%flags+4], 1;
      st.volatile.global.u32 [%flags+8], 1;
      membar.gl;
      red.global.add.u32 [%flags+12], 1;)",
                                    kOneBlock);
  ASSERT_THAT(run.footprint, SizeIs(1));
  ByteSet released({4, 8});
  released.Add({12, 16});
  EXPECT_EQ(run.footprint[0][Use::kReleased], released);
  EXPECT_EQ(run.footprint[0][Use::kAtomicWritten], ByteSet({0, 16}));
}

}  // namespace
}  // namespace mgpu::sim::kernel
