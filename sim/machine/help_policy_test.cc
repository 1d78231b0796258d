#include "sim/machine/help_policy.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <random>

namespace mgpu::sim {
namespace {

constexpr int64_t kOpCost = 10;  // In nanoseconds, alone.
constexpr int64_t kQuantum = 1 << 19;

// What a long launch takes, in multiples of what it takes on one thread.
struct Outcome {
  double cpu;
  double wall;
};

// Each of `workers` takes `slowdown` times as long for an op as one alone. A
// sample alone is off by up to the fraction `noise`, and each round with help
// costs each worker `waking` nanoseconds more.
Outcome Simulate(HelpPolicy& policy, uint32_t workers, double slowdown,
                 double noise = 0, int64_t waking = 0) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the test must repeat.
  std::mt19937 random(1);
  double ops = 0;
  Outcome sum = {0, 0};
  while (ops < 1000.0 * kQuantum || policy.AloneOps() > kQuantum) {
    const int64_t alone = std::min(policy.AloneOps(), kQuantum);
    const double error = alone > 2 * HelpPolicy::kSampleOps
                             ? 0
                             : noise * (random() % 201 / 100.0 - 1);
    policy.NoteAlone(
        {static_cast<int64_t>(alone * kOpCost * (1 + error)), alone});
    ops += alone;
    sum = {sum.cpu + alone * kOpCost, sum.wall + alone * kOpCost};
    const uint32_t helpers = policy.Helpers(1e12, workers - 1);
    if (helpers == 0) continue;
    const int64_t each = std::min(policy.HelpedOps(helpers), kQuantum);
    const auto time = static_cast<int64_t>(each * kOpCost * slowdown) + waking;
    policy.NoteHelped(helpers, {time, each}, {time * helpers, each * helpers});
    ops += each * (helpers + 1);
    sum = {sum.cpu + time * (helpers + 1), sum.wall + time};
  }
  return {sum.cpu / (ops * kOpCost), sum.wall / (ops * kOpCost)};
}

TEST(HelpPolicy, KeepsHelpThatPays) {
  for (const uint32_t workers : {2, 16}) {
    HelpPolicy policy;
    EXPECT_LT(Simulate(policy, workers, 1.1).wall, 1.2 / workers);
  }
}

TEST(HelpPolicy, KeepsHelpWhereBlocksDifferMuch) {
  HelpPolicy policy;
  EXPECT_LT(Simulate(policy, 2, 1.1, /*noise=*/0.8).wall, 0.62);
}

TEST(HelpPolicy, KeepsHelpThatIsSlowToWake) {
  HelpPolicy policy;
  EXPECT_LT(Simulate(policy, 2, 1, 0, /*waking=*/150'000).wall, 0.62);
}

TEST(HelpPolicy, KeepsHelpForBlocksThatCannotInterfere) {
  for (const bool interfere : {false, true}) {
    HelpPolicy policy;
    policy.NoteAlone({1000 * kOpCost, 1000});
    policy.NoteHelped(1, {9'000'000, 1000}, {9'000'000, 1000}, interfere);
    EXPECT_EQ(policy.Helpers(1e9, 1), interfere ? 0 : 1);
  }
}

TEST(HelpPolicy, KeepsCostlyHelpThatIsMuchFaster) {
  HelpPolicy policy;
  EXPECT_LT(Simulate(policy, 16, 3).wall, 0.2);
}

TEST(HelpPolicy, BoundsWhatUselessHelpCosts) {
  for (const uint32_t workers : {2, 16}) {
    for (const double slowdown : {1, 10, 400}) {
      HelpPolicy policy;
      EXPECT_LT(Simulate(policy, workers, workers * slowdown).cpu, 1.3);
    }
  }
}

TEST(HelpPolicy, TakesHelpAgainOnceItPays) {
  HelpPolicy policy;
  Simulate(policy, 2, 50);
  EXPECT_LT(Simulate(policy, 2, 1).wall, 0.55);
}

TEST(HelpPolicy, AsksOnlyForHelpersThatHaveWorkEnough) {
  HelpPolicy policy;
  policy.NoteAlone({1000 * kOpCost, 1000});
  EXPECT_EQ(policy.Helpers(1000, 63), 0);
  EXPECT_GT(policy.Helpers(20'000, 63), 0);
  EXPECT_LT(policy.Helpers(20'000, 63), 8);
  EXPECT_EQ(policy.Helpers(1e9, 63), 63);
}

TEST(HelpPolicy, AsksForNoneWithoutASample) {
  HelpPolicy policy;
  policy.NoteAlone({1'000'000, 0});
  EXPECT_EQ(policy.Helpers(1e9, 63), 0);
}

}  // namespace
}  // namespace mgpu::sim
