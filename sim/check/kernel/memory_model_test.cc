// Kernels that break one rule of PTX's memory model, each with its fixed twin.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>

#include "runtime/finding.h"
#include "sim/check/kernel/testing/checked_run.h"

namespace mgpu::sim::kernel {
namespace {

using enum Severity;

struct Twins {
  const char* name;
  LaunchConfig config;
  std::string_view body;  // `bug` or `fix` takes the place of its $.
  std::string_view bug;
  std::string_view fix;
  Severity severity;
  const char* advice;

  friend void PrintTo(const Twins& twins, std::ostream* out) {
    *out << twins.name;
  }
};

constexpr LaunchConfig kTwoBlocks{.grid = {2}, .block = {1}};
constexpr LaunchConfig kCluster{.grid = {2}, .block = {1}, .cluster = Dim3{2}};
constexpr LaunchConfig kTwoTeams{.grid = {2}, .block = {32}};
constexpr LaunchConfig kOneWarp{.block = {32}};
constexpr LaunchConfig kTwoWarps{.block = {64}};

constexpr std::string_view kWriter = R"(
    setp.eq.u32 %p, %block, 0;
    @%p bra wait;
    st.global.u32 [%data], 1;
    $
    st.relaxed.gpu.global.u32 [%flags], 2;
    ret;
  wait:
    ld.acquire.gpu.global.u32 %r0, [%flags];
    setp.ne.u32 %p, %r0, 2;
    @%p bra wait;
    ld.global.u32 %r1, [%data];)";

constexpr std::string_view kReader = R"(
    setp.eq.u32 %p, %block, 0;
    @%p bra wait;
    st.global.u32 [%data], 1;
    st.release.gpu.global.u32 [%flags], 1;
    ret;
  wait:
    ld.volatile.global.u32 %r0, [%flags];
    setp.eq.u32 %p, %r0, 0;
    @%p bra wait;
    $
    ld.global.u32 %r1, [%data];)";

// Block 1 stores, and its first thread signals.
constexpr std::string_view kTeam = R"(
    setp.eq.u32 %p, %block, 0;
    @%p bra wait;
    st.global.u32 [%own], 1;
    $
    @%first st.relaxed.gpu.global.u32 [%flags], 1;
    ret;
  wait:
    ld.acquire.gpu.global.u32 %r0, [%flags];
    setp.eq.u32 %p, %r0, 0;
    @%p bra wait;
    st.global.u32 [%own+128], 2;)";

// Block 1 passes block 0's flag on to block 2.
constexpr std::string_view kRelay = R"(
    setp.eq.u32 %q, %block, 0;
    @%q st.global.u32 [%data], 1;
    @%q st.release.gpu.global.u32 [%flags+4], 1;
    @%q ret;
    membar.gl;
    mad.wide.u32 %a, %block, 4, %flags;
  wait:
    ld.acquire.gpu.global.u32 %r0, [%a];
    setp.eq.u32 %p, %r0, 0;
    @%p bra wait;
    $
    st.relaxed.gpu.global.u32 [%a+4], 1;
    setp.eq.u32 %q, %block, 2;
    @%q st.global.u32 [%data], 2;)";

constexpr std::string_view kRemoteArrival = R"(
    mbarrier.init.shared.b64 [sync], 1;
    barrier.cluster.arrive; barrier.cluster.wait;
    setp.eq.u32 %p, %block, 0;
    @%p bra wait;
    st.global.u32 [%data], 1;
    mov.u32 %r0, sync;
    mapa.shared::cluster.u32 %r0, %r0, 0;
    mbarrier.arrive$.shared::cluster.b64 _, [%r0];
    bra done;
  wait:
    mbarrier.try_wait.parity.acquire.cluster.shared.b64 %p, [sync], 0;
    @!%p bra wait;
    ld.global.u32 %r1, [%data];
  done:
    barrier.cluster.arrive; barrier.cluster.wait;)";

constexpr std::string_view kVolatileTile = R"(
    st.volatile.shared.u32 [%s], %t;
    $
    ld.volatile.shared.u32 %r0, [tile];
    st.global.u32 [%own], %r0;)";

constexpr Twins kTwins[] = {
    {"NoRelease", kTwoBlocks, kWriter, "", "membar.gl;", kError, "no release"},
    {"AcquireForRelease", kTwoBlocks, kWriter, "fence.acquire.gpu;",
     "fence.release.gpu;", kError, "no release"},
    {"ReleaseOfAnotherWord", kTwoBlocks, kWriter,
     "st.release.gpu.global.u32 [%flags+4], 1;",
     "st.release.gpu.global.u32 [%flags], 1;", kError, "no release"},
    {"NarrowRelease", kTwoBlocks, kWriter, "fence.acq_rel.cluster;",
     "fence.acq_rel.sys;", kError, "release of device scope"},
    {"NarrowReleaseInACluster", kCluster, kWriter, "membar.cta;",
     "fence.acq_rel.cluster;", kError, "release of cluster scope"},
    {"FenceAheadOfTheBarrier", kTwoTeams, kTeam,
     "@%first membar.gl; bar.sync 0;", "bar.sync 0; @%first membar.gl;", kError,
     "no release"},
    {"FenceByOneLane", kTwoTeams, kTeam, "@%first membar.gl; bar.warp.sync -1;",
     "membar.gl; bar.warp.sync -1;", kError, "no release"},
    {"FenceAheadOfTheAcquire",
     {.grid = {3}, .block = {1}},
     kRelay,
     "",
     "membar.gl;",
     kError,
     "no release"},
    {"AcquireWhoseResultIsUnused", kTwoBlocks, kReader,
     "atom.relaxed.gpu.global.exch.b32 %r2, [%flags], 0;",
     "atom.acquire.gpu.global.exch.b32 %r2, [%flags], 0;", kError,
     "no acquire"},
    {"VolatileStoreWhileCounting", kTwoBlocks,
     "setp.eq.u32 %p, %block, 0; @%p st$.global.u32 [%data], 5; "
     "red.global.add.u32 [%data], 1;",
     ".volatile", ".relaxed.gpu", kError, "Volatile"},
    {"NoAcquire", kTwoBlocks, kReader, "", "membar.gl;", kError,
     R"(llvm.fence syncscope("device"))"},
    {"NarrowAcquire", kTwoBlocks, kReader, "membar.cta;", "fence.acquire.gpu;",
     kError, "no acquire of device scope"},
    {"AcquireOfAnotherWord", kTwoBlocks, kReader,
     "ld.acquire.gpu.global.u32 %r0, [%flags+4];",
     "ld.acquire.gpu.global.u32 %r0, [%flags];", kError, "no acquire"},
    {"BarrierForAcquire", kTwoBlocks, kReader, "bar.sync 0;",
     "membar.gl; bar.sync 0;", kWarning, "no acquire"},
    {"NarrowAtomic", kTwoBlocks, "red$.global.add.u32 [%data], 1;", ".cta",
     ".gpu", kError, "both device scope"},
    {"MixedSizes", kTwoBlocks, "red.global.add.u64 [%data], 1; $",
     "red.global.add.u32 [%data], 1;", "red.global.max.u64 [%data], 1;",
     kWarning, "same size"},
    {"MixedSizesInSharedMemory", kTwoWarps,
     "st.shared.u32 [%s], 0; bar.sync 0; red.shared.add.u64 [tile], 1; $",
     "red.shared.add.u32 [tile], 1;", "red.shared.add.u32 [tile+8], 1;",
     kWarning, "same size"},
    {"RelaxedArrival", kCluster, R"(
       st.global.u32 [%own], 1;
       $ barrier.cluster.arrive.relaxed; barrier.cluster.wait;
       xor.b64 %a, %own, 4;
       ld.global.u32 %r0, [%a];)",
     "", "fence.acq_rel.cluster;", kError, "relaxed arrival"},
    {"RelaxedMbarrier", kCluster, kRemoteArrival, ".relaxed.cluster",
     ".release.cluster", kError, "relaxed arrival"},
    {"NarrowMbarrier", kCluster, kRemoteArrival, "", ".release.cluster",
     kWarning, "cluster scope"},
    {"VolatileData", kTwoWarps, kVolatileTile, "", "bar.sync 0;", kError,
     "Volatile"},
    {"VolatileDataThatIsCompared", kTwoWarps, R"(
       st.volatile.shared.u32 [%s], %t;
       $
       ld.volatile.shared.u32 %r0, [tile];
       setp.lt.u32 %p, %r0, %t;
       @%p st.global.u32 [%own], %r0;)",
     "", "bar.sync 0;", kError, "Volatile"},
    {"VolatileDataThatIsComparedAndLoadedAgain", kTwoWarps, R"(
       st.volatile.shared.u32 [%s], %t;
       $
       ld.volatile.shared.u32 %r0, [tile];
       setp.ge.u32 %p, %r0, %t;
       @%p ret;
       ld.volatile.shared.u32 %r1, [tile];
       st.global.u32 [%own], %r1;)",
     "", "bar.sync 0;", kError, "Volatile"},
    {"PlainStoreOpensALock", kTwoBlocks, R"(
     lock:
       atom.acquire.gpu.global.cas.b32 %r0, [%flags], 0, 1;
       setp.ne.u32 %p, %r0, 0;
       @%p bra lock;
       st$.global.u32 [%flags], 0;)",
     "", ".release.gpu", kError, "make both atomic"},
    {"VolatileInLockstep", kOneWarp, kVolatileTile, "", "bar.warp.sync -1;",
     kWarning, "Volatile"},
    {"ShuffleForBarrier", kOneWarp,
     "st.shared.u32 [%s], %t; $ ld.shared.u32 %r0, [tile];",
     "shfl.sync.bfly.b32 %r1, %t, 1, 31, -1;", "bar.warp.sync -1;", kWarning,
     "shuffle"},
    {"ReadOnlyLoad", kOneWarp,
     "st.global.u32 [%own], 1; bar.sync 0; ld.global.nc.u32 %r0, [%own+$];",
     "0", "128", kError, "ld.global.nc"},
    {"ReadBack", kTwoWarps,
     "$ st.shared.u32 [tile], 8; ld.shared.u32 %r0, [tile];", "@%first", "",
     kError, "barrier"},
};

TEST(Volatile, APollWhoseTestWasDroppedIsNoData) {
  EXPECT_THAT(RunChecked(R"(
      ld.volatile.global.u32 %r0, [%flags];
      st.volatile.global.u32 [%flags], 1;)",
                         kTwoBlocks)
                  .findings,
              testing::IsEmpty());
}

class MemoryModel : public testing::TestWithParam<Twins> {
 protected:
  static CheckedRun RunWith(std::string_view part) {
    std::string body(GetParam().body);
    return RunChecked(body.replace(body.find('$'), 1, part), GetParam().config);
  }
};

TEST_P(MemoryModel, TheFixIsClean) {
  const CheckedRun run = RunWith(GetParam().fix);
  EXPECT_EQ(run.fault, "");
  for (const Finding& finding : run.findings) ADD_FAILURE() << finding.advice;
}

TEST_P(MemoryModel, TheBugIsToldWhatItLacks) {
  const CheckedRun run = RunWith(GetParam().bug);
  ASSERT_FALSE(run.findings.empty()) << run.fault;
  EXPECT_EQ(std::ranges::count(run.findings, kError, &Finding::severity) != 0,
            GetParam().severity == kError);
  for (const Finding& finding : run.findings) {
    EXPECT_EQ(finding.kind, Kind::kKernelRace);
    EXPECT_THAT(finding.advice, testing::HasSubstr(GetParam().advice));
  }
}

INSTANTIATE_TEST_SUITE_P(Rules, MemoryModel, testing::ValuesIn(kTwins),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace mgpu::sim::kernel
