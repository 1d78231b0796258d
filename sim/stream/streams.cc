#include "sim/stream/streams.h"

#include <utility>

#include "runtime/call.h"
#include "runtime/finding.h"
#include "support/format.h"

namespace mgpu::sim {
namespace {

WaitScope ScopeOf(const Event& event) {
  return {WaitScope::Of::kEvent, static_cast<int64_t>(event.id)};
}

WaitScope ScopeOf(const Stream& stream) {
  return {WaitScope::Of::kStream, stream.id()};
}

void WarnIfUnrecorded(const Event& event, FindingSink& findings) {
  if (event.recorded) return;
  findings.Report(
      {.kind = Kind::kUnrecordedEvent,
       .severity = Severity::kWarning,
       .summary = Format("event #{} has not been recorded, so a wait for it "
                         "orders nothing",
                         event.id),
       .notes = {{"waited for", CurrentCall()}},
       .advice = "Record the event first: a later record does not count."});
}

}  // namespace

Streams::Streams(Engine& engine, int devices, bool null_stream_blocks)
    : engine_(engine),
      null_stream_blocks_(null_stream_blocks),
      devices_(devices) {}

std::shared_ptr<Stream> Streams::CreateStream(int device) {
  engine_.observer().OnStreamCreated(++streams_, device);
  return std::make_shared<Stream>(streams_, device);
}

Stream& Streams::NullStream(int device) {
  std::shared_ptr<Stream>& stream = devices_[device].null_stream;
  if (stream == nullptr) {
    stream = std::make_shared<Stream>(-device, device);
    engine_.observer().OnStreamCreated(-device, device);
  }
  return *stream;
}

void Streams::Destroy(const Stream& stream) {
  engine_.observer().OnStreamDestroyed(stream.id());
}

void Streams::Destroy(const Event& event) {
  engine_.observer().OnEventDestroyed(event.id);
}

void Streams::Queue(Stream& stream, std::unique_ptr<Work> work) {
  QueueOnly(stream, std::move(work));
  const Marker queued = stream.Mark();
  engine_.Advance();
  if (const Slot* slot = queued.Pending()) slot->work->OutliveCall();
}

void Streams::QueueOnly(Stream& stream, std::unique_ptr<Work> work) {
  OrderWithNullStream(stream);
  work->operation.id = ++operations_;
  work->operation.stream = stream.id();
  work->operation.call = CurrentCall();
  engine_.observer().OnQueued(work->operation);
  engine_.scheduler().Queue(stream, std::move(work));
}

void Streams::Record(Event& event, Stream& stream) {
  OrderWithNullStream(stream);
  event.recorded = stream.Mark();
  engine_.observer().OnRecord(event.id, stream.id());
}

void Streams::Wait(Stream& stream, const Event& event) {
  WarnIfUnrecorded(event, engine_.findings());
  OrderWithNullStream(stream);
  engine_.observer().OnStreamWait(stream.id(), ScopeOf(event));
  if (event.recorded) engine_.scheduler().QueueWait(stream, *event.recorded);
}

void Streams::Wait(Stream& stream, Stream& other) {
  OrderWithNullStream(stream);
  engine_.observer().OnStreamWait(stream.id(), ScopeOf(other));
  engine_.scheduler().QueueWait(stream, other.Mark());
}

void Streams::Synchronize(Stream& stream) {
  if (stream.id() <= 0) OrderWithNullStream(stream);
  const std::shared_ptr<Stream> kept = stream.shared_from_this();
  const Marker marker = stream.Mark();
  HostWait(ScopeOf(stream), {&marker, 1});
  kept->EndCycleIfIdle();
}

void Streams::Synchronize(const Event& event) {
  WarnIfUnrecorded(event, engine_.findings());
  const Marker marker = event.recorded.value_or(Marker());
  HostWait(ScopeOf(event), {&marker, 1});
  if (marker.stream != nullptr) marker.stream->EndCycleIfIdle();
}

void Streams::SynchronizeDevice(std::optional<int> device) {
  HostWait(device ? WaitScope{WaitScope::Of::kDevice, *device}
                  : WaitScope{WaitScope::Of::kAllDevices},
           MarkBusyStreams(device));
}

// Rule V4.
void Streams::OrderWithNullStream(Stream& stream) {
  if (!null_stream_blocks_) return;
  DeviceState& device = devices_[stream.device()];
  if (&stream == device.null_stream.get()) {
    ++device.null_work;
    engine_.observer().OnStreamWait(stream.id(),
                                    {WaitScope::Of::kDevice, stream.device()});
    for (const Marker& marker : MarkBusyStreams(stream.device())) {
      engine_.scheduler().QueueWait(stream, marker);
    }
  } else if (stream.null_work_seen != device.null_work) {
    stream.null_work_seen = device.null_work;
    engine_.observer().OnStreamWait(stream.id(), ScopeOf(*device.null_stream));
    engine_.scheduler().QueueWait(stream, device.null_stream->Mark());
  }
}

std::vector<Marker> Streams::MarkBusyStreams(std::optional<int> device) const {
  std::vector<Marker> markers;
  for (const std::shared_ptr<Stream>& stream : engine_.scheduler().busy()) {
    if (!device || stream->device() == device)
      markers.push_back(stream->Mark());
  }
  return markers;
}

void Streams::HostWait(WaitScope scope, std::span<const Marker> markers) {
  const uint64_t wait = ++host_waits_;
  engine_.observer().OnHostWaitBegin(wait, scope);
  engine_.Wait(markers);
  engine_.observer().OnHostWaitEnd(wait);
  engine_.Advance();
}

}  // namespace mgpu::sim
