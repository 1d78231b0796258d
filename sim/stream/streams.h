// Streams and events, with the order that docs/reference/ordering.md gives
// them.

#ifndef MGPU_SIM_STREAM_STREAMS_H_
#define MGPU_SIM_STREAM_STREAMS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim/stream/engine.h"
#include "sim/stream/observer.h"
#include "sim/stream/stream.h"
#include "sim/stream/work.h"

namespace mgpu::sim {

struct Event {
  EventId id = 0;
  int device = 0;
  std::optional<Marker> recorded;  // A wait without one gives a warning.
};

// Each method has its effect on the slots and tells the engine's observer, so
// the two cannot disagree. Call them with the engine locked. Those that queue
// work or make the host wait may let go of the lock, and then other threads may
// destroy their arguments: they take what they need before that.
class Streams {
 public:
  // With `null_stream_blocks`, each device's null stream waits for its other
  // streams, and they for it (rule V4).
  Streams(Engine& engine, int devices, bool null_stream_blocks);

  std::shared_ptr<Stream> CreateStream(int device);
  Stream& NullStream(int device);
  void Destroy(const Stream& stream);
  Event CreateEvent(int device = 0) { return {++events_, device}; }
  void Destroy(const Event& event);

  // Queues `work` and lets the schedule decide what runs now.
  void Queue(Stream& stream, std::unique_ptr<Work> work);
  // Queues `work` and runs nothing: a wait or `Engine::Advance` must follow.
  void QueueOnly(Stream& stream, std::unique_ptr<Work> work);

  void Record(Event& event, Stream& stream);
  // `stream` waits for what an event holds, or for another stream's work so
  // far.
  void Wait(Stream& stream, const Event& event);
  void Wait(Stream& stream, Stream& other);

  // The host waits.
  void Synchronize(Stream& stream);
  void Synchronize(const Event& event);
  // For one device, or without one for all.
  void SynchronizeDevice(std::optional<int> device);

 private:
  struct DeviceState {
    std::shared_ptr<Stream> null_stream;
    uint64_t null_work = 0;  // Grows with each use of the null stream.
  };

  void OrderWithNullStream(Stream& stream);
  std::vector<Marker> MarkBusyStreams(std::optional<int> device) const;
  void HostWait(WaitScope scope, std::span<const Marker> markers);

  Engine& engine_;
  const bool null_stream_blocks_;
  std::vector<DeviceState> devices_;
  StreamId streams_ = 0;
  EventId events_ = 0;
  OperationId operations_ = 0;
  uint64_t host_waits_ = 0;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_STREAM_STREAMS_H_
