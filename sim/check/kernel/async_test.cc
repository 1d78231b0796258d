// Asynchronous work: each kernel is clean, and has a bug without the line that
// is marked as its fix.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>

#include "runtime/finding.h"
#include "runtime/kind.h"
#include "sim/check/kernel/testing/checked_run.h"

namespace mgpu::sim::kernel {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Field;
using testing::HasSubstr;

struct Twins {
  std::string_view name;
  std::string_view advice;
  Severity severity;
  uint32_t blocks;
  uint32_t threads;
  std::string_view body;
  uint32_t cluster = 0;
};

void PrintTo(const Twins& twins, std::ostream* out) { *out << twins.name; }

constexpr Severity kError = Severity::kError;
constexpr Severity kWarning = Severity::kWarning;

// In a body, each of these words stands for the text beside it.
constexpr std::string_view kMacros[][2] = {
    {"INIT", "@%first mbarrier.init.shared.b64 [sync], 1; bar.sync 0;"},
    {"LOAD", R"(
      @%first mbarrier.arrive.expect_tx.shared.b64 _, [sync], 128;
      @%first cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes
          [tile], [%data], 128, [sync];)"},
    {"AWAIT", R"({ wait: mbarrier.try_wait.parity.shared.b64 %p, [sync], 0;
                   @!%p bra wait; })"},
    {"STORE", R"(
      @%first cp.async.bulk.global.shared::cta.bulk_group [%data], [tile], 128;
      cp.async.bulk.commit_group;)"},
    {"FILL", R"(st.shared.u32 [%s], %t; fence.proxy.async; bar.sync 0;
                mov.u64 %a, tile; shr.u64 %a, %a, 4; add.u64 %a, %a, 0x80000;
                mov.u32 %r0, 0; mov.u32 %r1, 0; mov.u32 %r2, 0;)"},
    {"PRODUCT", R"(wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16
                       {%r0, %r1}, {%r2, %r2, %r2, %r2}, %a, 1, 1, 1, 0;
                   wgmma.commit_group.sync.aligned;)"},
    {"MAP", R"(
      tensormap.replace.tile.global_address.global.b1024.b64 [%flags], %data;
      tensormap.replace.tile.global_dim.global.b1024.b32 [%flags], 0, 128;
      tensormap.replace.tile.box_dim.global.b1024.b32 [%flags], 0, 128;)"},
    {"RELEASE", "fence.proxy.tensormap::generic.release.gpu;"},
    {"PARTNER", R"(mov.u32 %r0, %cluster_ctarank; xor.b32 %r0, %r0, 1;
                   mov.u32 %r1, sync; mapa.shared::cluster.u32 %r0, %r1, %r0;
                   barrier.cluster.arrive; barrier.cluster.wait;)"},
    // Both blocks get here before either goes on, but nothing orders them.
    {"LINGER", R"(red.relaxed.gpu.add.u32 [%flags], 1;
                  { all: ld.relaxed.gpu.u32 %r2, [%flags];
                    setp.lt.u32 %p, %r2, 2; @%p bra all; })"},
    {"TILE", R"(
      mbarrier.arrive.expect_tx.shared.b64 _, [sync], 128;
      cp.async.bulk.tensor.1d.shared::cluster.global.mbarrier::complete_tx::bytes
          [tile], [%flags, {0}], [sync];)"},
    {"SIGNAL", "st.release.gpu.u32 [%flags], 1;"},
    {"POLL", R"({ poll: ld.acquire.gpu.u32 %r7, [%flags];
                  setp.eq.u32 %p, %r7, 0; @%p bra poll; })"},
};

constexpr Twins kTwins[] = {
    {"SourceOfACopy", "cp.async.wait_group", kError, 2, 64, R"(
      cp.async.ca.shared.global [%s], [%own], 4;
      cp.async.wait_all;  // fix
      st.global.u32 [%own], 1;
      cp.async.wait_all;)"},
    {"SourceOfAnotherWarpsCopy", "cp.async.wait_group", kError, 1, 64, R"(
      cp.async.ca.shared.global [%s], [%own], 4;
      cp.async.wait_all;
      bar.sync 0;
      cp.async.ca.shared.global [%s], [%own], 4;
      bar.sync 0;
      cp.async.wait_all;
      bar.sync 0;  // fix
      xor.b64 %a, %own, 128;
      st.global.u32 [%a], 1;)"},
    {"SourceThatAnotherBlockWrites", "cp.async.wait_group", kError, 2, 1, R"(
      setp.eq.u32 %q, %block, 1; @%q bra other;
      cp.async.ca.shared.global [%s], [%data], 4;
      cp.async.wait_all;  // fix
      SIGNAL
    back:
      ld.acquire.gpu.u32 %r0, [%flags+4];
      setp.eq.u32 %p, %r0, 0; @%p bra back;
      cp.async.wait_all;
      ret;
    other:
      POLL
      st.global.u32 [%data], 1;
      st.release.gpu.u32 [%flags+4], 1;)"},
    {"SourceOfABulkLoad", "mbarrier", kError, 1, 64, R"(
      INIT LOAD
      bar.sync 0;
      AWAIT  // fix
      st.global.u32 [%own], 1;
      AWAIT)"},
    {"BulkGroupCoversTheSourceOfALoad", "mbarrier", kError, 1, 1, R"(
      INIT LOAD
      cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;  // fix
      st.global.u32 [%own], 1;
      AWAIT)"},
    {"ResultOfABulkStore", "more than its reads", kError, 2, 1, R"(
      setp.eq.u32 %q, %block, 1; @%q bra other;
      st.shared.u32 [%s], 1; fence.proxy.async;
      STORE
      cp.async.bulk.wait_group.read 0;
      cp.async.bulk.wait_group 0;  // fix
      SIGNAL
      ret;
    other:
      POLL
      ld.global.u32 %r0, [%data];
      st.global.u32 [%data+256], %r0;)"},
    {"FenceByTheWriters", "fence.proxy.async", kError, 1, 64, R"(
      st.shared.u32 [%s], %t;
      fence.proxy.async.global; fence.proxy.alias; fence.acq_rel.gpu;
      fence.proxy.async.shared::cta;  // fix
      bar.sync 0;
      STORE cp.async.bulk.wait_group 0;)"},
    {"FenceByTheIssuer", "fence.proxy.async", kError, 1, 64, R"(
      fence.proxy.async;
      st.shared.u32 [%s], %t;
      @%first fence.proxy.async;
      bar.sync 0;
      @!%first fence.proxy.async;
      @%first fence.proxy.async;  // fix
      STORE cp.async.bulk.wait_group 0;)"},
    {"FenceForAGlobalSource", "fence.proxy.async", kError, 1, 32, R"(
      st.global.u32 [%own], %t;
      fence.proxy.async.shared::cta;
      fence.proxy.async.global;  // fix
      INIT LOAD AWAIT)"},
    {"FenceInAnotherBlock", "fence.proxy.async", kError, 2, 1, R"(
      setp.eq.u32 %q, %block, 1; @%q bra other;
      st.global.u32 [%data], 1;
      fence.proxy.async;  // fix
      SIGNAL
      ret;
    other:
      POLL INIT LOAD AWAIT)"},
    {"TensorMapAcquired", "tensormap", kError, 1, 1, R"(
      INIT MAP RELEASE
      fence.proxy.async;
      fence.proxy.tensormap::generic.acquire.gpu [%flags], 128;  // fix
      TILE AWAIT)"},
    {"TensorMapReleased", "releases it", kError, 1, 1, R"(
      INIT MAP
      RELEASE  // fix
      fence.proxy.tensormap::generic.acquire.gpu [%flags], 128;
      TILE AWAIT)"},
    {"FenceForAGlobalTarget", "fence.proxy.async", kWarning, 1, 32, R"(
      st.global.u32 [%own], 99;
      st.shared.u32 [%s], %t;
      fence.proxy.async.shared::cta;
      fence.proxy.async.global;  // fix
      bar.sync 0;
      STORE cp.async.bulk.wait_group 0;)"},
    {"ExitBeforeARemoteArrival", "cluster barrier", kError, 2, 1, R"(
      INIT PARTNER
      mbarrier.arrive.shared::cluster.b64 _, [%r0];
      LINGER
      AWAIT  // fix
      )",
     /*cluster=*/2},
    {"ExitBeforeARemoteAtomic", "cluster barrier", kError, 2, 1, R"(
      st.shared.u32 [sync], 0;
      PARTNER
      red.relaxed.cluster.shared::cluster.add.u32 [%r0], 1;
      LINGER
      own: ld.volatile.shared.u32 %r3, [sync]; setp.eq.u32 %p, %r3, 0; @%p bra own;  // fix
      )",
     /*cluster=*/2},
    {"TensorMapInUse", "mbarrier", kError, 1, 1, R"(
      INIT MAP RELEASE
      fence.proxy.tensormap::generic.acquire.gpu [%flags], 128;
      TILE
      AWAIT  // fix
      tensormap.replace.tile.global_address.global.b1024.b64 [%flags], %fresh;
      AWAIT)"},
    {"FenceBeforeARefill", "fence.proxy.async", kWarning, 1, 32, R"(
      INIT LOAD AWAIT
      ld.shared.u32 %r0, [%s];
      st.global.u32 [%own+1024], %r0;
      fence.proxy.async;  // fix
      bar.sync 0;
      LOAD
    refill:
      mbarrier.try_wait.parity.shared.b64 %p, [sync], 1; @!%p bra refill;)"},
    {"ExitBeforeARemoteLoad", "cluster barrier", kError, 4, 32, R"(
      st.shared.u32 [%s], %t;
      barrier.cluster.arrive; barrier.cluster.wait;
      mov.u32 %r0, %cluster_ctarank; xor.b32 %r0, %r0, 1;
      mapa.shared::cluster.u32 %r0, %s, %r0;
      barrier.cluster.arrive;
      ld.shared::cluster.u32 %r1, [%r0];
      st.global.u32 [%own], %r1;
      // Both blocks are still there, but no barrier says so.
      bar.sync 0; @%first red.relaxed.gpu.add.u32 [%flags], 1;
    all:
      ld.relaxed.gpu.u32 %r2, [%flags]; setp.lt.u32 %p, %r2, 4; @%p bra all;
      barrier.cluster.wait;
      barrier.cluster.arrive.relaxed; barrier.cluster.wait;  // fix
      )",
     /*cluster=*/2},
    {"WaitWithNoBarrierAfterIt", "has been waited for", kError, 1, 64, R"(
      cp.async.ca.shared.global [%s], [%own], 4;
      bar.sync 0;
      cp.async.wait_all;
      bar.sync 0;  // fix
      ld.shared.u32 %r0, [tile];
      st.global.u32 [%own+1024], %r0;)"},
    {"ExitBeforeABulkStoreHasRead", "wait_group before the exit", kWarning, 1,
     1, R"(
      st.shared.u32 [%s], 1; fence.proxy.async;
      STORE
      cp.async.bulk.wait_group.read 0;  // fix
      )"},
    {"ExitBeforeABulkLoadHasEnded", "mbarrier before the exit", kWarning, 2, 64,
     R"(
      INIT LOAD
      @!%first ret;
      AWAIT  // fix
      )"},
    // The flags leave the initialization first in any schedule, but order
    // nothing.
    {"BarrierUsedBeforeItIsInitialized", "__syncthreads", kError, 1, 64, R"(
      @%first mbarrier.init.shared.b64 [sync], 64;
      @%first st.relaxed.gpu.u32 [%flags], 1;
      POLL
      bar.sync 0;  // fix
      mbarrier.arrive.shared.b64 _, [sync];
      AWAIT)"},
    {"RemoteBarrierUsedBeforeItIsInitialized", "cluster barrier", kError, 2, 1,
     R"(
      PARTNER INIT LINGER
      fence.mbarrier_init.release.cluster; barrier.cluster.arrive.relaxed; barrier.cluster.wait;  // fix
      mbarrier.arrive.shared::cluster.b64 _, [%r0];
      AWAIT)",
     /*cluster=*/2},
    {"SumsReadThroughAMove", "wgmma.wait_group", kWarning, 1, 128, R"(
      FILL wgmma.fence.sync.aligned;
      PRODUCT
      mov.b32 %r3, %r0;
      wgmma.wait_group.sync.aligned 1;
      wgmma.wait_group.sync.aligned 0;  // fix
      st.global.u32 [%own], %r3;)"},
    {"FactorOverwritten", "wgmma.wait_group", kWarning, 1, 128, R"(
      FILL wgmma.fence.sync.aligned;
      PRODUCT PRODUCT
      st.global.u32 [%own], %r2;
      wgmma.wait_group.sync.aligned 0;  // fix
      add.u32 %r2, %r2, 1;)"},
    {"SumsChangedWithoutAFence", "wgmma.fence", kWarning, 1, 128, R"(
      FILL wgmma.fence.sync.aligned;
      PRODUCT wgmma.wait_group.sync.aligned 0;
      PRODUCT wgmma.wait_group.sync.aligned 0;
      add.u32 %r0, %r0, 1;
      wgmma.fence.sync.aligned;  // fix
      PRODUCT wgmma.wait_group.sync.aligned 0;)"},
    {"OperandFreedBeforeTheWait", "wgmma.wait_group", kError, 1, 128, R"(
      FILL wgmma.fence.sync.aligned;
      PRODUCT
      wgmma.wait_group.sync.aligned 0;  // fix
      bar.sync 0;
      st.shared.u32 [%s], 77;
      wgmma.wait_group.sync.aligned 0;)"},
};

constexpr Schedule kSchedules[] = {{1}, {3}, {1, 1}, {1, 2}, {2, 3}};

std::string Expand(std::string body) {
  for (const auto& [word, text] : kMacros) {
    for (size_t at = body.find(word); at != body.npos; at = body.find(word)) {
      body.replace(at, word.size(), text);
    }
  }
  return body;
}

class Async : public testing::TestWithParam<Twins> {
 protected:
  static CheckedRun RunBody(std::string_view body, const Schedule& schedule) {
    const Twins& twins = GetParam();
    LaunchConfig config{.grid = {twins.blocks}, .block = {twins.threads}};
    if (twins.cluster != 0) config.cluster = {twins.cluster};
    return RunChecked(Expand(std::string(body)), config, schedule);
  }
};

TEST_P(Async, IsCleanWithItsFix) {
  for (const Schedule& schedule : kSchedules) {
    const CheckedRun run = RunBody(GetParam().body, schedule);
    EXPECT_EQ(run.fault, "");
    for (const Finding& finding : run.findings) {
      // The tile is larger than what the kernels write.
      if (finding.kind == Kind::kUninitializedRead) continue;
      ADD_FAILURE() << finding.subject << ": " << finding.advice;
    }
  }
}

TEST_P(Async, NamesTheMissingFix) {
  std::string body(GetParam().body);
  const size_t mark = body.find("// fix");
  const size_t line = body.rfind('\n', mark) + 1;
  body.erase(line, mark - line);
  for (const Schedule& schedule : kSchedules) {
    EXPECT_THAT(
        RunBody(body, schedule).findings,
        Contains(AllOf(Field(&Finding::kind, Kind::kKernelRace),
                       Field(&Finding::severity, GetParam().severity),
                       Field(&Finding::advice, HasSubstr(GetParam().advice)))))
        << "schedule " << &schedule - kSchedules;
  }
}

INSTANTIATE_TEST_SUITE_P(All, Async, testing::ValuesIn(kTwins),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace mgpu::sim::kernel
