// Accesses that were only logged still race with later ones, however long the
// log has grown and whatever was left out of it.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <vector>

#include "runtime/finding.h"
#include "sim/check/kernel/testing/checked_run.h"
#include "support/format.h"

namespace mgpu::sim::kernel {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

// For each race, the block and the thread of its earlier access.
std::vector<std::string> Racers(const std::string& body,
                                const LaunchConfig& config = {.block = {64}}) {
  const CheckedRun run = RunChecked(body, config);
  EXPECT_EQ(run.fault, "");
  std::vector<std::string> racers;
  for (const Finding& finding : run.findings) {
    EXPECT_EQ(finding.kind, Kind::kKernelRace) << finding.subject;
    const Actor& actor = finding.notes.at(0).actor;
    racers.push_back(Format("{}.{}", actor.block.x, actor.thread.x));
  }
  return racers;
}

std::string Repeated(int times, std::string_view body) {
  return Format(
      "mov.u32 %r7, 0; again: {} add.u32 %r7, %r7, 1;"
      "setp.lt.u32 %q, %r7, {}; @%q bra again;",
      body, times);
}

constexpr std::string_view kZeros = R"(
    mov.u32 %r0, tile;
    mad.lo.u32 %r0, %t, 64, %r0;
    st.shared.v4.u32 [%r0], {0, 0, 0, 0};
    st.shared.v4.u32 [%r0+16], {0, 0, 0, 0};
    st.shared.v4.u32 [%r0+32], {0, 0, 0, 0};
    st.shared.v4.u32 [%r0+48], {0, 0, 0, 0};
    bar.sync 0;
    mov.u32 %r0, %t;
    mov.u32 %r6, tile;
    setp.eq.u32 %p, %t, 40;)";

// Four threads share each word of the first 2 KiB, for many times a log's size.
std::string CountInOwnBytes(std::string_view before, std::string_view after) {
  return std::string(kZeros).append(before) + Repeated(3000, R"(
      mad.lo.u32 %r0, %r0, 1664525, 1013904223;
      shr.u32 %r1, %r0, 27;
      mad.lo.u32 %r1, %r1, 64, %t;
      add.u32 %r1, %r1, %r6;
      ld.shared.u8 %r2, [%r1];
      add.u32 %r2, %r2, 1;
      st.shared.u8 [%r1], %r2;)")
                                                  .append(after);
}

TEST(SharedLog, KeepsTheLatestStoreOfEachByte) {
  EXPECT_THAT(Racers(CountInOwnBytes("", "@%first ld.shared.u8 %r2, [tile];")),
              IsEmpty());
  EXPECT_THAT(
      Racers(CountInOwnBytes("", "@%first ld.shared.u8 %r2, [tile+1];")),
      ElementsAre("0.1"));
}

TEST(SharedLog, KeepsEarlyAccessesThatNothingSupersedes) {
  EXPECT_THAT(Racers(CountInOwnBytes("@%p st.shared.u8 [tile+3000], 1;",
                                     "@%first ld.shared.u8 %r2, [tile+3000];")),
              ElementsAre("0.40"));
  // The first thread's own later read does not stand for the other's.
  EXPECT_THAT(Racers(CountInOwnBytes(R"(
      @%first st.shared.u8 [tile+3001], 1;
      @%p ld.shared.u8 %r2, [tile+3000];
      @%first ld.shared.u8 %r2, [tile+3000];)",
                                     "@%first st.shared.u8 [tile+3000], 1;")),
              ElementsAre("0.40"));
}

TEST(SharedLog, OrdersOnlyTheWaveAtItsBarrier) {
  const std::string exchange = Repeated(2000, R"(
      and.b32 %r0, %r7, 31;
      shl.b32 %r0, %r0, 2;
      xor.b32 %r0, %r0, %s;
      st.shared.u32 [%r0], %i;
      bar.warp.sync -1;)");
  EXPECT_THAT(Racers(exchange + "@%first ld.shared.u32 %r2, [tile+124];"),
              IsEmpty());
  // The last iteration has each thread store at its index ^ (1999 % 32).
  EXPECT_THAT(Racers(exchange + "@%first ld.shared.u32 %r2, [tile+128];"),
              ElementsAre("0.47"));
}

TEST(SharedLog, KeepsOnlyAtomicsThatNoOtherHasRead) {
  const std::string count = std::string(kZeros) + Repeated(3000, R"(
      and.b32 %r1, %t, 7;
      mad.lo.u32 %r1, %r1, 4, %r6;
      atom.shared.add.u32 %r2, [%r1], 1;
      add.u32 %r0, %r0, %r2;)") +
                            "st.global.u32 [%own], %r0;";
  EXPECT_THAT(Racers(count + R"(
      setp.eq.u32 %p, %t, 56;
      @%p st.shared.u32 [tile], 0;)"),
              IsEmpty());
  EXPECT_THAT(Racers(count + "@%first st.shared.u32 [tile], 0;"),
              ElementsAre("0.56"));
}

TEST(SharedLog, ForgetsOnlyWhatCameBeforeAnArrival) {
  const auto body = [](std::string_view early, std::string_view late) {
    return Format(R"(
        @%first mbarrier.init.shared.b64 [sync], 64;
        st.shared.u32 [%s], 0;
        bar.sync 0;
        setp.eq.u32 %q, %t, 40;
        {}
        mbarrier.arrive.shared.b64 _, [sync];
        {}
      wait:
        mbarrier.try_wait.parity.shared.b64 %p, [sync], 0;
        @!%p bra wait;
        @%first st.shared.u32 [tile+160], 1;)",
                  early, late);
  };
  for (std::string_view access :
       {"ld.shared.u32 %r2, [%s];", "@%q st.shared.u32 [%s], 2;"}) {
    EXPECT_THAT(Racers(body(access, "")), IsEmpty());
    EXPECT_THAT(Racers(body("", access)), ElementsAre("0.40"));
  }
}

// Neighbours exchange words twice. `change` finds %q set in block 2.
std::string ExchangeTwice(std::string_view change) {
  return Format(R"(
      setp.eq.u32 %q, %block, 2;
      xor.b32 %r0, %s, 4;
      mov.u32 %r1, -1;
      mov.u32 %r3, %r0;
      {}
      st.shared.u32 [%s], %t;
      bar.warp.sync -1;
      ld.shared.u32 %r2, [%r0];
      bar.warp.sync -1;
      st.shared.u32 [%s], %r2;
      @!%p bar.warp.sync %r1;
      ld.shared.u32 %r2, [%r3];)",
                change);
}

TEST(SharedLog, ChecksABlockThatDepartsFromTheFirst) {
  constexpr LaunchConfig kConfig{.grid = {4}, .block = {64}};
  const auto racers = [&](std::string_view change) {
    return Racers(
        ExchangeTwice(std::string("setp.eq.u32 %p, %t, 99;").append(change)),
        kConfig);
  };
  EXPECT_THAT(racers(""), IsEmpty());
  EXPECT_THAT(racers("@%q xor.b32 %r3, %s, 8;"), IsEmpty());
  // Another address, no barrier, a barrier of one wave, and one of each thread.
  EXPECT_THAT(racers("@%q xor.b32 %r3, %s, 128;"),
              ElementsAre(testing::StartsWith("2.")));
  EXPECT_THAT(racers("mov.pred %p, %q;"), ElementsAre("2.1"));
  EXPECT_THAT(racers("setp.ge.and.u32 %p, %t, 32, %q;"), ElementsAre("2.33"));
  EXPECT_THAT(racers("@%q mov.u32 %r1, %lanemask_eq;"), ElementsAre("2.1"));
}

TEST(SharedLog, ForgetsOnlyWhatTheWholeClusterIsAfter) {
  const auto racers = [](std::string_view early, std::string_view late) {
    return Racers(Format(R"(
        xor.b32 %r0, %block, 1;
        mapa.shared::cluster.u32 %r0, %s, %r0;
        setp.eq.u32 %p, %i, 104;
        {}
        {}
        barrier.cluster.arrive;
        {}
        barrier.cluster.wait;
        st.shared.u32 [%s], %i;
        barrier.cluster.arrive; barrier.cluster.wait;)",
                         Repeated(100, R"(
            st.shared.u32 [%s], %r7;
            barrier.cluster.arrive; barrier.cluster.wait;
            ld.shared::cluster.u32 %r2, [%r0];
            barrier.cluster.arrive; barrier.cluster.wait;)"),
                         early, late),
                  {.grid = {2}, .block = {64}, .cluster = Dim3{2}});
  };
  for (std::string_view access :
       {"@%p st.shared::cluster.u32 [%r0], 1;",
        "@%p red.shared::cluster.add.u32 [%r0], 1;"}) {
    EXPECT_THAT(racers(access, ""), IsEmpty());
    EXPECT_THAT(racers("", access), ElementsAre(testing::EndsWith(".40")));
  }
}

TEST(SharedLog, KeepsWhatOnlyTheOwnersBarriersOrder) {
  const auto racers = [](std::string_view sync, int offset) {
    return Racers(Format(R"(
        mov.u32 %r0, tile;
        mapa.shared::cluster.u32 %r0, %r0, 0;
        setp.eq.u32 %p, %i, 104;
        barrier.cluster.arrive; barrier.cluster.wait;
        st.shared.u32 [%s+512], %i;
        {}
        {}
        @%p ld.shared::cluster.u32 %r2, [%r0+{}];
        barrier.cluster.arrive; barrier.cluster.wait;)",
                         Repeated(5000, "st.shared.u32 [%s], %r7; bar.sync 0;"),
                         sync, offset),
                  {.grid = {2}, .block = {64}, .cluster = Dim3{2}});
  };
  for (const int offset : {20, 532}) {
    EXPECT_THAT(racers("barrier.cluster.arrive; barrier.cluster.wait;", offset),
                IsEmpty());
    EXPECT_THAT(
        racers("barrier.cluster.arrive.relaxed; barrier.cluster.wait;", offset),
        ElementsAre("0.5"));
  }
}

TEST(Copies, EndOnlyForTheThreadsThatWait) {
  const auto racers = [](std::string_view commit, std::string_view wait) {
    return Racers(Format(R"(
        setp.ne.u32 %p, %t, 40;
        cp.async.ca.shared.global [%s], [%own], 4;
        {} cp.async.commit_group;
        {} cp.async.wait_group 0;
        bar.sync 0;
        ld.shared.u32 %r2, [%s];)",
                         commit, wait));
  };
  EXPECT_THAT(racers("", ""), IsEmpty());
  EXPECT_THAT(racers("@%p", ""), ElementsAre("0.40"));
  EXPECT_THAT(racers("", "@%p"), ElementsAre("0.40"));
}

TEST(BufferLog, KnowsTheBlockAndThreadOfEachUpdateInASeries) {
  const auto body = [](std::string_view last) {
    return Format(R"(
        ld.global.u32 %r0, [%own];
        ld.global.u32 %r1, [%own];
        add.u32 %r0, %r0, %r1;
        st.global.u32 [%own], %r0;
        setp.eq.u32 %p, %i, 12799;
        @%p {})",
                  last);
  };
  constexpr LaunchConfig kConfig{.grid = {200}, .block = {64}};
  EXPECT_THAT(Racers(body("ld.global.u32 %r2, [%data+51196];"), kConfig),
              IsEmpty());
  EXPECT_THAT(Racers(body("ld.global.u32 %r2, [%data+25620];"), kConfig),
              ElementsAre("100.5"));
}

TEST(BufferLog, KeepsAnotherBlocksReadBehindThoseOfTheWriter) {
  for (const std::string first : {"", "st.global.u32 [%own+4], %t;"}) {
    EXPECT_THAT(Racers(first + R"(
        ld.global.u32 %r0, [%data];
        bar.sync 0;
        setp.eq.u32 %p, %i, 511;
        @%p st.global.u32 [%data], %r0;)",
                       {.grid = {8}, .block = {64}}),
                ElementsAre(testing::StartsWith("6.")));
  }
}

TEST(BufferLog, KeepsOnlyAtomicsThatNoOtherHasRead) {
  const auto racers = [](std::string_view last) {
    return Racers(Format(R"(
        and.b32 %r1, %t, 7;
        mad.wide.u32 %a, %r1, 4, %data;
        red.global.add.u32 [%a], 1;
        atom.global.add.u32 %r2, [%a], 1;
        st.shared.u32 [%s], %r2;
        setp.eq.u32 %p, %i, 248;
        setp.eq.u32 %q, %i, 200;
        {})",
                         last),
                  {.grid = {4}, .block = {64}});
  };
  EXPECT_THAT(racers("@%p st.global.u32 [%data], 0;"), IsEmpty());
  EXPECT_THAT(racers("@%q st.global.u32 [%data], 0;"), ElementsAre("3.56"));
  EXPECT_THAT(racers("@%q red.global.add.u32 [%data], 1;"
                     "@%p st.global.u32 [%data], 0;"),
              ElementsAre("3.8"));
}

TEST(BufferLog, KeepsStoresOfOneValue) {
  const auto racers = [](std::string_view last) {
    return Racers(Format(R"(
        mad.wide.u32 %a, %t, 4, %data;
        st.global.u32 [%a], 1;
        setp.eq.u32 %p, %i, 127;
        @%p {})",
                         last),
                  {.grid = {2}, .block = {64}});
  };
  EXPECT_THAT(racers("st.global.u32 [%data+20], 1;"), IsEmpty());
  EXPECT_THAT(racers("st.global.u32 [%data+256], 2;"), IsEmpty());
  for (std::string_view last :
       {"st.global.u32 [%a], 2;", "st.global.u8 [%a+1], 1;",
        "ld.global.u32 %r0, [%a];"}) {
    EXPECT_THAT(racers(last), ElementsAre("0.63")) << last;
  }
}

TEST(BufferLog, FindsAnotherReaderOfBytesThatAreUpdatedInPlace) {
  EXPECT_THAT(Racers(R"(
      setp.eq.u32 %p, %i, 70;
      @%p ld.global.u32 %r1, [%data+25620];
      ld.global.u32 %r0, [%own];
      st.global.u32 [%own], %r0;)",
                     {.grid = {200}, .block = {64}}),
              ElementsAre("1.6"));
}

}  // namespace
}  // namespace mgpu::sim::kernel
