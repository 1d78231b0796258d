#include "runtime/trace/trace.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "runtime/report/json_string.h"
#include "runtime/report/place.h"
#include "runtime/report/render.h"
#include "support/format.h"

namespace mgpu {
namespace {

using Role = TracedCall::Role;

// Host threads' tracks come first in a viewer.
constexpr int kFirstStreamTrack = 100'000;

std::string_view NameOf(Role role) {
  switch (role) {
    case Role::kWork:
      return "work";
    case Role::kRecord:
      return "record";
    case Role::kStreamWait:
      return "stream-wait";
    case Role::kHostWait:
      return "host-wait";
    case Role::kOther:
      break;
  }
  return "other";
}

bool IsQueued(Role role) {
  return role == Role::kWork || role == Role::kRecord ||
         role == Role::kStreamWait;
}

}  // namespace

Trace::Trace(std::unique_ptr<TraceFile> file)
    : file_(std::move(file)), start_(std::chrono::steady_clock::now()) {}

void Trace::BeginCall(const TracedCall& call) {
  const Call& current = CurrentCall();
  const Place& place = PlaceOf(current.return_address);
  const std::lock_guard lock(mutex_);
  const int track = HostTrack();
  const std::shared_ptr<Item> awaited = Awaited(call);
  Add('B', track, Now(),
      Format(
          R"("cat":"call","name":"{}","args":{{"call":{},"role":"{}","label":{},"stream":{},"awaits":{},"file":{},"line":{},"function":{}}})",
          current.function, current.number, NameOf(call.role),
          JsonString(call.label), JsonString(call.stream),
          awaited ? awaited->call : 0, JsonString(place.file), place.line,
          JsonString(place.function)));
  if (call.role == Role::kHostWait) host_waits_[current.number] = awaited;
  if (!IsQueued(call.role)) return;
  Lane& lane = LaneOf(call.stream);
  lane.last = std::make_shared<Item>(
      Item{current.number, call.role, call.label, lane.track, awaited});
  lane.undrawn.push_back(lane.last);
  if (call.role == Role::kWork) work_[current.number] = {lane.last, &lane};
  if (call.role == Role::kRecord) recorded_[call.event] = lane.last;
  Advance(lane);
}

void Trace::EndCall(const TracedCall& call, bool succeeded) {
  const uint64_t number = CurrentCall().number;
  if (call.role == Role::kWork && !succeeded) OperationFinished(number);
  const std::lock_guard lock(mutex_);
  const int track = HostTrack();
  if (const auto wait = host_waits_.extract(number);
      wait && wait.mapped() && wait.mapped()->drawn) {
    DrawArrow(*wait.mapped(), track, Now());
  }
  Add('E', track, Now(),
      Format(R"("cat":"call","args":{{"failed":{}}})", !succeeded));
}

void Trace::OperationStarted(uint64_t call_number) {
  const std::lock_guard lock(mutex_);
  if (const auto work = work_.find(call_number); work != work_.end())
    Start(*work->second.first);
}

void Trace::OperationFinished(uint64_t call_number) {
  const std::lock_guard lock(mutex_);
  const auto work = work_.extract(call_number);
  if (!work) return;
  const auto& [item, lane] = work.mapped();
  // Work that failed, or had nothing to do, never starts and leaves no slice.
  item->role = Role::kOther;
  Advance(*lane);
}

void Trace::Mark(const Finding& finding) {
  const std::string fields =
      Format(R"("cat":"finding","name":{},"s":"g","args":{})",
             JsonString(Headline(finding)), RenderJson(finding));
  const std::lock_guard lock(mutex_);
  const int track = HostTrack();
  Add('i', track, Now(), fields);
}

void Trace::DrawWorkWhenQueued() {
  const std::lock_guard lock(mutex_);
  work_is_timed_ = false;
}

double Trace::Now() {
  // Strictly rising, so that a viewer ties each arrow to the right slice.
  constexpr double kTick = 0.002;
  const std::chrono::duration<double, std::micro> elapsed =
      std::chrono::steady_clock::now() - start_;
  latest_ = std::max(elapsed.count(), latest_ + kTick);
  return latest_;
}

int Trace::NewTrack(int number, std::string_view name) {
  file_->Add(Format(
      R"({{"ph":"M","name":"thread_name","pid":1,"tid":{},"args":{{"name":{}}}}})",
      number, JsonString(name)));
  return number;
}

int Trace::HostTrack() {
  const auto [entry, is_new] = host_tracks_.try_emplace(gettid());
  if (is_new) {
    entry->second = NewTrack(host_tracks_.size(),
                             Format("host thread {}", host_tracks_.size()));
  }
  return entry->second;
}

Trace::Lane& Trace::LaneOf(const std::string& stream) {
  const auto [entry, is_new] = lanes_.try_emplace(stream);
  if (is_new)
    entry->second.track = NewTrack(kFirstStreamTrack + lanes_.size(), stream);
  return entry->second;
}

std::shared_ptr<Trace::Item> Trace::Awaited(const TracedCall& call) {
  if (call.role == Role::kHostWait && !call.stream.empty())
    return LaneOf(call.stream).last;
  if (call.role != Role::kHostWait && call.role != Role::kStreamWait)
    return nullptr;
  const auto record = recorded_.find(call.event);
  return record == recorded_.end() ? nullptr : record->second;
}

void Trace::Add(char phase, int track, double time, std::string_view fields) {
  file_->Add(Format(R"({{"ph":"{}","pid":1,"tid":{},"ts":{:.3f},{}}})", phase,
                    track, time, fields));
}

void Trace::Start(Item& item) {
  if (std::exchange(item.started, true)) return;
  Add('B', item.track, Now(),
      Format(R"("cat":"queued","name":{},"args":{{"call":{}}})",
             JsonString(item.label), item.call));
  item.time = Now();
}

void Trace::Finish(Item& item) {
  if (item.awaited)
    DrawArrow(*std::exchange(item.awaited, nullptr), item.track, item.time);
  if (item.started) {
    item.time = Now();
    Add('E', item.track, Now(), R"("cat":"queued")");
  }
  item.drawn = true;
}

void Trace::DrawArrow(const Item& from, int track, double time) {
  if (!from.started) return;
  const std::string fields =
      Format(R"("cat":"wait","name":"wait","id":{})", ++arrows_);
  Add('s', from.track, from.time, fields);
  Add('f', track, time, fields + R"(,"bp":"e")");
}

void Trace::Advance(Lane& lane) {
  std::vector<Lane*> lanes = {&lane};
  while (!lanes.empty()) {
    Lane* current = lanes.back();
    lanes.pop_back();
    while (!current->undrawn.empty()) {
      Item& item = *current->undrawn.front();
      if (item.role == Role::kWork && work_is_timed_) break;
      if (item.awaited && !item.awaited->drawn) {
        std::vector<Lane*>& waiters = item.awaited->waiters;
        if (waiters.empty() || waiters.back() != current)
          waiters.push_back(current);
        break;
      }
      if (item.role != Role::kOther) Start(item);
      Finish(item);
      work_.erase(item.call);
      lanes.insert(lanes.end(), item.waiters.begin(), item.waiters.end());
      current->undrawn.pop_front();
    }
  }
}

}  // namespace mgpu
