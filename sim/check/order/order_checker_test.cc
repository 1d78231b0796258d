// What the checker keeps must not grow with the length of a program.

#include "sim/check/order/order_checker.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bitset>
#include <random>
#include <vector>

#include "runtime/testing/collecting_sink.h"
#include "sim/check/order/range_index.h"

namespace mgpu::sim::order {
namespace {

using Mode = StridedAccess::Mode;

constexpr int kRounds = 2000;

class OrderCheckerTest : public testing::Test {
 protected:
  ~OrderCheckerTest() override { EXPECT_TRUE(findings_.findings().empty()); }

  // Queues and runs a fill of the word at `index`.
  void Fill(StreamId stream, uint64_t index) {
    Run(stream, {.name = "fill", .accesses = {{Mode::kWrite, At(4 * index)}}});
  }

  void Run(StreamId stream, Operation operation) {
    operation.id = ++operations_;
    operation.stream = stream;
    order_.OnQueued(operation);
    order_.OnStart(operation);
    order_.OnFinish(operation);
  }

  MemoryRange At(uint64_t offset) const {
    return {buffer_, buffer_->address() + offset, 4};
  }

  void Wait(StreamId waiter, StreamId stream) {
    order_.OnStreamWait(waiter, {WaitScope::Of::kStream, stream});
  }

  void Synchronize(WaitScope scope) {
    order_.OnHostWaitBegin(1, scope);
    order_.OnHostWaitEnd(1);
  }

  Options options_;
  CollectingSink findings_;
  Memory memory_{options_};
  Buffer* const buffer_ = *memory_.Allocate({.size = 4 * kRounds});
  OrderChecker order_{{options_, findings_}};
  OperationId operations_ = 0;
};

TEST_F(OrderCheckerTest, AwaitedStreamsShareAChainAndLeaveNoHistory) {
  for (int i = 0; i < kRounds; ++i) {
    Fill(i + 1, i);
    Synchronize({WaitScope::Of::kStream, i + 1});
  }
  EXPECT_EQ(order_.chains().count(), 1);
  EXPECT_EQ(order_.history().size(), 0);
}

TEST_F(OrderCheckerTest, ALineOfForksIsOneChainWithoutAnyHostWait) {
  for (int i = 0; i < kRounds; ++i) {
    Wait(i + 2, i + 1);
    Fill(i + 2, i % 10);
  }
  EXPECT_EQ(order_.chains().count(), 1);
  EXPECT_EQ(order_.history().size(), 10);
}

TEST_F(OrderCheckerTest, ForksAndJoinsNeedAChainForEachBranch) {
  constexpr int kBranches = 4;
  for (int i = 0; i < kRounds; ++i) {
    const StreamId first = 2 + i * kBranches;
    for (int branch = 0; branch < kBranches; ++branch) {
      Wait(first + branch, 1);
      Fill(first + branch, branch);
    }
    for (int branch = 0; branch < kBranches; ++branch) Wait(1, first + branch);
  }
  EXPECT_EQ(order_.chains().count(), kBranches);
  EXPECT_LE(order_.history().size(), kBranches * kBranches);
}

TEST_F(OrderCheckerTest, AWaitForTheDeviceTakesInDestroyedStreams) {
  for (int i = 0; i < kRounds; ++i) {
    Fill(i + 1, i);
    order_.OnStreamDestroyed(i + 1);
  }
  EXPECT_EQ(order_.history().size(), kRounds);
  Synchronize({WaitScope::Of::kDevice, 0});
  EXPECT_EQ(order_.history().size(), 0);
}

TEST_F(OrderCheckerTest, ALongLineOfWaitsNeedsNoDeepStack) {
  Fill(1, 0);
  Fill(2, 1);
  for (int i = 0; i < 100 * kRounds; ++i) Wait(3, 1 + i % 2);
  for (int i = 0; i < 100 * kRounds; ++i) Wait(4, 1 + i % 2);
  Fill(3, 0);
  EXPECT_EQ(order_.chains().count(), 2);
}

// Up to some dozen chains, so that the clocks' trees have some depth.
TEST(ChainsTest, AgreeWithPlainSetsOfOperations) {
  constexpr size_t kOperations = 300;
  using Set = std::bitset<kOperations>;
  for (unsigned seed = 0; seed < 6; ++seed) {
    std::mt19937 random(seed);
    Chains chains;
    std::vector<StreamClock> clocks;
    std::vector<Set> sets;
    Set awaited;
    for (size_t i = 0; i < kOperations; ++i) {
      StreamClock before;
      before.FollowHost(chains.now());
      Set set = awaited;
      for (size_t joins = i == 0 ? 0 : random() % 4; joins > 0; --joins) {
        const size_t other = i - 1 - random() % std::min<size_t>(i, 8 << seed);
        chains.Join(before, clocks[other]);
        set |= sets[other];
      }
      clocks.push_back(chains.Start(before));
      sets.push_back(set.set(i));
      if (random() % 40 == 0) {
        const size_t other = random() % (i + 1);
        chains.Await(clocks[other]);
        awaited |= sets[other];
      }
    }
    for (size_t i = 0; i < kOperations; ++i) {
      Set found;
      for (size_t j = 0; j < kOperations; ++j) {
        found[j] = chains.HappensBefore(clocks[j].epoch(), clocks[i]);
      }
      ASSERT_EQ(found, sets[i]) << "seed " << seed << ", operation " << i;
    }
  }
}

void CompareIndexWithLinearSearch(unsigned seed) {
  std::mt19937 random(seed);
  const auto any_range = [&] {
    const uint64_t begin = random() % 4096;
    return ByteRange{begin, begin + 1 + random() % (1 << random() % 11)};
  };
  RangeIndex<int> index;
  std::vector<ByteRange> ranges;
  for (int i = 0; i < 300; ++i) {
    index.Insert(ranges.emplace_back(any_range()), random() % 3, i);
    const ByteRange query = any_range();
    std::vector<int> expected;
    for (int j = 0; j <= i; ++j) {
      if (ranges[j].Overlaps(query)) expected.push_back(j);
    }
    std::vector<int> found;
    index.ForEachOverlap(query, [&](int value) {
      found.push_back(value);
      return true;
    });
    std::ranges::sort(found);
    ASSERT_EQ(found, expected) << "seed " << seed;
  }
}

TEST(RangeIndexTest, FindsWhatALinearSearchFinds) {
  for (unsigned seed = 0; seed < 3; ++seed) CompareIndexWithLinearSearch(seed);
}

}  // namespace
}  // namespace mgpu::sim::order
