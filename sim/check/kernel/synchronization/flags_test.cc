#include "sim/check/kernel/synchronization/flags.h"

#include <gtest/gtest.h>

#include <cstdint>

#include "sim/check/kernel/synchronization/thread_clock.h"

namespace mgpu::sim::kernel {
namespace {

ThreadClock ClockOf(uint32_t block, Time time) {
  return {block, BlockTimes(time)};
}

Time TimeOf(const ThreadClock& clock, uint32_t block) {
  const BlockTimes* times = clock.Find(block);
  return times == nullptr ? 0 : times->Of(0);
}

// Flags that one thread accesses, with the device's scope.
class DeviceFlags : public testing::Test {
 protected:
  static Released Everywhere(const ThreadClock& clock) {
    Released released;
    for (const Reach reach : kReaches) released[reach] = clock;
    return released;
  }
  ThreadClock Read(ByteRange range) {
    return flags_.Read(range, {order_, lanes_}).Within(Reach::kDevice);
  }
  void Store(ByteRange range, const ThreadClock& clock) {
    flags_.Store(range, {order_, lanes_}, Everywhere(clock));
  }
  void Update(ByteRange range, const ThreadClock& clock) {
    flags_.Update(range, {order_, lanes_}, Everywhere(clock));
  }

  Time now_ = 0;
  ThreadOrder order_{1, WaveWidth(32), &now_};
  LaneMask lanes_ = LaneMask::First(1);
  Flags flags_;
};

TEST_F(DeviceFlags, ACounterCarriesEveryBlockThatUpdatedIt) {
  constexpr uint32_t kBlocks = 5000;
  ThreadClock halfway;
  for (uint32_t block = 0; block < kBlocks; ++block) {
    if (block == kBlocks / 2) halfway = Read({8, 12});
    Update({8, 12}, ClockOf(block, block + 1));
  }
  const ThreadClock all = Read({8, 12});
  for (uint32_t block = 0; block < kBlocks; ++block) {
    ASSERT_EQ(TimeOf(all, block), block + 1);
    ASSERT_EQ(TimeOf(halfway, block), block < kBlocks / 2 ? block + 1 : 0);
  }
  EXPECT_TRUE(Read({12, 16}).empty());
}

TEST_F(DeviceFlags, AStoreReplacesOnlyTheWordsThatItFills) {
  Store({0, 8}, ClockOf(1, 5));
  Store({0, 4}, ClockOf(2, 6));
  Store({5, 6}, ClockOf(2, 6));
  EXPECT_EQ(TimeOf(Read({0, 4}), 1), 0);
  EXPECT_EQ(TimeOf(Read({0, 4}), 2), 6);
  EXPECT_EQ(TimeOf(Read({4, 5}), 1), 5);
}

TEST_F(DeviceFlags, PastTheirLimitLoseNoOrder) {
  constexpr uint32_t kWords = 70'000;
  for (uint32_t word = 0; word < kWords; ++word) {
    Store({4 * word, 4 * word + 4}, ClockOf(0, word + 1));
  }
  EXPECT_TRUE(flags_.overflowed());
  for (uint32_t word = 0; word < kWords; ++word) {
    ASSERT_GT(TimeOf(Read({4 * word, 4 * word + 4}), 0), word);
  }
}

}  // namespace
}  // namespace mgpu::sim::kernel
