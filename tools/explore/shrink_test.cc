#include "tools/explore/shrink.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace mgpu::tools {
namespace {

using ::testing::ElementsAre;
using ::testing::Key;
using Delays = sim::Plan::Delays;

Delays AllLate(uint64_t operations) {
  Delays delays;
  for (uint64_t i = 1; i <= operations; ++i) delays[i] = sim::Plan::kLate;
  return delays;
}

TEST(ShrinkTest, KeepsJustWhatIsNeededInFewRuns) {
  int runs = 0;
  const auto fails = [&](const Delays& delays) {
    ++runs;
    return delays.contains(17) && delays.contains(903);
  };
  EXPECT_THAT(Shrink(AllLate(1000), fails), ElementsAre(Key(17), Key(903)));
  EXPECT_LT(runs, 60);
}

TEST(ShrinkTest, KeepsTheLastOfSeveralThatWouldDo) {
  for (uint64_t last = 1; last <= 9; ++last) {
    const auto fails = [&](const Delays& delays) {
      return !delays.empty() && delays.begin()->first <= last;
    };
    EXPECT_THAT(Shrink(AllLate(9), fails), ElementsAre(Key(last)));
  }
}

}  // namespace
}  // namespace mgpu::tools
