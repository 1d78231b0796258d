// The cases of the slot model in which such runtimes have gone wrong. A copy to
// pageable memory is their post action: its last step, out of a staging buffer,
// is done by the host.

#include <cstdint>

#include "conformance/harness/gate.h"
#include "conformance/harness/program.h"
#include "conformance/harness/test.h"
#include "conformance/suite/fixtures.h"
#include "mgpu/mgpu.h"

namespace mgpu::conformance {
namespace {

CONFORMANCE_TEST(Slot, AnEventOnAnEmptyStreamIsComplete) {
  MgpuStream stream = p.NewStream();
  MgpuStream waiter = p.NewStream();
  MgpuEvent event = p.Record(stream);
  const Gate gate = p.Close(stream);
  p.Synchronize(event);
  p.Wait(waiter, event);
  p.Synchronize(waiter);
  EXPECT_WAITS(gate, p.Synchronize(stream));
}

CONFORMANCE_TEST(Slot, EventsCompleteAStreamPieceByPiece) {
  uint32_t* results = p.RegisteredWords(2);
  MgpuStream stream = p.NewStream();
  const Gate first_gate = p.Close(stream);
  p.Store(&results[0], 1, stream);
  MgpuEvent first = p.Record(stream);
  const Gate second_gate = p.Close(stream);
  p.Store(&results[1], 2, stream);
  MgpuEvent second = p.Record(stream);
  const Gate last_gate = p.Close(stream);
  EXPECT_WAITS(first_gate, p.Synchronize(first));
  EXPECT_EQ(results[0], 1);
  EXPECT_WAITS(second_gate, p.Synchronize(second));
  EXPECT_EQ(results[1], 2);
  p.Synchronize(first);
  EXPECT_WAITS(last_gate, p.Synchronize(stream));
}

CONFORMANCE_TEST(Slot, AnEventOnTheLastSlotEndsTheCycle) {
  uint32_t* result = p.RegisteredWords();
  const auto [stream, event] = RecordedStore(p, result);
  p.Synchronize(event);
  const Gate gate = p.Close(stream);
  p.Store(result, 2, stream);
  p.Synchronize(event);
  EXPECT_WAITS(gate, p.Synchronize(stream));
  EXPECT_EQ(*result, 2);
}

CONFORMANCE_TEST(Slot, AnOldEventMayNameASlotPastTheEnd) {
  uint32_t* result = p.RegisteredWords();
  MgpuStream stream = p.NewStream();
  for (uint32_t i = 1; i <= 100; ++i) p.Store(result, i, stream);
  MgpuEvent event = p.Record(stream);
  p.Synchronize(stream);
  p.Close(stream);
  p.Synchronize(event);
  EXPECT_EQ(*result, 100);
}

CONFORMANCE_TEST(Slot, AnEventRunsThePostActionOfItsOwnSlot) {
  uint32_t* word = p.DeviceWords();
  uint32_t pageable = 0;
  MgpuStream stream = p.NewStream();
  p.Store(word, 1, stream);
  p.Copy(&pageable, word, stream);
  MgpuEvent event = p.Record(stream);
  const Gate gate = p.Close(stream);
  p.Synchronize(event);
  EXPECT_EQ(pageable, 1);
  gate.Open();
  p.Synchronize(stream);
}

CONFORMANCE_TEST(Slot, APostActionRunsOnce) {
  uint32_t* word = p.DeviceWords();
  uint32_t pageable = 0;
  MgpuStream stream = p.NewStream();
  p.Store(word, 1, stream);
  p.Copy(&pageable, word, stream);
  MgpuEvent event = p.Record(stream);
  p.Store(word, 2, stream);
  p.Synchronize(event);
  pageable = 3;
  p.Synchronize(event);
  p.Synchronize(stream);
  EXPECT_EQ(pageable, 3);
}

CONFORMANCE_TEST(Slot, PostActionsRunInOrder) {
  uint32_t* word = p.DeviceWords();
  uint32_t pageable = 0;
  MgpuStream stream = p.NewStream();
  for (const uint32_t value : {1, 2, 3}) {
    p.Store(word, value, stream);
    p.Copy(&pageable, word, stream);
  }
  p.Synchronize(stream);
  EXPECT_EQ(pageable, 3);
}

// The wait needs two signals: the event's, and that of the slot before it.
CONFORMANCE_TEST(Slot, AWaitAlsoFollowsItsOwnStream) {
  MgpuStream producer = p.NewStream();
  MgpuStream consumer = p.NewStream();
  const Gate own = p.Close(consumer);
  const Gate foreign = p.Close(producer);
  p.Wait(consumer, p.Record(producer));
  foreign.Open();
  p.Synchronize(producer);
  EXPECT_WAITS(own, p.Synchronize(consumer));
}

CONFORMANCE_TEST(Slot, AWaitKeepsItsSignalWhenTheSlotIsReused) {
  uint32_t* word = p.DeviceWords();
  uint32_t* result = p.RegisteredWords();
  MgpuStream producer = p.NewStream();
  MgpuStream consumer = p.NewStream();
  const Gate before_wait = p.Close(consumer);
  const Gate before_store = p.Close(producer);
  p.Store(word, 1, producer);
  p.Wait(consumer, p.Record(producer));
  p.Copy(result, word, consumer);
  before_store.Open();
  p.Synchronize(producer);
  p.Close(producer);
  p.Close(producer);
  before_wait.Open();
  p.Synchronize(consumer);
  EXPECT_EQ(*result, 1);
}

CONFORMANCE_TEST(Slot, AStreamWaitsOnAnEventWhoseStreamIsDestroyed) {
  uint32_t* word = p.DeviceWords();
  uint32_t* result = p.RegisteredWords();
  MgpuStream consumer = p.NewStream();
  const auto [producer, gate] = HeldStore(p, word);
  MgpuEvent event = p.Record(producer);
  p.Destroy(producer, gate);
  p.Wait(consumer, event);
  p.Copy(result, word, consumer);
  EXPECT_WAITS(gate, p.Synchronize(consumer));
  EXPECT_EQ(*result, 1);
}

CONFORMANCE_TEST(Slot, AStreamWaitsOnItsOwnEvent) {
  uint32_t* result = p.RegisteredWords();
  MgpuStream stream = p.NewStream();
  const Gate gate = p.Close(stream);
  p.Wait(stream, p.Record(stream));
  p.Store(result, 1, stream);
  EXPECT_WAITS(gate, p.Synchronize(stream));
  EXPECT_EQ(*result, 1);
}

}  // namespace
}  // namespace mgpu::conformance
