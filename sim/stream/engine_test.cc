// Progress and deadlock, under each schedule.

#include "sim/stream/engine.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

#include "sim/stream/test_rig.h"

namespace mgpu::sim {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class EngineTest : public ::testing::TestWithParam<Schedule> {
 protected:
  explicit EngineTest(int idle_ms = TestRig::kNeverIdle)
      : rig_({.schedule = GetParam(), .idle_ms = idle_ms}) {}

  void Queue(int stream, std::function<Progress()> quantum) {
    const std::lock_guard lock(rig_.engine);
    rig_.Queue(*streams_[stream], std::move(quantum));
  }

  void QueueGate(int stream, Progress while_closed) {
    Queue(stream, [this, while_closed] {
      ++spins_;
      return open_ ? Progress::kFinished : while_closed;
    });
  }

  void QueueOpening(int stream) {
    Queue(stream, [this] {
      open_ = true;
      return Progress::kFinished;
    });
  }

  void Synchronize(int stream) {
    const std::lock_guard lock(rig_.engine);
    rig_.streams.Synchronize(*streams_[stream]);
  }

  // Long enough for a waiting thread to look for a deadlock several times.
  void AwaitManySpins() const {
    while (spins_ < 100) std::this_thread::yield();
  }

  std::atomic<bool> open_ = false;
  std::atomic<int> spins_ = 0;
  TestRig rig_;
  const std::array<std::shared_ptr<Stream>, 2> streams_ = {
      rig_.streams.CreateStream(0), rig_.streams.CreateStream(0)};
};

TEST_P(EngineTest, ASpinningKernelLetsWorkRunThatNobodyWaitsFor) {
  for (const Progress spin :
       {Progress::kParkedOnDevice, Progress::kParkedOnHost, Progress::kPolling,
        Progress::kBusy}) {
    open_ = false;
    QueueGate(0, spin);
    QueueOpening(1);
    Synchronize(0);
    EXPECT_TRUE(open_);
  }
  EXPECT_THAT(rig_.findings.Kinds(), IsEmpty());
}

TEST_P(EngineTest, ABlockedThreadHoldsUpNoOtherAndIsNoDeadlock) {
  for (const Progress spin : {Progress::kParkedOnDevice, Progress::kBusy}) {
    open_ = false;
    spins_ = 0;
    QueueGate(0, spin);
    std::thread waiter([this] { Synchronize(0); });
    AwaitManySpins();
    QueueOpening(1);
    waiter.join();
    EXPECT_TRUE(open_);
  }
  EXPECT_THAT(rig_.findings.Kinds(), IsEmpty());
}

TEST_P(EngineTest, AThreadThatWaitsForInputMayStillHelp) {
  std::array<int, 2> pipe_ends;
  ASSERT_EQ(pipe(pipe_ends.data()), 0);
  std::thread helper([&] {
    char byte = 0;
    if (read(pipe_ends[0], &byte, 1) == 0) QueueOpening(1);
  });
  Queue(0, [&] {
    if (++spins_ == 100) close(pipe_ends[1]);
    return open_ ? Progress::kFinished : Progress::kParkedOnDevice;
  });
  Synchronize(0);
  EXPECT_THAT(rig_.findings.Kinds(), IsEmpty());
  helper.join();
  close(pipe_ends[0]);
}

TEST_P(EngineTest, ASpinOnHostMemoryIsNeverADeadlock) {
  QueueGate(0, Progress::kParkedOnDevice);
  Queue(1, [this] {
    open_ = spins_ >= 100;
    return open_ ? Progress::kFinished : Progress::kParkedOnHost;
  });
  Synchronize(0);
  EXPECT_THAT(rig_.findings.Kinds(), IsEmpty());
}

TEST_P(EngineTest, ReportsADeadlockOnceNoThreadCanHelp) {
  QueueGate(0, Progress::kParkedOnDevice);
  QueueOpening(0);
  // One thread waits for the device, and one for that thread.
  std::thread([this] { Synchronize(0); }).join();
  EXPECT_THAT(rig_.findings.Kinds(), ElementsAre("deadlock"));
}

TEST_P(EngineTest, AHostThatPollsThroughCallsSeesProgress) {
  QueueOpening(0);
  for (uint64_t i = 0; i <= Scheduler::kMaxLateness; ++i) Synchronize(1);
  EXPECT_TRUE(open_);
}

TEST_P(EngineTest, ALongChainOfWaitsNeedsNoDeepStack) {
  QueueGate(0, Progress::kParkedOnHost);
  const std::lock_guard lock(rig_.engine);
  std::shared_ptr<Stream> last = streams_[0];
  for (int i = 0; i < 100'000; ++i) {
    std::shared_ptr<Stream> next = rig_.streams.CreateStream(0);
    rig_.streams.Wait(*next, *last);
    last = std::move(next);
  }
  open_ = true;
  rig_.streams.Synchronize(*last);
  EXPECT_THAT(rig_.engine.scheduler().busy(), IsEmpty());
}

TEST_P(EngineTest, ExitRunsWhatItCanAndDoesNotWait) {
  Queue(0, [] { return Progress::kBusy; });
  QueueOpening(1);
  Queue(1, [] { return Progress::kParkedOnHost; });
  const std::lock_guard lock(rig_.engine);
  rig_.engine.Exit();
  EXPECT_TRUE(open_);
}

class IdleEngineTest : public EngineTest {
 protected:
  IdleEngineTest() : EngineTest(/*idle_ms=*/1) {}
};

TEST_P(IdleEngineTest, AHostThatPollsMemorySeesProgress) {
  for (int round = 0; round < 3; ++round) {
    std::atomic<bool> done = false;
    open_ = false;
    QueueGate(0, Progress::kParkedOnHost);
    Queue(0, [&] {
      done = true;
      return Progress::kFinished;
    });
    EXPECT_FALSE(done);
    open_ = true;
    while (!done) std::this_thread::yield();
  }
}

const auto kSchedules =
    ::testing::Values(Schedule::kEager, Schedule::kLazy, Schedule::kRandom);
INSTANTIATE_TEST_SUITE_P(Schedules, EngineTest, kSchedules);
INSTANTIATE_TEST_SUITE_P(Schedules, IdleEngineTest, kSchedules);

}  // namespace
}  // namespace mgpu::sim
