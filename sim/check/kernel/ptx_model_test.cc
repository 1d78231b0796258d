// The checker against PTX's memory model, on short random traces. A trace on
// which they differ is shrunk, and then shown.

#include "sim/check/kernel/testing/ptx_model.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/finding.h"
#include "runtime/testing/collecting_sink.h"
#include "sim/check/kernel/kernel_checker.h"
#include "sim/check/kernel/testing/made_up_access.h"
#include "sim/device/chips.h"
#include "sim/memory/buffer.h"
#include "support/format.h"

namespace mgpu::sim::kernel {
namespace {

using enum Step::Kind;

constexpr uint32_t kBlocks = 2 * Step::kClusterBlocks;
constexpr uint32_t kThreads = kBlocks * Step::kBlockThreads;
constexpr uint32_t kFlags = 2;  // The first words. As many hold data.
constexpr uint32_t kSeeds = 1200;

void Perform(const Step& step, uint32_t number, BlockObserver& observer,
             const Buffer& buffer) {
  const LaneMask lane = LaneMask::OfLane(step.thread % Step::kBlockThreads);
  const SyncObject mbarrier{SyncObject::Kind::kSharedBarrier,
                            step.location % Step::kClusterBlocks};
  if (step.kind == kFence) {
    observer.OnFence(lane, step.ordering);
  } else if (step.kind == kBlockBarrier) {
    observer.OnBlockBarrier();
  } else if (step.kind == kArrive) {
    observer.OnScopedArrive(mbarrier, lane, step.ordering);
    observer.OnComplete(mbarrier);
  } else if (step.kind == kWait) {
    observer.OnScopedWait(mbarrier, lane, step.ordering);
  } else {
    MadeUpAccess access;
    access.site = {.id = number,
                   .kind = step.kind == kLoad    ? AccessKind::kLoad
                           : step.kind == kStore ? AccessKind::kStore
                                                 : AccessKind::kReadModifyWrite,
                   .scope = step.ordering.scope,
                   .strong = step.strong,
                   .acquire = step.ordering.acquire,
                   .release = step.ordering.release,
                   .result_used = step.kind != kReduce};
    access.size = 4;
    access.lanes = lane;
    access.offsets.assign(Step::kBlockThreads, 4 * step.location);
    access.values.assign(Step::kBlockThreads,
                         static_cast<std::byte>(number + 1));
    access.Perform(observer, &buffer, buffer.bytes());
  }
}

bool IsReported(const Trace& trace) {
  auto kernel = std::make_shared<KernelInfo>();
  kernel->sites.resize(trace.size() + 1);
  std::array<std::byte, 64> memory = {};
  const auto buffer = std::make_shared<Buffer>(
      Buffer::Description{.size = memory.size()}, 1, 0, memory.data());
  CollectingSink sink;
  KernelChecker checker(sink, {});
  checker.OnLaunch({.kernel = kernel,
                    .grid = {kBlocks, 1, 1},
                    .block = {Step::kBlockThreads, 1, 1},
                    .cluster = {Step::kClusterBlocks, 1, 1},
                    .shared_end = 64,
                    .chip = &kSm90});
  std::array<BlockObserver*, kBlocks> blocks;
  for (uint32_t b = 0; b < kBlocks; ++b) {
    blocks[b] = checker.BeginBlock(
        {{b}, b, b / Step::kClusterBlocks, b % Step::kClusterBlocks}, 0);
  }
  for (uint32_t i = 0; i < trace.size(); ++i) {
    Perform(trace[i], i, *blocks[trace[i].block()], *buffer);
  }
  return !sink.findings().empty();
}

std::string Show(const Trace& trace) {
  constexpr std::array<std::string_view, 8> kKinds = {
      "ld", "st", "atom", "red", "fence", "bar", "arrive", "wait"};
  constexpr std::array<std::string_view, 4> kScopes = {".cta", ".cluster",
                                                       ".gpu", ".sys"};
  std::string text;
  for (const Step& step : trace) {
    text += Format(
        "\nthread {}: {}{}{}{} [{}]", step.thread,
        kKinds[static_cast<size_t>(step.kind)],
        step.ordering.acquire ? ".acquire" : "",
        step.ordering.release ? ".release" : "",
        step.strong ? kScopes[static_cast<size_t>(step.ordering.scope)] : "",
        step.location);
  }
  return text;
}

// Drops steps for as long as `fails` holds without them.
Trace Shrink(Trace trace, bool (*fails)(const Trace&)) {
  for (size_t i = 0; i < trace.size();) {
    Trace shorter = trace;
    shorter.erase(shorter.begin() + static_cast<ptrdiff_t>(i++));
    if (fails(shorter)) {
      trace = shorter;
      i = 0;
    }
  }
  return trace;
}

// With `apart`, a word has only strong accesses or only weak ones.
Step RandomStep(std::mt19937& random, uint32_t thread, bool apart) {
  constexpr std::array kKinds = {
      kLoad,   kLoad,  kLoad,  kStore,        kStore,  kStore, kUpdate,
      kReduce, kFence, kFence, kBlockBarrier, kArrive, kWait};
  Step step{kKinds[random() % kKinds.size()], thread};
  if (step.kind == kBlockBarrier) return step;
  step.strong =
      (step.kind != kLoad && step.kind != kStore) || random() % 2 == 0;
  step.location = random() % kFlags;
  if (!step.strong && (apart || random() % 8 != 0)) step.location += kFlags;
  if (step.kind == kWait) step.location = step.block();
  if (step.kind == kArrive) {
    step.location =
        step.cluster() * Step::kClusterBlocks + random() % Step::kClusterBlocks;
  }
  if (step.strong) {
    step.ordering = {
        static_cast<MemoryScope>(random() % 4),
        (step.reads() || step.kind == kFence) && random() % 3 != 0,
        (step.writes() || step.kind == kFence) && random() % 3 != 0};
  }
  return step;
}

// Whether `step` could bring in one of the simplifications that
// docs/internals/checkers.md lists.
bool IsSimplified(const Trace& trace, const Step& step) {
  const bool pools = step.kind == kBlockBarrier ||
                     (step.kind == kArrive && step.ordering.release);
  int other_reads = 0;
  for (const Step& old : trace) {
    const bool same_word = !old.on_mbarrier() && !step.on_mbarrier() &&
                           old.location == step.location;
    if (same_word && old.kind == kLoad && !old.strong) ++other_reads;
    if (old.block() != step.block()) continue;
    const bool fenced = old.kind == kFence && old.ordering.release;
    if (pools && (fenced || (old.strong && old.reads()))) return true;
    if (old.thread != step.thread && same_word && old.strong &&
        ((old.reads() && step.reads()) || (old.writes() && step.writes()))) {
      return true;
    }
  }
  return step.kind == kLoad && other_reads >= 2;
}

// Has no race. A few threads take part, and each goes on for a while.
Trace RandomCleanTrace(std::mt19937& random, bool exact) {
  const std::array<uint32_t, 3> threads = {
      0, static_cast<uint32_t>(random() % kThreads),
      static_cast<uint32_t>(random() % kThreads)};
  Trace trace;
  uint32_t thread = 0;
  for (int i = 0; i < 40; ++i) {
    if (random() % 3 == 0) thread = threads[random() % threads.size()];
    const Step step = RandomStep(random, thread, exact);
    if (exact && IsSimplified(trace, step)) continue;
    trace.push_back(step);
    if (HasDataRace(trace)) trace.pop_back();
  }
  return trace;
}

bool IsFalseReport(const Trace& trace) {
  return !HasDataRace(trace) && IsReported(trace);
}

bool IsMiss(const Trace& trace) {
  return HasDataRace(trace) && !IsReported(trace);
}

TEST(PtxModel, PassesAMessageOnlyWithBothSidesInScope) {
  const auto races = [](Ordering write, Ordering read) {
    return HasDataRace({{kStore, 0, 1},
                        {kFence, 0, 0, true, write},
                        {kStore, 0, 0, true},
                        {kLoad, 2, 0, true},
                        {kFence, 2, 0, true, read},
                        {kLoad, 2, 1}});
  };
  EXPECT_FALSE(races({MemoryScope::kCluster}, {MemoryScope::kDevice}));
  EXPECT_TRUE(races({MemoryScope::kBlock}, {}));
  EXPECT_TRUE(races({}, {MemoryScope::kBlock}));
  EXPECT_TRUE(races({.release = false}, {}));
  EXPECT_TRUE(races({}, {.acquire = false}));
}

TEST(PtxModel, AReductionAcquiresNothing) {
  const auto races = [](Step::Kind update) {
    return HasDataRace({{kStore, 0, 1},
                        {kStore, 0, 0, true, {.acquire = false}},
                        {update, 2, 0, true},
                        {kFence, 2, 0, true, {}},
                        {kLoad, 2, 1}});
  };
  EXPECT_FALSE(races(kUpdate));
  EXPECT_TRUE(races(kReduce));
}

TEST(TheChecker, ReportsNothingThatPtxAllows) {
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    std::mt19937 random(seed);
    const Trace trace = RandomCleanTrace(random, /*exact=*/false);
    ASSERT_FALSE(IsReported(trace))
        << "seed " << seed << Show(Shrink(trace, IsFalseReport));
  }
}

TEST(TheChecker, ReportsEachStoreThatPtxForbids) {
  uint32_t races = 0;
  for (uint32_t seed = 0; seed < kSeeds; ++seed) {
    std::mt19937 random(seed);
    Trace trace = RandomCleanTrace(random, /*exact=*/true);
    trace.push_back({kStore, trace.back().thread, kFlags + seed % kFlags});
    if (!HasDataRace(trace)) continue;
    ++races;
    ASSERT_TRUE(IsReported(trace))
        << "seed " << seed << Show(Shrink(trace, IsMiss));
  }
  EXPECT_GT(races, kSeeds / 4);
}

}  // namespace
}  // namespace mgpu::sim::kernel
