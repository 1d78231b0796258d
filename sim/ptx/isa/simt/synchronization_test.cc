#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>

#include "sim/ptx/testing/snippet.h"

namespace mgpu::sim::ptx {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

constexpr char kCells[] = ".shared .align 16 .u32 cells[128];";

TEST(Barriers, DoNotWaitForThreadsThatExit) {
  ExpectResults({.body = R"(
      setp.ge.u32 %p, %t, 50; @%p bra leave;
      mov.u32 %a, cells; mad.lo.u32 %b, %t, 4, %a; st.shared.u32 [%b], %t;
      bar.sync 0;
      mad.lo.u32 %b, %t, -4, %a; ld.shared.u32 %r, [%b+196]; bra end;
      leave: exit;
      end:)",
                 .block = {100},
                 .declarations = kCells},
                [](uint32_t t) { return t < 50 ? 49 - t : 0; });
}

TEST(Barriers, HandValuesFromAProducerToAConsumer) {
  ExpectResults({.body = R"(
      mov.u32 %a, cells; mad.lo.u32 %a, %laneid, 4, %a; mov.u32 %r, 0; mov.u32 %c, 1;
      setp.ge.u32 %p, %t, 64; @%p bra end;
      setp.ge.u32 %p, %t, 32;
      turn: @%p bra produce;
      bar.sync 1, 64; ld.shared.u32 %b, [%a]; add.u32 %r, %r, %b; bar.arrive 2, 64; bra next;
      produce: st.shared.u32 [%a], %c; bar.arrive 1, 64; bar.sync 2, 64;
      next: add.u32 %c, %c, 1; setp.le.u32 %q, %c, 4; @%q bra turn;
      end: bar.sync 0;)",
                 .block = {96},
                 .declarations = kCells},
                [](uint32_t t) { return t < 32 ? 10 : 0; });
}

TEST(Barriers, Reduce) {
  ExpectResults({R"(
      setp.lt.u32 %p, %t, 37; bar.red.popc.u32 %r, 0, !%p;
      bar.red.and.pred %q, 0, %p; @%q add.u32 %r, %r, 1000;
      bar.red.or.pred %q, 0, %p; @%q add.u32 %r, %r, 100;)",
                 {70}},
                [](uint32_t) { return 133; });
}

TEST(Barriers, ThatCannotFillAreADeadlock) {
  EXPECT_THAT(
      FaultOf({"setp.lt.u32 %p, %t, 32; @%p bar.sync 1; bar.sync 2;"}),
      StartsWith(
          "deadlock: at a barrier that cannot fill\n32 of 64 live threads"));
  EXPECT_THAT(FaultOf({"bar.sync 0, 96;"}), StartsWith("deadlock"));
  EXPECT_THAT(
      FaultOf({"setp.lt.u32 %p, %t, 3; @%p bar.warp.sync -1; bar.sync 0;"}),
      StartsWith("deadlock"));
  EXPECT_THAT(FaultOf({"bar.sync 16;"}),
              StartsWith("invalid-argument: barrier 16"));
}

TEST(Warps, Shuffle) {
  ExpectResults(
      {"shfl.sync.down.b32 %r|%p, %t, 3, 0x181f, -1; @!%p mov.u32 %r, 99;"},
      [](uint32_t t) { return t % 8 < 5 ? t + 3 : 99; });
  ExpectResults({"mov.u32 %r, %t; shfl.sync.up.b32 %r, %r, 2, 0, -1;"},
                [](uint32_t t) { return t % 32 < 2 ? t : t - 2; });
  ExpectResults({"shfl.sync.bfly.b32 %r, %t, 5, 31, -1;", {40}},
                [](uint32_t t) { return t ^ 5; });
  ExpectResults({"mul.lo.u32 %a, %t, 7; shfl.sync.idx.b32 %r, %t, %a, 31, -1;"},
                [](uint32_t t) { return t / 32 * 32 + t * 7 % 32; });
}

TEST(Warps, ShuffleBetweenTwoInstructions) {
  ExpectResults({R"(
      and.b32 %a, %t, 1; setp.eq.u32 %p, %a, 0; @%p bra even;
      add.u32 %b, %t, 100; shfl.sync.bfly.b32 %r, %b, 1, 31, -1; bra end;
      even: shfl.sync.bfly.b32 %r, %t, 1, 31, -1;
      end:)"},
                [](uint32_t t) { return t % 2 == 0 ? t + 101 : t - 1; });
}

TEST(Warps, MeetEvenIfTheMaskLeavesThemOut) {
  ExpectResults({"shfl.sync.idx.b32 %r, %t, 0, -1, 32; bar.sync 0;"},
                [](uint32_t t) { return t; });
}

TEST(Warps, VoteMatchAndReduce) {
  ExpectResults(
      {"setp.lt.u32 %p, %t, 36; vote.sync.ballot.b32 %r, !%p, -1;", {40}},
      [](uint32_t t) { return t < 32 ? 0 : 0xF0; });
  ExpectResults({"setp.lt.u32 %p, %t, 36; vote.sync.all.pred %q, %p, -1; "
                 "selp.u32 %r, 1, 0, %q;"},
                [](uint32_t t) { return t < 32; });
  ExpectResults({"and.b32 %a, %t, 3; match.any.sync.b32 %r, %a, -1;"},
                [](uint32_t t) { return 0x11111111U << t % 4; });
  ExpectResults({"sub.u32 %a, 5, %t; redux.sync.min.s32 %r, %a, -1;"},
                [](uint32_t t) { return 5 - (t | 31); });
  ExpectResults({"elect.sync %a|%p, -1; selp.u32 %r, 7, %a, %p;"},
                [](uint32_t t) { return t % 32 == 0 ? 7 : 0; });
}

TEST(Warps, KeepTilesApart) {
  ExpectResults({"and.b32 %a, %t, 24; shl.b32 %b, 255, %a; redux.sync.add.u32 "
                 "%r, %t, %b;"},
                [](uint32_t t) { return t / 8 * 64 + 28; });
}

// The exit of lane 31 frees both tiles, of which one has its sum by then.
TEST(Warps, KeepTilesApartThatMetInDifferentWays) {
  ExpectResults({R"(
      setp.eq.u32 %p, %t, 31; @%p bra leave;
      setp.lt.u32 %p, %t, 16; @%p bar.warp.sync 0x8000FFFF;
      selp.b32 %a, 0xFFFF, 0xFFFF0000, %p; redux.sync.add.u32 %r, %t, %a; bra end;
      leave: exit;
      end:)",
                 {32}},
                [](uint32_t t) { return t < 16   ? 120
                                        : t < 31 ? 345
                                                 : 0; });
}

// Lane 0 seems to spin, so the rest of its warp gets ahead of it.
constexpr char kStraggle[] = R"(
    mov.u32 %a, 0; setp.ne.u32 %p, %laneid, 0; @%p bra ahead;
    poll: ld.volatile.u32 %b, [%memory]; add.u32 %a, %a, 1;
    setp.lt.u32 %q, %a, 5; @%q bra poll;
    ahead:)";

TEST(Warps, LeaveABarrierAsOne) {
  for (const char* barrier : {"bar.sync 0;", "bar.warp.sync -1;"}) {
    ExpectResults({std::string(kStraggle) + barrier + "activemask.b32 %r;"},
                  [](uint32_t) { return ~0U; });
  }
}

TEST(Warps, GatherForAMatrixInstruction) {
  ExpectResults({std::string(kStraggle) +
                 "mov.b32 %a, 7; movmatrix.sync.aligned.m8n8.trans.b16 %b, %a;"
                 "redux.sync.add.u32 %r, %b, -1;"},
                [](uint32_t) { return 16 * 0x0007'0007; });
}

TEST(Atomics, ReturnWhatTheyFound) {
  const auto twice = [](const std::string& atom, uint32_t expected) {
    ExpectResults(
        {.body = "mov.u32 %a, cells; mad.lo.u32 %a, %t, 4, %a; st.shared.u32 "
                 "[%a], 6;" +
                 atom + "atom.shared.exch.b32 %r, [%a], 0; add.u32 %r, %r, %b;",
         .declarations = kCells},
        [=](uint32_t) { return expected + 6; });
  };
  twice("atom.shared.min.s32 %b, [%a], -1;", -1);
  twice("atom.shared.min.u32 %b, [%a], -1;", 6);
  twice("atom.shared.inc.u32 %b, [%a], 6;", 0);
  twice("atom.shared.dec.u32 %b, [%a], 4;", 4);
  twice("atom.shared.xor.b32 %b, [%a], 3;", 5);
  twice("atom.shared.cas.b32 %b, [%a], 6, 9;", 9);
  twice("atom.shared.cas.b32 %b, [%a], 7, 9;", 6);
  twice("atom.shared.add.f32 %b, [%a], 0f00000001;", 7);
  twice("mov.b32 %c, 0x3C000001; atom.shared.add.noftz.f16x2 %b, [%a], %c;",
        0x3C000007);
}

TEST(Atomics, FlushSubnormalSumsInGlobalMemory) {
  ExpectResults({"red.global.add.f32 [%memory], 0f00000001; ld.volatile.u32 "
                 "%r, [%memory];"},
                [](uint32_t) { return 0; });
}

TEST(Atomics, ReadAllOfAVectorBeforeTheyWriteAny) {
  ExpectResults({R"(
      mad.wide.u32 %x, %t, 8, %memory; mov.f32 %a, 1.0; mov.f32 %b, 2.0;
      atom.global.add.v2.f32 {%a, %b}, [%x], {%b, %a}; ld.u32 %r, [%x+4];)"},
                [](uint32_t) { return 0x3F800000; });
}

TEST(Atomics, SwapSixteenBytes) {
  ExpectResults({R"({
      .reg .b128 %old, %new;
      mad.wide.u32 %x, %t, 16, %memory; mov.b128 %old, {0, 0}; mov.b128 %new, {1, 2};
      atom.cas.b128 %old, [%x], %old, %new; atom.exch.b128 %new, [%x], %old;
      mov.b128 {%y, %z}, %new; mad.lo.u64 %y, %y, 10, %z; cvt.u32.u64 %r, %y; })"},
                [](uint32_t) { return 12; });
}

// Every thread adds under a lock, and then waits until all have.
TEST(Progress, ALockInsideAWarpAndAcrossBlocks) {
  ExpectResults({R"(
      lock: atom.cas.b32 %a, [%memory], 0, 1; setp.ne.u32 %p, %a, 0; @%p bra lock;
      ld.u32 %a, [%memory+4]; add.u32 %a, %a, 1; st.u32 [%memory+4], %a;
      red.add.f32 [%memory+8], 1.0; membar.gl; atom.exch.b32 %a, [%memory], 0;
      wait: ld.volatile.u32 %a, [%memory+8]; setp.ne.f32 %p, %a, 200.0; @%p bra wait;
      ld.u32 %r, [%memory+4];)",
                 {40},
                 {5}},
                [](uint32_t) { return 200; });
}

TEST(Progress, ABlockWaitsForALaterOne) {
  ExpectResults({R"(
      mad.wide.u32 %x, %ctaid.x, 4, %memory; setp.eq.u32 %p, %ctaid.x, 49; mov.u32 %r, 1;
      @%p bra done;
      wait: ld.acquire.gpu.u32 %r, [%x+4]; setp.eq.u32 %p, %r, 0; @%p bra wait;
      done: add.u32 %a, %r, 1; st.release.gpu.u32 [%x], %a;)",
                 {32},
                 {50}},
                [](uint32_t g) { return 50 - g / 32; });
}

TEST(Progress, AWarpWaitsWithPlainLoads) {
  ExpectResults({.body = R"(
      setp.ge.u32 %p, %t, 32; @%p bra write;
      wait: ld.shared.u32 %r, [cells]; setp.eq.u32 %p, %r, 0; @%p bra wait;
      write: mov.u32 %r, 3; st.shared.u32 [cells], 3;)",
                 .declarations = kCells},
                [](uint32_t) { return 3; });
}

constexpr char kReadNeighbour[] = R"(
    st.shared.u32 [cells], %ctaid.x;
    barrier.cluster.arrive; barrier.cluster.wait;
    xor.b32 %a, %cluster_ctarank, 1; cvta.shared.u64 %x, cells; mapa.u64 %x, %x, %a;
    ld.u32 %r, [%x]; getctarank.u64 %b, %x; mad.lo.u32 %r, %b, 100, %r;)";

TEST(Clusters, ShareMemory) {
  ExpectResults(
      {.body = std::string(kReadNeighbour) +
               "barrier.cluster.arrive; barrier.cluster.wait;",
       .grid = {8},
       .declarations = kCells,
       .cluster = Dim3{4}},
      [](uint32_t g) { return (g / 64 ^ 1) + (g / 64 % 4 ^ 1) * 100; });
}

TEST(Clusters, LoseTheMemoryOfABlockThatExits) {
  EXPECT_THAT(
      FaultOf({.body = kReadNeighbour,
               .grid = {2},
               .declarations = kCells,
               .cluster = Dim3{2}}),
      HasSubstr("use-after-free: of the shared memory of the cluster's block"));
}

TEST(Clusters, DeadlockIfNobodyArrives) {
  EXPECT_THAT(
      FaultOf(
          {.body = "barrier.cluster.wait;", .grid = {2}, .cluster = Dim3{2}}),
      StartsWith("deadlock"));
}

}  // namespace
}  // namespace mgpu::sim::ptx
