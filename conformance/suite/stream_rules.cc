// Rules S1 to S5, on streams, and T1 and T2, on threads.

#include <array>
#include <cstdint>
#include <thread>
#include <vector>

#include "conformance/harness/gate.h"
#include "conformance/harness/program.h"
#include "conformance/harness/test.h"
#include "conformance/kernels/kernels.h"
#include "conformance/suite/fixtures.h"
#include "mgpu/mgpu.h"

namespace mgpu::conformance {
namespace {

using kernels::Mixed;

CONFORMANCE_TEST(S1, KernelsRunInOrder) {
  constexpr uint32_t kLaunches = 16;
  uint32_t* counter = p.DeviceWords();
  uint32_t* tickets = p.RegisteredWords(kLaunches);
  MgpuStream stream = p.NewStream();
  const Gate gate = p.Close(stream);
  for (uint32_t i = 0; i < kLaunches; ++i)
    p.Stamp(counter, tickets + i, stream);
  gate.Open();
  p.Synchronize(stream);
  for (uint32_t i = 0; i < kLaunches; ++i) EXPECT_EQ(tickets[i], i);
}

CONFORMANCE_TEST(S1, CopiesAndFillsKeepTheirPlaceAmongKernels) {
  uint32_t* first = p.DeviceWords();
  uint32_t* second = p.DeviceWords();
  uint32_t* result = p.RegisteredWords();
  const auto [stream, gate] = HeldStore(p, first);
  p.Copy(second, first, stream);
  p.abi().Memset32(first, 2, 1, stream);
  p.Mix(second, first, 3, stream);
  p.Copy(result, second, stream);
  gate.Open();
  p.Synchronize(stream);
  EXPECT_EQ(*result, Mixed(1, 2, 3));
}

CONFORMANCE_TEST(S2, WorkSeesWhatTheHostWrote) {
  uint32_t* registered = p.RegisteredWords();
  uint32_t* shared = p.HostSharedWords();
  MgpuStream stream = p.NewStream();
  *registered = 1;
  *shared = 2;
  p.Mix(registered, shared, 3, stream);
  p.Synchronize(stream);
  EXPECT_EQ(*registered, Mixed(1, 2, 3));
}

CONFORMANCE_TEST(S2, WorkFollowsWhatTheHostWaitedFor) {
  uint32_t* word = p.DeviceWords();
  uint32_t* result = p.RegisteredWords();
  MgpuStream producer = p.NewStream();
  MgpuStream consumer = p.NewStream();
  p.Store(word, 1, producer);
  p.Synchronize(producer);
  p.Copy(result, word, consumer);
  p.Synchronize(consumer);
  EXPECT_EQ(*result, 1);
}

CONFORMANCE_TEST(S2, ArgumentsAreCopiedDuringTheCall) {
  uint32_t* results = p.RegisteredWords(2);
  MgpuStream stream = p.NewStream();
  const uint32_t* to = p.ForKernel(results);
  uint32_t value = 1;
  const uint32_t count = 1;
  const Gate gate = p.Close(stream);
  p.Launch(p.device().kernels.store, 1, stream, {&to, &value, &count});
  ++to;
  value = 2;
  gate.Open();
  p.Synchronize(stream);
  EXPECT_EQ(results[0], 1);
  EXPECT_EQ(results[1], 0);
}

CONFORMANCE_TEST(S3, WaitsForQueuedWork) {
  uint32_t* result = p.RegisteredWords();
  const auto [stream, gate] = HeldStore(p, result);
  EXPECT_WAITS(gate, p.Synchronize(stream));
  EXPECT_EQ(*result, 1);
}

CONFORMANCE_TEST(S3, WaitsForWhatTheStreamWaitsFor) {
  uint32_t* result = p.RegisteredWords();
  MgpuStream waiter = p.NewStream();
  const auto [producer, gate] = HeldStore(p, result);
  p.Wait(waiter, p.Record(producer));
  EXPECT_WAITS(gate, p.Synchronize(waiter));
  EXPECT_EQ(*result, 1);
}

CONFORMANCE_TEST(S4, AHeldStreamDoesNotStopAnother) {
  uint32_t* result = p.RegisteredWords();
  MgpuStream held = p.NewStream();
  MgpuStream other = p.NewStream();
  p.Close(held);
  p.Store(result, 1, other);
  p.Synchronize(other);
  EXPECT_EQ(*result, 1);
}

CONFORMANCE_TEST(S4, StreamsMayFinishInTheReverseOrder) {
  uint32_t* counter = p.DeviceWords();
  uint32_t* tickets = p.RegisteredWords(2);
  const std::array streams = {p.NewStream(), p.NewStream()};
  const std::array gates = {p.Close(streams[0]), p.Close(streams[1])};
  p.Stamp(counter, &tickets[0], streams[0]);
  p.Stamp(counter, &tickets[1], streams[1]);
  for (const int i : {1, 0}) {
    gates[i].Open();
    p.Synchronize(streams[i]);
  }
  EXPECT_EQ(tickets[1], 0);
  EXPECT_EQ(tickets[0], 1);
}

CONFORMANCE_TEST(S5, QueuedWorkStillRuns) {
  uint32_t* result = p.RegisteredWords();
  const auto [stream, gate] = HeldStore(p, result);
  MgpuEvent done = p.Record(stream);
  p.Destroy(stream, gate);
  gate.Open();
  p.Synchronize(done);
  EXPECT_EQ(*result, 1);
}

// A runtime that hands a busy stream out again fails here.
CONFORMANCE_TEST(S5, NeitherTheHostNorANewStreamWaits) {
  if (p.IsHip()) GTEST_SKIP() << "HIP's StreamDestroy may wait";
  constexpr int kMoreThanAPoolHolds = 40;
  MgpuStream stream = p.NewStream();
  const Gate gate = p.Close(stream);
  MgpuEvent done = p.Record(stream);
  p.Destroy(stream);
  for (int i = 0; i < kMoreThanAPoolHolds; ++i) {
    MgpuStream fresh = p.NewStream();
    p.Synchronize(fresh);
    p.Destroy(fresh);
  }
  EXPECT_WAITS(gate, p.Synchronize(done));
}

CONFORMANCE_TEST(T1, HandlesPassBetweenThreads) {
  uint32_t* word = nullptr;
  uint32_t* result = p.RegisteredWords();
  MgpuStream producer = nullptr;
  MgpuEvent stored = nullptr;
  std::thread([&] {
    word = p.DeviceWords();
    producer = p.NewStream();
  }).join();
  const Gate gate = p.Close(producer);
  std::thread([&] {
    p.Store(word, 1, producer);
    stored = p.Record(producer);
  }).join();
  MgpuStream consumer = p.NewStream();
  p.Wait(consumer, stored);
  p.Copy(result, word, consumer);
  std::thread([&] {
    EXPECT_WAITS(gate, p.Synchronize(consumer));
    p.Destroy(stored);
    p.Free(word, consumer);
  }).join();
  EXPECT_EQ(*result, 1);
}

CONFORMANCE_TEST(T1, AWaitingThreadDoesNotStopOthers) {
  constexpr uint32_t kRounds = 20;
  uint32_t* result = p.RegisteredWords();
  MgpuStream held = p.NewStream();
  MgpuStream other = p.NewStream();
  const Gate gate = p.Close(held);
  std::thread waiter([&] { p.Synchronize(held); });
  for (uint32_t round = 1; round <= kRounds; ++round) {
    std::this_thread::yield();
    p.Store(result, round, other);
    p.Synchronize(other);
    EXPECT_EQ(*result, round);
  }
  gate.Open();
  waiter.join();
}

CONFORMANCE_TEST(T1, ManyThreadsCallAtOnce) {
  constexpr uint32_t kThreads = 8;
  constexpr uint32_t kRounds = 20;
  uint32_t* counter = p.DeviceWords();
  uint32_t* total = p.RegisteredWords();
  MgpuStream shared = p.NewStream();
  const auto work = [&] {
    uint32_t* word = p.DeviceWords();
    uint32_t* ticket = p.DeviceWords();
    uint32_t* result = p.RegisteredWords();
    for (uint32_t round = 1; round <= kRounds; ++round) {
      MgpuStream own = p.NewStream();
      p.Store(word, round, own);
      MgpuEvent stored = p.Record(own);
      p.Wait(shared, stored);
      p.Destroy(stored);
      p.Destroy(own);
      p.Stamp(counter, ticket, shared);
      p.Copy(result, word, shared);
      p.Synchronize(shared);
      EXPECT_EQ(*result, round);
    }
  };
  std::vector<std::thread> threads(kThreads);
  for (std::thread& thread : threads) thread = std::thread(work);
  for (std::thread& thread : threads) thread.join();
  p.Copy(total, counter, shared);
  p.Synchronize(shared);
  EXPECT_EQ(*total, kThreads * kRounds);
}

// Runs `test` while the main thread is on device 1, whose null stream is held
// behind a gate. Waiting for the null stream thus shows a thread's device.
void WithDevice1Held(Program& p, void (*test)(Program&, const Gate&)) {
  REQUIRE_FUNCTION(SetDefaultDevice);
  if (p.device().settings.devices < 2)
    GTEST_SKIP() << "it needs two devices; see --devices";
  p.abi().SetDefaultDevice(1);
  Device second = p.device();
  second.kernels = second.LoadKernels();
  {
    Program there(second);
    there.WarmUp(second.kernels);
    const Gate gate = there.Close(nullptr);
    test(there, gate);
    gate.Open();
    there.Synchronize(MgpuStream{});
  }
  p.abi().ModuleUnload(second.kernels.module);
  p.abi().SetDefaultDevice(0);
}

CONFORMANCE_TEST(T2, AWorkerThatChoseNoneHasTheMainThreads) {
  WithDevice1Held(p, [](Program& there, const Gate& gate) {
    std::thread([&] {
      EXPECT_WAITS(gate, there.Synchronize(MgpuStream{}));
    }).join();
  });
}

CONFORMANCE_TEST(T2, AWorkersChoiceIsItsAlone) {
  WithDevice1Held(p, [](Program& there, const Gate& gate) {
    std::thread([&] {
      there.abi().SetDefaultDevice(0);
      there.Synchronize(MgpuStream{});
    }).join();
    EXPECT_WAITS(gate, there.Synchronize(MgpuStream{}));
  });
}

}  // namespace
}  // namespace mgpu::conformance
