#include "sim/check/kernel/synchronization/flags.h"

#include <gtest/gtest.h>

#include <cstdint>

#include "sim/check/kernel/synchronization/thread_clock.h"

namespace mgpu::sim::kernel {
namespace {

ThreadClock ClockOf(uint32_t block, Time time) {
  ThreadClock clock;
  clock.Set(block, BlockTimes(time));
  return clock;
}

Time TimeOf(const ThreadClock& clock, uint32_t block) {
  const BlockTimes* times = clock.Find(block);
  return times == nullptr ? 0 : times->Of(0);
}

TEST(Flags, ACounterCarriesEveryBlockThatUpdatedIt) {
  constexpr uint32_t kBlocks = 5000;
  Flags flags;
  ThreadClock halfway;
  for (uint32_t block = 0; block < kBlocks; ++block) {
    if (block == kBlocks / 2) halfway = flags.Read({8, 12});
    flags.Update({8, 12}, ClockOf(block, block + 1));
  }
  const ThreadClock all = flags.Read({8, 12});
  for (uint32_t block = 0; block < kBlocks; ++block) {
    ASSERT_EQ(TimeOf(all, block), block + 1);
    ASSERT_EQ(TimeOf(halfway, block), block < kBlocks / 2 ? block + 1 : 0);
  }
  EXPECT_TRUE(flags.Read({12, 16}).empty());
}

TEST(Flags, AStoreReplacesOnlyTheWordsThatItFills) {
  Flags flags;
  flags.Store({0, 8}, ClockOf(1, 5));
  flags.Store({0, 4}, ClockOf(2, 6));
  flags.Store({5, 6}, ClockOf(2, 6));
  EXPECT_EQ(TimeOf(flags.Read({0, 4}), 1), 0);
  EXPECT_EQ(TimeOf(flags.Read({0, 4}), 2), 6);
  EXPECT_EQ(TimeOf(flags.Read({4, 5}), 1), 5);
}

TEST(Flags, PastTheirLimitLoseNoOrder) {
  constexpr uint32_t kWords = 70'000;
  Flags flags;
  for (uint32_t word = 0; word < kWords; ++word) {
    flags.Store({4 * word, 4 * word + 4}, ClockOf(0, word + 1));
  }
  for (uint32_t word = 0; word < kWords; ++word) {
    ASSERT_GT(TimeOf(flags.Read({4 * word, 4 * word + 4}), 0), word);
  }
}

}  // namespace
}  // namespace mgpu::sim::kernel
