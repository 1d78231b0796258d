// Rules E1 to E7, on events.

#include <cstdint>

#include "conformance/harness/gate.h"
#include "conformance/harness/program.h"
#include "conformance/harness/test.h"
#include "conformance/kernels/kernels.h"
#include "conformance/suite/fixtures.h"
#include "mgpu/mgpu.h"

namespace mgpu::conformance {
namespace {

constexpr const char* kHipLeavesItOpen =
    "HIP does not define a second record of a pending event";

CONFORMANCE_TEST(E1, HoldsAllEarlierWork) {
  uint32_t* results = p.RegisteredWords(2);
  MgpuStream stream = p.NewStream();
  p.Store(&results[0], 1, stream);
  const Gate gate = p.Close(stream);
  p.Store(&results[1], 2, stream);
  MgpuEvent event = p.Record(stream);
  EXPECT_WAITS(gate, p.Synchronize(event));
  EXPECT_EQ(results[0], 1);
  EXPECT_EQ(results[1], 2);
}

CONFORMANCE_TEST(E1, HoldsTheStreamsWaits) {
  uint32_t* result = p.RegisteredWords();
  MgpuStream relay = p.NewStream();
  const auto [producer, gate] = HeldStore(p, result);
  p.Wait(relay, p.Record(producer));
  MgpuEvent event = p.Record(relay);
  EXPECT_WAITS(gate, p.Synchronize(event));
  EXPECT_EQ(*result, 1);
}

CONFORMANCE_TEST(E1, LeavesOutLaterWork) {
  uint32_t* word = p.DeviceWords();
  uint32_t* result = p.RegisteredWords();
  MgpuStream consumer = p.NewStream();
  const auto [producer, event] = RecordedStore(p, word);
  p.Close(producer);
  p.Wait(consumer, event);
  p.Copy(result, word, consumer);
  p.Synchronize(consumer);
  EXPECT_EQ(*result, 1);
}

CONFORMANCE_TEST(E2, LaterWorkWaitsAndTheHostDoesNot) {
  uint32_t* word = p.DeviceWords();
  uint32_t* results = p.RegisteredWords(2);
  MgpuStream consumer = p.NewStream();
  const auto [producer, gate] = HeldStore(p, word);
  p.Wait(consumer, p.Record(producer));
  p.Copy(&results[0], word, consumer);
  p.Mix(&results[1], word, 2, consumer);
  EXPECT_WAITS(gate, p.Synchronize(consumer));
  EXPECT_EQ(results[0], 1);
  EXPECT_EQ(results[1], kernels::Mixed(0, 1, 2));
}

CONFORMANCE_TEST(E2, EarlierWorkDoesNotWait) {
  uint32_t* result = p.RegisteredWords();
  MgpuStream producer = p.NewStream();
  MgpuStream consumer = p.NewStream();
  const Gate first = p.Close(consumer);
  p.Store(result, 1, consumer);
  MgpuEvent before_wait = p.Record(consumer);
  p.Close(producer);
  p.Wait(consumer, p.Record(producer));
  first.Open();
  p.Synchronize(before_wait);
  EXPECT_EQ(*result, 1);
}

CONFORMANCE_TEST(E2, EveryWaiterOfOneEventWaits) {
  uint32_t* word = p.DeviceWords();
  uint32_t* results = p.RegisteredWords(2);
  MgpuStream first = p.NewStream();
  MgpuStream second = p.NewStream();
  const auto [producer, gate] = HeldStore(p, word);
  MgpuEvent event = p.Record(producer);
  p.Wait(first, event);
  p.Wait(second, event);
  p.Copy(&results[0], word, first);
  p.Copy(&results[1], word, second);
  EXPECT_WAITS(gate, p.Synchronize(second));
  p.Synchronize(first);
  EXPECT_EQ(results[0], 1);
  EXPECT_EQ(results[1], 1);
}

CONFORMANCE_TEST(E2, AWaitIgnoresARecordThatFollowsIt) {
  uint32_t* result = p.RegisteredWords();
  MgpuStream producer = p.NewStream();
  MgpuStream consumer = p.NewStream();
  MgpuEvent event = p.Record(producer);
  p.Synchronize(event);
  const Gate before_wait = p.Close(consumer);
  p.Wait(consumer, event);
  p.Store(result, 1, consumer);
  p.Close(producer);
  p.Record(event, producer);
  before_wait.Open();
  p.Synchronize(consumer);
  EXPECT_EQ(*result, 1);
}

CONFORMANCE_TEST(E3, WaitsForTheLastRecordedOperation) {
  uint32_t* result = p.RegisteredWords();
  MgpuStream stream = p.NewStream();
  p.Store(result, 1, stream);
  const Gate gate = p.Close(stream);
  MgpuEvent event = p.Record(stream);
  EXPECT_WAITS(gate, p.Synchronize(event));
  EXPECT_EQ(*result, 1);
}

CONFORMANCE_TEST(E3, DoesNotWaitForLaterWork) {
  uint32_t* result = p.RegisteredWords();
  const auto [stream, event] = RecordedStore(p, result);
  p.Close(stream);
  p.Synchronize(event);
  EXPECT_EQ(*result, 1);
}

CONFORMANCE_TEST(E4, TheNewWorkIsHeld) {
  uint32_t* result = p.RegisteredWords();
  const auto [stream, event] = RecordedStore(p, result);
  p.Synchronize(event);
  const Gate gate = p.Close(stream);
  p.Store(result, 2, stream);
  p.Record(event, stream);
  EXPECT_WAITS(gate, p.Synchronize(event));
  EXPECT_EQ(*result, 2);
}

CONFORMANCE_TEST(E4, TheOldWorkIsDropped) {
  if (p.IsHip()) GTEST_SKIP() << kHipLeavesItOpen;
  uint32_t* result = p.RegisteredWords();
  MgpuStream held = p.NewStream();
  MgpuStream other = p.NewStream();
  p.Close(held);
  MgpuEvent event = p.Record(held);
  p.Store(result, 1, other);
  p.Record(event, other);
  p.Synchronize(event);
  EXPECT_EQ(*result, 1);
}

CONFORMANCE_TEST(E4, AQueuedWaitKeepsTheOldWork) {
  if (p.IsHip()) GTEST_SKIP() << kHipLeavesItOpen;
  uint32_t* word = p.DeviceWords();
  uint32_t* result = p.RegisteredWords();
  MgpuStream consumer = p.NewStream();
  MgpuStream idle = p.NewStream();
  const auto [producer, gate] = HeldStore(p, word);
  MgpuEvent event = p.Record(producer);
  p.Wait(consumer, event);
  p.Copy(result, word, consumer);
  p.Record(event, idle);
  EXPECT_WAITS(gate, p.Synchronize(consumer));
  EXPECT_EQ(*result, 1);
}

// The simulator warns of the waits in these two.
CONFORMANCE_TEST(E5, NeitherTheHostNorAStreamWaits) {
  uint32_t* result = p.RegisteredWords();
  MgpuStream stream = p.NewStream();
  MgpuEvent event = p.NewEvent();
  p.Synchronize(event);
  p.Wait(stream, event);
  p.Store(result, 1, stream);
  p.Synchronize(stream);
  EXPECT_EQ(*result, 1);
}

// A runtime that hands a pending event out again fails here.
CONFORMANCE_TEST(E5, ANewEventInheritsNothingFromADestroyedOne) {
  constexpr int kMoreThanAPoolHolds = 1100;
  MgpuStream stream = p.NewStream();
  const Gate gate = p.Close(stream);
  p.Destroy(p.Record(stream));
  for (int i = 0; i < kMoreThanAPoolHolds; ++i) p.Synchronize(p.NewEvent());
  EXPECT_WAITS(gate, p.Synchronize(stream));
}

CONFORMANCE_TEST(E6, AWaitOutlivesItsEvent) {
  uint32_t* word = p.DeviceWords();
  uint32_t* result = p.RegisteredWords();
  MgpuStream consumer = p.NewStream();
  const auto [producer, gate] = HeldStore(p, word);
  MgpuEvent event = p.Record(producer);
  p.Wait(consumer, event);
  p.Destroy(event);
  p.Copy(result, word, consumer);
  EXPECT_WAITS(gate, p.Synchronize(consumer));
  EXPECT_EQ(*result, 1);
}

CONFORMANCE_TEST(E6, AnEventOutlivesItsStream) {
  uint32_t* result = p.RegisteredWords();
  const auto [stream, gate] = HeldStore(p, result);
  MgpuEvent event = p.Record(stream);
  p.Destroy(stream, gate);
  EXPECT_WAITS(gate, p.Synchronize(event));
  EXPECT_EQ(*result, 1);
}

CONFORMANCE_TEST(E7, TheHostDoesNotWaitForTheSlotsNextUse) {
  uint32_t* result = p.RegisteredWords();
  const auto [stream, event] = RecordedStore(p, result);
  p.Synchronize(stream);
  p.Close(stream);
  p.Synchronize(event);
  EXPECT_EQ(*result, 1);
}

CONFORMANCE_TEST(E7, AStreamDoesNotWaitManyCyclesLater) {
  constexpr uint32_t kCycles = 300;  // More than a byte counts.
  uint32_t* word = p.DeviceWords();
  uint32_t* result = p.RegisteredWords();
  MgpuStream stream = p.NewStream();
  MgpuStream waiter = p.NewStream();
  p.Store(word, 0, stream);
  MgpuEvent event = p.Record(stream);
  for (uint32_t cycle = 1; cycle <= kCycles; ++cycle) {
    p.Synchronize(stream);
    const Gate gate = p.Close(stream);
    p.Wait(waiter, event);
    p.Store(result, cycle, waiter);
    p.Synchronize(waiter);
    ASSERT_EQ(*result, cycle);
    gate.Open();
  }
}

}  // namespace
}  // namespace mgpu::conformance
