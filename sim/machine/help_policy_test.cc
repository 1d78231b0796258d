#include "sim/machine/help_policy.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>

namespace mgpu::sim {
namespace {

constexpr int64_t kOpCost = 10;  // In nanoseconds, alone.
constexpr int64_t kQuantum = 1 << 19;

// What a long launch takes, in multiples of what it takes on one thread.
struct Outcome {
  double cpu;
  double wall;
};

// Each of `workers` takes `slowdown` times as long for an op as one alone.
Outcome Simulate(HelpPolicy& policy, uint32_t workers, double slowdown) {
  double ops = 0;
  Outcome sum = {0, 0};
  while (ops < 1000.0 * kQuantum || policy.AloneOps() > kQuantum) {
    const int64_t alone = std::min(policy.AloneOps(), kQuantum);
    policy.NoteAlone({alone * kOpCost, alone});
    ops += alone;
    sum = {sum.cpu + alone * kOpCost, sum.wall + alone * kOpCost};
    const uint32_t helpers = policy.Helpers(1e12, workers - 1);
    if (helpers == 0) continue;
    const int64_t each = std::min(policy.HelpedOps(), kQuantum);
    const auto time = static_cast<int64_t>(each * kOpCost * slowdown);
    policy.NoteHelped({time, each}, {time * helpers, each * helpers});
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

TEST(HelpPolicy, AsksForNoneWhileEveryBlockWaits) {
  HelpPolicy policy;
  policy.NoteAlone({1'000'000, 0});
  EXPECT_EQ(policy.Helpers(1e9, 63), 0);
}

}  // namespace
}  // namespace mgpu::sim
