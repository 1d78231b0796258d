#include "sim/check/kernel/synchronization/thread_clock.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <random>
#include <vector>

#include "sim/check/kernel/synchronization/block_times.h"
#include "sim/check/kernel/synchronization/lane_groups.h"
#include "sim/check/kernel/synchronization/message.h"
#include "sim/kernel/lanes.h"

namespace mgpu::sim::kernel {
namespace {

constexpr uint32_t kThreads = 12;
constexpr std::array<uint32_t, 14> kBlocks = {
    0, 1, 2, 3, 5, 16, 17, 21, 64, 85, 1000, 1001, 1 << 20, UINT32_MAX};

// A clock, and the table that it should equal.
struct Twin {
  static Twin Random(std::mt19937& random, Time now) {
    Twin twin;
    const uint32_t block = random() % kBlocks.size();
    BlockTimes times(random() % now);
    twin.table[block].fill(times.all());
    for (uint32_t first = random() % 4, end; first < kThreads;
         first = end + random() % 3) {
      end = std::min<uint32_t>(kThreads, first + 1 + random() % 4);
      const Time time = now - random() % 3;
      times.Append(first, end, time);
      std::fill_n(&twin.table[block][first], end - first,
                  std::max(time, times.all()));
    }
    twin.clock = {kBlocks[block], times};
    return twin;
  }
  void Join(const Twin& other) {
    clock.Join(other.clock);
    for (uint32_t block = 0; block < kBlocks.size(); ++block) {
      for (uint32_t thread = 0; thread < kThreads; ++thread) {
        table[block][thread] =
            std::max(table[block][thread], other.table[block][thread]);
      }
    }
  }
  bool Agrees() const {
    for (uint32_t block = 0; block < kBlocks.size(); ++block) {
      const BlockTimes* times = clock.Find(kBlocks[block]);
      for (uint32_t first = 0; first < kThreads; ++first) {
        Time least = UINT32_MAX;
        for (uint32_t last = first; last < kThreads; ++last) {
          least = std::min(least, table[block][last]);
          if (least != (times != nullptr ? times->Least(first, last + 1) : 0))
            return false;
        }
      }
    }
    return true;
  }

  ThreadClock clock;
  std::array<std::array<Time, kThreads>, kBlocks.size()> table = {};
};

TEST(ThreadClock, ForksAndJoinsGiveTheMaximumOfEachThread) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the test must repeat.
  std::mt19937 random(1);
  std::vector<Twin> twins(8);
  for (Time now = 3; now < 20'000; ++now) {
    Twin& twin = twins[random() % twins.size()];
    const Twin& other = twins[random() % twins.size()];
    const uint32_t choice = random() % 32;
    if (choice == 0) {
      twin = {};
    } else if (choice < 6) {
      twin = other;
    } else {
      twin.Join(choice < 18 ? other : Twin::Random(random, now));
    }
    ASSERT_TRUE(twin.Agrees()) << now;
  }
}

TEST(ClockSum, KnowsWhatAnyOfItsClocksDid) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the test must repeat.
  std::mt19937 random(1);
  std::vector<Twin> twins(8);
  Twin all;
  ClockSum sum;
  for (Time now = 3; now < 1000; ++now) {
    twins[random() % twins.size()].Join(Twin::Random(random, now));
    const Twin& added = twins[random() % twins.size()];
    sum.Add(added.clock);
    all.Join(added);
    for (uint32_t block = 0; block < kBlocks.size(); ++block) {
      const uint32_t thread = random() % kThreads;
      const Time time = all.table[block][thread];
      const auto knows = [&](Time then) {
        return sum.Knows({kBlocks[block], then, 0, Mode::kRead, false}, thread);
      };
      ASSERT_FALSE(knows(time));
      ASSERT_TRUE(time == 0 || knows(time - 1));
    }
  }
}

TEST(ThreadClock, TheExternalOrderIsNoBlock) {
  ThreadClock clock(0, BlockTimes(7));
  EXPECT_FALSE(clock.external());
  clock.Join(ThreadClock::External());
  EXPECT_TRUE(clock.external());
  EXPECT_EQ(clock.Find(0)->all(), 7);
  EXPECT_EQ(ThreadClock::External().Find(0), nullptr);
}

TEST(LaneGroups, SplitWhereLanesDifferAndMergeWhereTheyAgree) {
  constexpr uint32_t kLanes = 200;
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the test must repeat.
  std::mt19937 random(1);
  LaneGroups groups(kLanes);
  std::array<Time, kLanes> table = {};
  for (Time now = 1; now < 500; ++now) {
    LaneMask lanes;
    for (uint32_t lane = random() % kLanes; lane < kLanes;
         lane += 1 + random() % now) {
      lanes.Add(lane);
      table[lane] += now;
    }
    groups.Update(lanes,
                  [&](Message& own) { own.fences.at[Reach::kBlock] += now; });
    for (uint32_t lane = 0; lane < kLanes; ++lane) {
      ASSERT_EQ(groups.Of(lane).fences.at[Reach::kBlock], table[lane]);
    }
  }
  groups.Update(LaneMask::First(kLanes), [](Message& own) { own = {}; });
  EXPECT_EQ(groups.LanesLike(0), LaneMask::First(kLanes));
}

}  // namespace
}  // namespace mgpu::sim::kernel
