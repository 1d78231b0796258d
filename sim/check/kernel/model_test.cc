// The checker against the naive model, on random traces.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>

#include "runtime/finding.h"
#include "runtime/testing/collecting_sink.h"
#include "sim/check/kernel/testing/naive_model.h"
#include "sim/check/kernel/testing/random_trace.h"
#include "sim/check/shadow/footprint.h"
#include "sim/device/chips.h"

namespace mgpu::sim::kernel {
namespace {

using Verdict = NaiveModel::Verdict;

constexpr uint32_t kSeeds = 900;

// The parameter is the width of a wave.
class RandomTraces : public testing::TestWithParam<uint32_t> {
 protected:
  RandomTraces() { chip_.waves = WaveWidth(GetParam()); }

  Chip chip_ = kSm90;
};

INSTANTIATE_TEST_SUITE_P(Waves, RandomTraces, testing::Values(32, 64));

bool HasRace(const CollectingSink& sink) {
  return std::ranges::any_of(sink.findings(), [](const Finding& finding) {
    return finding.kind == Kind::kKernelRace;
  });
}

TEST_P(RandomTraces, WithoutARaceGiveNoneAndTheExactFootprint) {
  for (uint32_t seed = 0; seed < kSeeds / 3; ++seed) {
    CollectingSink sink;
    RandomTrace trace(seed, chip_, sink);
    BufferFootprint all;
    for (int step = 0; step <= 120; ++step) {
      trace.CleanStep();
      ASSERT_FALSE(HasRace(sink)) << "seed " << seed << ", step " << step
                                  << ": " << sink.findings()[0].subject;
      if (step == 120) trace.checker().Finish();
      if (step % 40 != 0) continue;
      for (const BufferFootprint& part : trace.checker().TakeFootprint()) {
        for (size_t use = 0; use < kUses; ++use) {
          all.bytes[use].Add(part.bytes[use]);
        }
      }
    }
    for (Use use :
         {Use::kRead, Use::kWritten, Use::kAtomicRead, Use::kAtomicWritten}) {
      ASSERT_EQ(all[use], trace.used(use))
          << "seed " << seed << ", use " << static_cast<int>(use);
    }
  }
}

TEST_P(RandomTraces, WithOneRacingLaneGiveARace) {
  uint32_t races = 0;
  uint32_t open = 0;
  uint32_t open_found = 0;
  for (uint32_t seed = kSeeds; seed < 2 * kSeeds; ++seed) {
    CollectingSink sink;
    RandomTrace trace(seed, chip_, sink);
    for (uint32_t step = 0; step < seed % 50; ++step) trace.CleanStep();
    Verdict verdict = Verdict::kClean;
    for (int tries = 0; tries < 10 && verdict == Verdict::kClean; ++tries) {
      ASSERT_FALSE(HasRace(sink)) << "seed " << seed;
      verdict = trace.RacyStep();
    }
    if (verdict == Verdict::kOpen) {
      ++open;
      open_found += HasRace(sink);
    } else {
      races += verdict == Verdict::kRace;
      EXPECT_EQ(HasRace(sink), verdict == Verdict::kRace) << "seed " << seed;
    }
  }
  EXPECT_GT(races, kSeeds / 2);
  EXPECT_GT(open_found, open * 9 / 10) << "of " << open;
}

}  // namespace
}  // namespace mgpu::sim::kernel
