#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cfenv>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include "sim/ptx/testing/harness.h"
#include "sim/ptx/testing/snippet.h"

namespace mgpu::sim::ptx {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using State = Launch::State;

State RunUntilItRests(Launch& launch, int quanta = 1000) {
  State state;
  do {
    state = launch.Run();
  } while ((state == State::kRunnable || state == State::kPolling) &&
           --quanta > 0);
  return state;
}

// Each waits for the word at %memory.
constexpr const char* kSpins[] = {
    "wait: ld.volatile.u32 %r, [%memory]; setp.eq.u32 %p, %r, 0; @%p bra wait;",
    "wait: ld.u32 %r, [%memory]; setp.eq.u32 %p, %r, 0; @%p bra wait;",
    R"(wait: add.u32 %r, %r, 1; atom.or.b32 %a, [%memory], 0;
       setp.eq.u32 %p, %a, 0; @%p bra wait;)",
    R"(mov.u32 %a, 8;
       wait: nanosleep.u32 %a; add.u32 %a, %a, %a; min.u32 %a, %a, 4096;
       ld.volatile.u32 %r, [%memory]; setp.eq.u32 %p, %r, 0; @%p bra wait;)",
    R"(.shared .u32 copy; setp.eq.u32 %q, %t, 0;
       wait: @%q ld.volatile.u32 %a, [%memory]; @%q st.shared.u32 [copy], %a; bar.sync 0;
       ld.shared.u32 %r, [copy]; bar.sync 0; setp.eq.u32 %p, %r, 0; @%p bra wait;)",
    R"(cases: .branchtargets wait, done;
       wait: ld.volatile.u32 %r, [%memory]; brx.idx %r, cases; done:)",
};

TEST(Spinning, ParksUntilTheFlagIsSet) {
  for (const char* body : kSpins) {
    for (BufferKind kind : {BufferKind::kDevice, BufferKind::kHostShared}) {
      Harness harness(Simd::kAuto, 2);
      const Snippet snippet{body, {40}, {3}};
      const uint64_t flag = harness.Allocate(4, kind);
      const auto launch = harness
                              .Start(snippet.Ptx(), snippet.Config(),
                                     {harness.Allocate(480), flag})
                              .value();
      const State parked = kind == BufferKind::kDevice ? State::kParkedOnDevice
                                                       : State::kParkedOnHost;
      ASSERT_EQ(RunUntilItRests(*launch), parked) << body;
      ASSERT_EQ(RunUntilItRests(*launch), parked) << body;
      harness.buffer(flag).bytes()[0] = std::byte{1};
      EXPECT_EQ(RunUntilItRests(*launch), State::kFinished) << body;
    }
  }
}

TEST(Spinning, WithALimitIsNeverADeadlock) {
  EXPECT_EQ(
      FaultOf({"wait: add.u32 %r, %r, 1; ld.volatile.u32 %a, [%memory];"
               "add.u32 %a, %a, %r; setp.lt.u32 %p, %a, 20000; @%p bra wait;"}),
      "");
  EXPECT_EQ(
      FaultOf(
          {"mov.u64 %x, %globaltimer; wait: mov.u64 %y, %globaltimer;"
           "sub.u64 %y, %y, %x; setp.lt.u64 %p, %y, 1000000; @%p bra wait;"}),
      "");
  EXPECT_EQ(FaultOf({".local .u32 n; wait: ld.volatile.u32 %b, [%memory]; "
                     "ld.local.u32 %a, [n];"
                     "add.u32 %a, %a, 1; st.local.u32 [n], %a; setp.lt.u32 %p, "
                     "%a, 5000; @%p bra wait;"}),
            "");
}

// Each thread counts its tries, and gives up after so many that the lock's
// holder, or a block that it waits for, must have been starved.
TEST(Spinning, WhileWritingLetsOthersRun) {
  const auto wait_with = [](const std::string& poll) {
    return "mov.u32 %c, 0; bra poll;"
           "again: red.add.u32 [%memory+8], 1; add.u32 %c, %c, 1;"
           "setp.gt.u32 %q, %c, 300000; @%q trap; poll:" +
           poll + "@%p bra again; mov.u32 %r, 1;";
  };
  const auto one = [](uint32_t) { return 1; };
  ExpectResults(
      {wait_with("atom.cas.b32 %a, [%memory], 0, 1; setp.ne.u32 %p, %a, 0;") +
           "atom.exch.b32 %a, [%memory], 0;",
       {40}},
      one);
  ExpectResults({"red.add.u32 [%memory], 1;" +
                     wait_with("ld.volatile.u32 %a, [%memory];"
                               "setp.lt.u32 %p, %a, %nctaid.x;"),
                 {1},
                 {6}},
                one);
  // Here no two turns read the same.
  ExpectResults({wait_with("ld.volatile.v4.u32 {%a, %b, %d, %e}, [%memory];"
                           "setp.lt.u32 %p, %a, %t;") +
                     "red.add.u32 [%memory], 1;",
                 {4}},
                one);
}

// A failed attempt at this lock adds 1, which the next turn takes back.
TEST(Spinning, OnSeveralWorkersRestsBetweenAttempts) {
  Harness harness(Simd::kAuto, 2);
  const Snippet snippet{
      R"(bra attempt; undo: red.add.u32 [%memory], -1;
         attempt: atom.add.u32 %a, [%memory], 1; setp.ne.u32 %p, %a, 0; @%p bra undo;
         red.add.u32 [%memory], -1;)",
      {1},
      {4}};
  const uint64_t lock = harness.Upload(std::vector<uint32_t>{1});
  const auto launch =
      harness
          .Start(snippet.Ptx(), snippet.Config(), {harness.Allocate(16), lock})
          .value();
  ASSERT_EQ(RunUntilItRests(*launch, 4), State::kRunnable);
  --*reinterpret_cast<uint32_t*>(harness.buffer(lock).bytes());
  EXPECT_EQ(RunUntilItRests(*launch, 20), State::kFinished);
}

// Each block counts its polls while it waits for the one before it.
TEST(Spinning, InAChainOfBlocksStaysRareOnSeveralWorkers) {
  constexpr int64_t kBlocks = 8000;
  for (const int workers : {2, 5}) {
    Harness harness(Simd::kAuto, workers);
    const Snippet snippet{
        R"(mov.u32 %r, 0;
           wait: add.u32 %r, %r, 1; ld.volatile.u32 %a, [%memory];
           setp.ne.u32 %p, %a, %ctaid.x; @%p bra wait; red.add.u32 [%memory], 1;)",
        {1},
        {kBlocks}};
    const uint64_t polls = harness.Allocate(4 * kBlocks);
    ASSERT_EQ(harness.Run(snippet.Ptx(), snippet.Config(),
                          {polls, harness.Upload(std::vector<uint32_t>(1))}),
              "");
    const std::vector<uint32_t> counts = harness.Download<uint32_t>(polls);
    EXPECT_LT(std::reduce(counts.begin(), counts.end(), int64_t{0}),
              200 * kBlocks);
  }
}

TEST(Spinning, IsNotALoopThatReadsTheSameAndWorks) {
  ExpectResults({R"(mul.lo.u32 %c, %t, 50;
                    again: ld.volatile.u32 %a, [%memory]; red.add.u32 [%memory+8], 1;
                    setp.lt.u32 %p, %a, %c; sub.u32 %c, %c, 1; @%p bra again;
                    activemask.b32 %r;)"},
                [](uint32_t) { return 0xFFFFFFFF; });
}

TEST(Spinning, WithAStepOfZeroWaitsForNoMemory) {
  EXPECT_THAT(FaultOf({"mov.u32 %a, 0; turn: add.u32 %a, %a, %ctaid.x;"
                       "setp.lt.u32 %p, %a, 8; @%p bra turn;"}),
              StartsWith("deadlock: in a loop that never ends"));
}

TEST(Spinning, ForNothingIsADeadlock) {
  EXPECT_THAT(FaultOf({"again: bra again;"}),
              StartsWith("deadlock: in a loop"));
}

TEST(Spinning, ForABlockThatAGpuCouldNotStartIsADeadlock) {
  const auto wait_for_all = [](int64_t blocks) {
    return FaultOf(
        {"setp.ne.u32 %p, %t, 0; @%p exit; red.add.u32 [%memory], 1;"
         "wait: ld.volatile.u32 %r, [%memory]; setp.ne.u32 %p, %r, %nctaid.x; "
         "@%p bra wait;",
         {1024},
         {blocks}});
  };
  EXPECT_EQ(wait_for_all(264), "");
  EXPECT_THAT(wait_for_all(265), StartsWith("deadlock"));
}

TEST(Grids, RunEachBlockOnceOnAnyWorkerInAnyOrder) {
  constexpr char kCount[] = R"(.entry k(.param .u64 out) {
      .reg .b32 %i; .reg .b64 %x;
      mad.lo.u32 %i, %ctaid.z, %nctaid.y, %ctaid.y; mad.lo.u32 %i, %i, %nctaid.x, %ctaid.x;
      ld.param.u64 %x, [out]; red.add.u32 [%x], 1; mad.wide.u32 %x, %i, 4, %x; red.add.u32 [%x+4], 1; })";
  for (int trial = 0; trial < 4; ++trial) {
    Harness harness(Simd::kAuto, 3);
    if (trial >= 2) harness.seed = trial;
    LaunchConfig config{{60, 30, 14}, {3}};
    if (trial % 2 == 1) config.cluster = {2, 2, 2};
    std::vector<uint32_t> expected(1 + 60 * 30 * 14, 3);
    expected[0] = 60 * 30 * 14 * 3;
    const uint64_t out = harness.Allocate(4 * expected.size());
    ASSERT_EQ(harness.Run(kCount, config, {out}), "");
    EXPECT_TRUE(harness.Download<uint32_t>(out) == expected);
  }
}

// Fails if two blocks have one worker at once, or if a block changes its
// worker.
class WorkerWatch final : public LaunchObserver {
 public:
  WorkerWatch(size_t blocks, size_t workers)
      : blocks_(blocks), busy_(workers) {}

  BlockObserver* BeginBlock(const BlockInfo& block, uint32_t worker) override {
    Stay& stay = blocks_.at(block.index);
    stay.worker = worker;
    stay.busy = &busy_.at(worker);
    EXPECT_FALSE(stay.busy->exchange(true));
    return &stay;
  }

  int resumptions() const {
    int sum = 0;
    for (const Stay& stay : blocks_) sum += stay.resumptions;
    return sum;
  }

 private:
  struct Stay : BlockObserver {
    void OnResume(uint32_t number) override {
      EXPECT_EQ(number, worker);
      ++resumptions;
    }
    void OnEnd() override { *busy = false; }

    uint32_t worker = 0;
    std::atomic<bool>* busy = nullptr;
    int resumptions = 0;
  };

  std::vector<Stay> blocks_;
  std::vector<std::atomic<bool>> busy_;
};

TEST(Grids, KeepABlockThatDoesNotWaitWithOneWorker) {
  const Snippet snippet{
      "mov.u32 %r, 0; again: add.u32 %r, %r, 1; setp.lt.u32 %p, %r, 50000; @%p "
      "bra again;",
      {1},
      {40}};
  Harness harness(Simd::kAuto, 3);
  WorkerWatch watch(40, 3);
  harness.observer = &watch;
  ASSERT_EQ(
      harness.Run(snippet.Ptx(), snippet.Config(), {harness.Allocate(160), 0}),
      "");
  EXPECT_GT(watch.resumptions(), 0);
}

TEST(Grids, ASeedChoosesOneOrder) {
  const auto tickets = [](uint64_t seed) {
    Harness harness;
    harness.seed = seed;
    const Snippet snippet{"atom.add.u32 %r, [%memory], 1;", {128}, {5}};
    const uint64_t out = harness.Allocate(4 * 128 * 5);
    EXPECT_EQ(harness.Run(snippet.Ptx(), snippet.Config(),
                          {out, harness.Allocate(4)}),
              "");
    return harness.Download<uint32_t>(out);
  };
  EXPECT_TRUE(tickets(1) == tickets(1));
  EXPECT_FALSE(tickets(1) == tickets(2));
}

// Users keep replay tokens, so these orders must never change.
TEST(Grids, ASeedKeepsItsOrderThroughALoopThatPolls) {
  std::string orders;
  for (uint64_t seed = 1; seed <= 4; ++seed) {
    Harness harness;
    harness.seed = seed;
    const Snippet snippet{
        R"(mov.u32 %c, 100;
           again: ld.volatile.u32 %a, [%memory+4]; red.add.u32 [%memory+8], 1;
           sub.u32 %c, %c, 1; setp.gt.u32 %p, %c, %a; @%p bra again;
           atom.add.u32 %r, [%memory], 1;)",
        {128},
        {2}};
    const uint64_t out = harness.Allocate(4 * 256);
    ASSERT_EQ(harness.Run(snippet.Ptx(), snippet.Config(),
                          {out, harness.Allocate(12)}),
              "");
    const std::vector<uint32_t> tickets = harness.Download<uint32_t>(out);
    for (size_t warp = 0; warp < 8; ++warp)
      orders += std::to_string(tickets[32 * warp] / 32);
    orders += ' ';
  }
  EXPECT_EQ(orders, "56473201 45673102 54760123 20314567 ");
}

TEST(Grids, IgnoreAndKeepTheHostsFloatingPointState) {
  for (int mode : {FE_UPWARD, FE_DOWNWARD}) {
    std::fesetround(mode);
    std::feclearexcept(FE_ALL_EXCEPT);
    ExpectResults(
        {"cvt.rn.f32.u32 %a, %t; fma.rn.f32 %r, %a, 0f00800000, 1.0;"},
        [](uint32_t) { return 0x3F800000; });
    // The nearest double is above the first literal, and below the second.
    ExpectResults({"mov.f64 %x, 0.1; cvt.u32.u64 %r, %x;"},
                  [](uint32_t) { return 0x9999999A; });
    ExpectResults({"mov.f64 %x, 0.3; cvt.u32.u64 %r, %x;"},
                  [](uint32_t) { return 0x33333333; });
    EXPECT_EQ(std::fegetround(), mode);
    EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
  }
  std::fesetround(FE_TONEAREST);
}

TEST(Launches, AreCheckedAsADriverWould) {
  const auto refusal = [](const std::string& directives,
                          const LaunchConfig& config) {
    return Harness().Run(".entry k() " + directives + " { ret; }", config, {});
  };
  EXPECT_EQ(refusal(".maxntid 8, 8", {{1, 65535}, {64}}), "");
  EXPECT_THAT(refusal("", {{0}}),
              StartsWith("invalid-argument: a grid of 0 x 1 x 1"));
  EXPECT_THAT(refusal("", {{1, 65536}}), HasSubstr("a grid of"));
  EXPECT_THAT(refusal("", {.block = {33, 32}}), HasSubstr("1056 threads"));
  EXPECT_THAT(refusal("", {.block = {1, 1, 65}}), HasSubstr("a block of"));
  EXPECT_THAT(refusal("", {.shared_bytes = -1}), HasSubstr("-1 bytes"));
  EXPECT_THAT(refusal("", {.grid = {3}, .cluster = Dim3{2}}),
              HasSubstr("does not divide"));
  EXPECT_THAT(refusal("", {.grid = {5000}, .cooperative = true}),
              HasSubstr("4224 blocks"));
  EXPECT_THAT(refusal(".maxntid 8, 8", {.block = {65}}), HasSubstr(".maxntid"));
  EXPECT_THAT(refusal(".reqntid 8, 8", {.block = {64}}), HasSubstr(".reqntid"));
  EXPECT_THAT(
      refusal(".reqnctapercluster 2", {.grid = {4}, .cluster = Dim3{4}}),
      HasSubstr(".reqnctapercluster"));
  EXPECT_THAT(refusal(".explicitcluster", {}), HasSubstr(".explicitcluster"));
  EXPECT_THAT(FaultOf({.body = ".shared .b8 big[1024]; st.shared.u8 [big], 0;",
                       .shared_bytes = 232000}),
              HasSubstr("1024 bytes of static and 232000 of dynamic"));
  EXPECT_THAT(Harness().Run(".entry k(.param .u32 n) { ret; }", {}, {}),
              HasSubstr("argument 0 is null"));
  void* values_for_addresses[] = {reinterpret_cast<void*>(8)};
  EXPECT_THAT(Harness().Run(".entry k(.param .u32 n) { ret; }",
                            {.params = values_for_addresses}, {}),
              HasSubstr("argument 0 is at 0x8, which cannot be read"));
}

TEST(Launches, TakeTheirArgumentsAsOneBuffer) {
  Harness harness;
  uint64_t arguments[] = {harness.Allocate(4), 0};
  size_t size = sizeof arguments;
  void* extra[] = {reinterpret_cast<void*>(1), arguments,
                   reinterpret_cast<void*>(2), &size, nullptr};
  const std::string ptx = Snippet{"mov.u32 %r, 5;"}.Ptx();
  ASSERT_EQ(harness.Run(ptx, {.extra = extra}, {}), "");
  EXPECT_EQ(harness.Download<int>(arguments[0])[0], 5);
  size = 8;
  EXPECT_THAT(harness.Run(ptx, {.extra = extra}, {}),
              HasSubstr("does not give the 16 bytes"));
}

TEST(Launches, ListACppKernelByItsNameAndItsSymbol) {
  Harness harness;
  harness.kernel = "scale";
  EXPECT_THAT(harness.Run(".entry _Z5scalev() { ret; }", {}, {}),
              HasSubstr("It has \"scale()\" (_Z5scalev)."));
}

TEST(Launches, RefuseByNameOnlyWhatTheyCanReach) {
  constexpr char kModule[] = R"(
      .extern .func cudaLaunchDevice(); .extern .func mystery();
      .func helper() { tcgen05.fence::before_thread_sync; }
      .entry blackwell() { call helper; }
      .entry nested() { call cudaLaunchDevice; }
      .entry unknown() { call mystery; }
      .entry modifier() { .reg .b32 %r; ld.global.cta.u32 %r, [0]; }
      .entry texture() { .reg .b32 %r; .reg .b64 %x; txq.width.b32 %r, [%x]; }
      .entry fine() { ret; })";
  const auto run = [&](const char* kernel) {
    Harness harness;
    harness.kernel = kernel;
    return harness.Run(kModule, {}, {});
  };
  EXPECT_EQ(run("fine"), "");
  EXPECT_THAT(run("blackwell"),
              StartsWith("unsupported: tcgen05.fence::before_thread_sync"));
  EXPECT_THAT(run("nested"), HasSubstr("dynamic parallelism"));
  EXPECT_THAT(run("unknown"), HasSubstr("\"mystery\" is neither defined"));
  EXPECT_THAT(run("modifier"), HasSubstr("the modifier .cta"));
  EXPECT_THAT(run("texture"), HasSubstr("textures"));
  EXPECT_THAT(run("helper"),
              HasSubstr("no kernel \"helper\"\nIt has \"blackwell\""));
}

}  // namespace
}  // namespace mgpu::sim::ptx
