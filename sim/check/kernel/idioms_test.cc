// Each idiom is clean as it stands, and has a race without any one of its lines
// that are marked "// orders". Both hold under every schedule.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>

#include "runtime/finding.h"
#include "sim/check/kernel/testing/checked_run.h"

namespace mgpu::sim::kernel {
namespace {

using ::testing::Contains;
using ::testing::Field;

struct Idiom {
  const char* name;
  uint32_t blocks;
  uint32_t threads;
  std::string_view body;
  uint32_t cluster = 0;

  friend void PrintTo(const Idiom& idiom, std::ostream* out) {
    *out << idiom.name;
  }
};

constexpr Idiom kBarrierIdioms[] = {
    {"Rotate", 2, 96, R"(
      st.shared.u32 [%s], %t;
      bar.sync 0;  // orders
      xor.b32 %r0, %s, 64;
      ld.shared.u32 %r1, [%r0];
      bar.sync 0;  // orders
      st.shared.u32 [%s], %r1;)"},
    {"BytesOfOneWord", 1, 37, R"(
      mov.u32 %r0, tile; add.u32 %r0, %r0, %t;
      st.shared.u8 [%r0], %t;
      bar.sync 0;  // orders
      ld.shared.u32 %r1, [tile];)"},
    {"GlobalMemoryInOneBlock", 3, 64, R"(
      xor.b64 %a, %own, 128;
      ld.global.u32 %r0, [%a];
      bar.sync 0;  // orders
      st.global.u32 [%own], %t;)"},
    {"ThreadsExitBeforeTheBarrier", 1, 64, R"(
      st.shared.u32 [%s], %t;
      setp.ge.u32 %p, %t, 20;
      @%p ret;
      bar.sync 0;  // orders
      ld.shared.u32 %r0, [%s+128];)"},
    {"WarpBarrier", 1, 64, R"(
      st.shared.u32 [%s], %t;
      bar.warp.sync -1;  // orders
      xor.b32 %r0, %s, 4;
      ld.shared.u32 %r1, [%r0];
      shfl.sync.bfly.b32 %r1, %r1, 1, 31, -1;  // orders
      st.shared.u32 [%s], %r1;)"},
    {"PartsOfAWarpMeetInAChain", 1, 32, R"(
      @%first st.shared.u32 [tile], 1;
      setp.lt.u32 %p, %t, 2;
      @%p bar.warp.sync 3;  // orders
      sub.u32 %r0, %t, 1; setp.lt.u32 %p, %r0, 2;
      @%p bar.warp.sync 6;  // orders
      setp.eq.u32 %p, %t, 2;
      @%p ld.shared.u32 %r1, [tile];)"},
    {"WarpBarrierLeavesOutOtherWarps", 1, 64, R"(
      st.shared.u32 [%s], %t;
      bar.warp.sync -1;
      bar.sync 0;  // orders
      ld.shared.u32 %r1, [tile];)"},
    {"ProducerArrivesConsumerWaits", 1, 96, R"(
      shr.u32 %r0, %t, 5;
      setp.eq.u32 %p, %r0, 0; setp.eq.u32 %q, %r0, 1;
      @%p st.shared.u32 [%s], %t;
      @%p bar.arrive 1, 64;
      @%q bar.sync 1, 64;  // orders
      @%q ld.shared.u32 %r1, [%s+-128];)"},
    {"NamedBarrierLeavesOutOtherWarps", 1, 96, R"(
      st.shared.u32 [%s], %t;
      setp.lt.u32 %p, %t, 64;
      @%p bar.sync 1, 64;
      bar.sync 0;  // orders
      @%first ld.shared.u32 %r1, [tile+380];
      bar.sync 0;)"},
    {"AtomicsThenAPlainRead", 2, 64, R"(
      @%first st.shared.u32 [tile], 0;
      bar.sync 0;  // orders
      atom.shared.add.u32 %r0, [tile], 1;
      bar.sync 0;  // orders
      setp.eq.u32 %p, %t, 63;
      @%p ld.shared.u32 %r1, [tile];)"},
};

constexpr Idiom kFlagIdioms[] = {
    {"VolatileFlag", 2, 32, R"(
      setp.eq.u32 %p, %block, 0;
      @%p bra wait;
      st.global.u32 [%own], %t;
      bar.sync 0;  // orders
      @%first membar.gl;  // orders
      @%first st.volatile.global.u32 [%flags], 1;
      ret;
    wait:
      ld.volatile.global.u32 %r0, [%flags];
      setp.eq.u32 %p, %r0, 0;
      @%p bra wait;
      membar.gl;  // orders
      ld.global.u32 %r1, [%own+128];)"},
    {"FenceCoversOnlyWhatCameBefore", 2, 1, R"(
      setp.eq.u32 %p, %block, 0;
      @%p bra wait;
      membar.gl;
      st.global.u32 [%data], 1;
      membar.gl;  // orders
      st.volatile.global.u32 [%flags], 1;
      ret;
    wait:
      ld.volatile.global.u32 %r0, [%flags];
      setp.eq.u32 %p, %r0, 0;
      @%p bra wait;
      membar.gl;  // orders
      ld.global.u32 %r1, [%data];)"},
    {"LastBlockSumsAndResetsTheCounter", 40, 64, R"(
      st.global.u32 [%own], %t;
      membar.gl;  // orders
      bar.sync 0;  // orders
      @%first atom.global.inc.u32 %r0, [%flags], 1000;
      @%first membar.gl;  // orders
      @%first st.shared.u32 [tile], %r0;
      bar.sync 0;
      ld.shared.u32 %r0, [tile];
      setp.ne.u32 %p, %r0, 39;
      @%p ret;
      mad.wide.u32 %a, %t, 160, %data;
      ld.global.u32 %r1, [%a];
      @%first st.global.u32 [%flags], 0;)"},
    {"SpinLock", 3, 40, R"(
    lock:
      atom.global.cas.b32 %r0, [%flags], 0, 1;
      setp.ne.u32 %p, %r0, 0;
      @%p bra lock;
      membar.gl;  // orders
      ld.global.u32 %r1, [%data];
      add.u32 %r1, %r1, 1;
      st.global.u32 [%data], %r1;
      membar.gl;  // orders
      atom.global.exch.b32 %r0, [%flags], 0;)"},
    {"LookBackIsTransitive", 12, 1, R"(
      setp.eq.u32 %p, %block, 0;
      mad.wide.u32 %a, %block, 4, %flags;
      @%p st.global.u32 [%data], 5;
      @%p bra publish;
    wait:
      ld.acquire.gpu.global.u32 %r0, [%a+-4];
      setp.eq.u32 %q, %r0, 0;
      @%q bra wait;
      ld.global.u32 %r1, [%data];
    publish:
      setp.eq.u32 %q, %block, 5;
      @%q fence.acq_rel.gpu;  // orders
      @%q st.relaxed.gpu.global.u32 [%a], 1;
      @!%q st.release.gpu.global.u32 [%a], 1;)"},
    {"GridBarrier", 4, 64, R"(
      st.global.u32 [%own], %t;
      bar.sync 0;  // orders
      @!%first bra met;
      membar.gl;  // orders
      red.global.add.u32 [%flags], 1;
    wait:
      ld.volatile.global.u32 %r0, [%flags];
      setp.lt.u32 %p, %r0, 4;
      @%p bra wait;
      membar.gl;  // orders
    met:
      bar.sync 0;  // orders
      xor.b64 %a, %own, 256;
      ld.global.u32 %r1, [%a];)"},
};

constexpr Idiom kAsyncIdioms[] = {
    {"CopyGroup", 1, 64, R"(
      cp.async.ca.shared.global [%s], [%own], 4;
      cp.async.commit_group;  // orders
      cp.async.wait_group 0;  // orders
      ld.shared.u32 %r0, [%s];
      bar.sync 0;  // orders
      ld.shared.u32 %r0, [tile];)"},
    {"TwoCopyGroups", 1, 64, R"(
      cp.async.ca.shared.global [%s], [%own], 4;
      cp.async.commit_group;
      cp.async.ca.shared.global [%s+256], [%own], 4;
      cp.async.commit_group;
      cp.async.wait_group 1;
      bar.sync 0;
      ld.shared.u32 %r0, [tile];
      cp.async.wait_all;  // orders
      ld.shared.u32 %r0, [%s+256];)"},
    {"BulkLoad", 2, 64, R"(
      @%first mbarrier.init.shared.b64 [sync], 1;
      bar.sync 0;
      @%first mbarrier.arrive.expect_tx.shared.b64 _, [sync], 256;
      @%first cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes
          [tile], [%data], 256, [sync];
      bar.sync 0;
      setp.lt.u32 %q, %t, 32;
      @%q bra waited;
    wait:
      mbarrier.try_wait.parity.shared.b64 %p, [sync], 0;
      @!%p bra wait;
    waited:
      bar.sync 0;  // orders
      ld.shared.u32 %r0, [%s];)"},
    {"CopyArrivesAtAnMbarrier", 1, 64, R"(
      @%first mbarrier.init.shared.b64 [sync], 64;
      bar.sync 0;
      cp.async.ca.shared.global [%s], [%own], 4;
      cp.async.mbarrier.arrive.shared.b64 [sync];  // orders
      mbarrier.arrive.shared.b64 _, [sync];
    wait:
      mbarrier.try_wait.parity.shared.b64 %p, [sync], 0;
      @!%p bra wait;
      ld.shared.u32 %r0, [tile+4];)"},
    {"EveryByteIsExpected", 1, 1, R"(
      mbarrier.init.shared.b64 [sync], 1;
      mbarrier.expect_tx.shared.b64 [sync], 128;  // orders
      mbarrier.arrive.expect_tx.shared.b64 _, [sync], 128;
      cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes
          [tile], [%data], 256, [sync];
    wait:
      mbarrier.try_wait.parity.shared.b64 %p, [sync], 0;
      @!%p bra wait;
      ld.shared.u32 %r0, [tile+252];)"},
    {"MatrixMoves", 1, 64, R"(
      mad.lo.u32 %r0, %t, 12, %s;
      stmatrix.sync.aligned.m8n8.x4.shared.b16 [%r0], {%t, %t, %t, %t};
      ld.shared.u32 %r1, [%r0];
      bar.sync 0;  // orders
      wmma.load.a.sync.aligned.row.m16n16k16.shared.s8 {%r0, %r1}, [tile], 64;)"},
    {"WarpgroupProduct", 1, 128, R"(
      st.shared.u32 [%s], %t;
      fence.proxy.async;  // orders
      bar.sync 0;  // orders
      mov.u64 %a, tile; shr.u64 %a, %a, 4; add.u64 %a, %a, 0x80000;
      wgmma.fence.sync.aligned;  // orders
      wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16
          {%r0, %r1}, {%t, %t, %t, %t}, %a, 0, 1, 1, 0;
      wgmma.commit_group.sync.aligned;  // orders
      wgmma.wait_group.sync.aligned 0;  // orders
      st.shared.u32 [%s], %r0;)"},
    {"Multicast", 4, 32, R"(
      @%first mbarrier.init.shared.b64 [sync], 1;
      barrier.cluster.arrive; barrier.cluster.wait;
      @%first mbarrier.arrive.expect_tx.shared.b64 _, [sync], 128;
      mov.u32 %r0, %cluster_ctarank; setp.eq.and.u32 %q, %r0, 0, %first;
      @%q cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster
          [tile], [%data], 128, [sync], 3;
      barrier.cluster.arrive; barrier.cluster.wait;
      setp.eq.u32 %p, %t, %t;
    wait:
      mbarrier.try_wait.parity.shared.b64 %p, [sync], 0;  // orders
      @!%p bra wait;
      ld.shared.u32 %r0, [%s];)",
     /*cluster=*/2},
    {"StoreToAnotherBlock", 2, 32, R"(
      @%first mbarrier.init.shared.b64 [sync], 1;
      barrier.cluster.arrive; barrier.cluster.wait;
      @%first mbarrier.arrive.expect_tx.shared.b64 _, [sync], 128;
      xor.b32 %r0, %block, 1; mov.u32 %r2, sync;
      mapa.shared::cluster.u32 %r1, %s, %r0;
      mapa.shared::cluster.u32 %r2, %r2, %r0;
      st.async.shared::cluster.mbarrier::complete_tx::bytes.u32 [%r1], %t, [%r2];
      barrier.cluster.arrive; barrier.cluster.wait;
      setp.eq.u32 %p, %t, %t;
    wait:
      mbarrier.try_wait.parity.shared.b64 %p, [sync], 0;  // orders
      @!%p bra wait;
      ld.shared.u32 %r0, [%s];)",
     /*cluster=*/2},
    {"BulkStore", 1, 64, R"(
      st.shared.u32 [%s], %t;
      fence.proxy.async.shared::cta;  // orders
      bar.sync 0;  // orders
      @%first cp.async.bulk.global.shared::cta.bulk_group [%data], [tile], 256;
      @%first cp.async.bulk.commit_group;
      @%first cp.async.bulk.wait_group.read 0;  // orders
      bar.sync 0;  // orders
      st.shared.u32 [%s], 0;)"},
    {"Mbarrier", 1, 64, R"(
      @%first mbarrier.init.shared.b64 [sync], 64;
      bar.sync 0;
      st.shared.u32 [%s], %t;
      mbarrier.arrive.shared.b64 %a, [sync];
      setp.eq.u32 %p, %t, %t;
    wait:
      mbarrier.try_wait.shared.b64 %p, [sync], %a;  // orders
      @!%p bra wait;
      xor.b32 %r0, %s, 128;
      ld.shared.u32 %r1, [%r0];)"},
    {"DistributedSharedMemory", 4, 32, R"(
      st.shared.u32 [%s], %t;
      bar.sync 0;
      barrier.cluster.arrive; barrier.cluster.wait;  // orders
      mov.u32 %r0, %cluster_ctarank; xor.b32 %r0, %r0, 1;
      mapa.shared::cluster.u32 %r0, %s, %r0;
      ld.shared::cluster.u32 %r1, [%r0];
      barrier.cluster.arrive; barrier.cluster.wait;  // orders
      st.shared.u32 [%s], 99;
      barrier.cluster.arrive; barrier.cluster.wait;)",
     /*cluster=*/2},
};

constexpr Schedule kSchedules[] = {{1}, {3}, {1, 1}, {1, 2}, {2, 3}};

class Idioms : public testing::TestWithParam<Idiom> {
 protected:
  static CheckedRun RunBody(std::string_view body, const Schedule& schedule) {
    const Idiom& idiom = GetParam();
    LaunchConfig config{.grid = {idiom.blocks}, .block = {idiom.threads}};
    if (idiom.cluster != 0) config.cluster = {idiom.cluster};
    return RunChecked(body, config, schedule);
  }
};

TEST_P(Idioms, AreClean) {
  for (const Schedule& schedule : kSchedules) {
    const CheckedRun run = RunBody(GetParam().body, schedule);
    EXPECT_EQ(run.fault, "");
    for (const Finding& finding : run.findings) {
      ADD_FAILURE() << finding.subject << ": " << finding.notes[0].text << ", "
                    << finding.notes[1].text;
    }
  }
}

TEST_P(Idioms, RaceWithoutAnyLineThatOrders) {
  const std::string_view body = GetParam().body;
  size_t mark = body.find("// orders");
  ASSERT_NE(mark, body.npos);
  for (; mark != body.npos; mark = body.find("// orders", mark + 1)) {
    const size_t line = body.rfind('\n', mark) + 1;
    const std::string twin = std::string(body).erase(line, mark - line);
    for (const Schedule& schedule : kSchedules) {
      EXPECT_THAT(RunBody(twin, schedule).findings,
                  Contains(Field(&Finding::kind, Kind::kKernelRace)))
          << "schedule " << &schedule - kSchedules << " of" << twin;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Barriers, Idioms, testing::ValuesIn(kBarrierIdioms),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Flags, Idioms, testing::ValuesIn(kFlagIdioms),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Async, Idioms, testing::ValuesIn(kAsyncIdioms),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace mgpu::sim::kernel
