// A search must find what a linear one does, at a cost that hardly grows with
// the history.

#include "sim/check/order/history.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <memory>
#include <random>
#include <tuple>
#include <vector>

namespace mgpu::sim::order {
namespace {

using Access = std::shared_ptr<const BufferAccess>;

ByteSet Strided(uint64_t first, uint64_t width, uint64_t stride, int rows) {
  ByteSet bytes;
  for (int row = 0; row < rows; ++row, first += stride) {
    bytes.Add(ByteRange{first, first + width});
  }
  return bytes;
}

// Operations that write pageable memory.
struct Program {
  StreamClock Join(const std::vector<StreamClock>& clocks) const {
    StreamClock all;
    for (const StreamClock& clock : clocks) chains.Join(all, clock);
    return all;
  }

  std::vector<Touch> Races(const ByteSet& bytes, const StreamClock& clock,
                           size_t limit = 8) const {
    return history.Unordered(nullptr, Use::kWritten, bytes, clock, limit);
  }

  Access Add(const ByteSet& bytes, const StreamClock& clock) {
    BufferAccess access{operation, {}, clock.epoch(), clock};
    access.footprint[Use::kWritten] = bytes;
    Access added = std::make_shared<const BufferAccess>(access);
    history.Add(added);
    return added;
  }

  // Runs a write that must race with nothing.
  void Write(const ByteSet& bytes, StreamClock& stream) {
    stream = chains.Start(stream);
    EXPECT_TRUE(Races(bytes, stream).empty());
    Add(bytes, stream);
  }

  Chains chains;
  History history{chains};
  std::shared_ptr<const TrackedOperation> operation =
      std::make_shared<TrackedOperation>();
};

// Quadratic work would grow 8 times for each operation.
void ExpectLittleGrowth(const std::function<void(Program&, int)>& run) {
  const auto work_of_each = [&](int size) {
    Program program;
    run(program, size);
    return 1.0 * program.history.work() / size;
  };
  EXPECT_LT(work_of_each(4096), 1.5 * work_of_each(512));
}

void WriteColumns(Program& program, int columns, int streams, int step) {
  std::vector<StreamClock> clocks(streams);
  for (int i = 0; i < 3 * columns; ++i) {
    program.Write(Strided(i * step % columns * 4, 4, columns * 4, 8),
                  clocks[i % streams]);
  }
}

TEST(HistoryTest, ColumnsCostLittleInAnyOrderAndOnAnyStreams) {
  for (const int step : {1, 197}) {
    ExpectLittleGrowth([=](Program& p, int n) { WriteColumns(p, n, 2, step); });
    ExpectLittleGrowth(
        [=](Program& p, int n) { WriteColumns(p, n, n / 8, step); });
  }
}

TEST(HistoryTest, WindowsThatSlideCostLittleBesideAnotherStream) {
  ExpectLittleGrowth([](Program& program, int size) {
    size *= 8;  // So that even the smaller is too much for the grid.
    std::vector<StreamClock> streams(2);
    for (int i = 0; i < size; ++i) {
      program.Write(Strided(i % 2 * 2 * size + i, 4096, 0, 1), streams[i % 2]);
    }
  });
}

TEST(HistoryTest, ATouchThatIsReplacedOverAndOverCrowdsNothing) {
  ExpectLittleGrowth([](Program& program, int size) {
    std::vector<StreamClock> streams(2);
    for (int i = 0; i < size; ++i) {
      program.Write(Strided(256 * i + 4, 4, 64, 4), streams[0]);
      program.Write(Strided(0, 4, 256 * size, 2), streams[1]);
    }
  });
}

TEST(HistoryTest, AWideJoinIsSearchedOnceForAllBranchesAfterIt) {
  ExpectLittleGrowth([](Program& program, int size) {
    std::vector<StreamClock> streams(size);
    for (int i = 0; i < size; ++i) {
      program.Write(Strided(i, 1, 0, 1), streams[i]);
    }
    const StreamClock all = program.Join(streams);
    for (int i = 0; i < size; ++i) {
      EXPECT_TRUE(
          program.Races(Strided(0, size, 0, 1), program.chains.Start(all))
              .empty());
    }
  });
}

TEST(HistoryTest, TheLatestHolderOfALockStandsForAllBeforeIt) {
  ExpectLittleGrowth([](Program& program, int size) {
    for (int i = 0; i < size; ++i) {
      const ByteSet lock = Strided(0, 4, 0, 1);
      StreamClock clock = program.chains.Start({});
      while (const auto release = program.history.AnyUnordered(
                 nullptr, Use::kWritten, lock, clock)) {
        program.chains.Join(clock, release->access->clock);
      }
      program.Add(lock, clock);
    }
  });
}

TEST(HistoryTest, KnowsWhetherAnotherDeviceHasTouches) {
  Program program;
  const auto is_shared = [&](int device) {
    return program.history.MayBeSharedWithOtherDevices(nullptr, device);
  };
  program.Add(Strided(0, 1, 0, 1), program.chains.Start({}));
  EXPECT_FALSE(is_shared(0));
  EXPECT_TRUE(is_shared(1));
  program.operation =
      std::make_shared<TrackedOperation>(TrackedOperation{.device = 1});
  program.Add(Strided(1, 1, 0, 1), program.chains.Start({}));
  EXPECT_TRUE(is_shared(0));
}

TEST(HistoryTest, FindsWhatALinearSearchFindsInTheSameOrder) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    std::mt19937 random(seed);
    Program program;
    Chains& chains = program.chains;
    std::vector<StreamClock> streams(2 << seed % 4 * 2);
    std::vector<Access> accesses;
    for (int i = 0; i < 600; ++i) {
      StreamClock& clock = streams[random() % streams.size()];
      if (random() % 3 == 0) {
        chains.Join(clock, streams[random() % streams.size()]);
      }
      clock.FollowHost(chains.now());
      clock = chains.Start(clock);
      // No two start alike, so none replaces another. The long ones are too
      // much for the grid.
      const ByteSet bytes =
          random() % 4 == 0
              ? Strided(i * 7 % 1024 + random() % 64 * 1024, 1 << 15, 0, 1)
              : Strided(i * 7 % 1024, 1 + random() % (1 << seed),
                        512 << random() % 6, 1 + random() % 6);
      std::vector<Access> expected = accesses;
      std::erase_if(expected, [&](const Access& other) {
        return chains.HappensBefore(other->epoch, clock) ||
               other->footprint[Use::kWritten].Intersection(bytes).empty();
      });
      std::ranges::sort(expected, {}, [](const Access& access) {
        const ByteRange hull = access->footprint[Use::kWritten].Hull();
        return std::tuple(std::bit_width(hull.size() - 1), hull.begin);
      });
      ASSERT_EQ(
          program.history.AnyUnordered(nullptr, Use::kWritten, bytes, clock)
              .has_value(),
          !expected.empty());
      for (const size_t limit : {SIZE_MAX, size_t{2}}) {
        expected.resize(std::min(expected.size(), limit));
        ASSERT_TRUE(std::ranges::equal(program.Races(bytes, clock, limit),
                                       expected, {}, &Touch::access))
            << "seed " << seed << ", operation " << i;
      }
      accesses.push_back(program.Add(bytes, clock));
      if (random() % 50 != 0) continue;
      chains.Await(accesses[random() % accesses.size()]->clock);
      while (const auto last = chains.Settle(chains.now())) {
        program.history.Forget(*last);
      }
    }
  }
}

}  // namespace
}  // namespace mgpu::sim::order
