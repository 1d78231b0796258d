#include "runtime/trace/trace.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "runtime/report/place.h"
#include "runtime/report/render.h"
#include "support/format.h"

namespace mgpu {
namespace {

using Role = TracedCall::Role;

// Host threads' tracks come first in a viewer.
constexpr int kFirstStreamTrack = 100'000;

// In the order of `Role`.
constexpr std::string_view kRoleNames[] = {"other", "work", "record",
                                           "stream-wait", "host-wait"};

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
  Add("B", track, Now(), {{"cat", "call"}, {"name", current.function}},
      Object({{"call", current.number},
              {"role", kRoleNames[static_cast<int>(call.role)]},
              {"label", call.label},
              {"stream", call.stream},
              {"awaits", awaited ? awaited->call : 0},
              {"file", place.file},
              {"line", place.line},
              {"function", place.function}}));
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
  Add("E", track, Now(), {{"cat", "call"}}, Object({{"failed", !succeeded}}));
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
  const std::string headline = Headline(finding);
  Json report = JsonOf(finding);
  const std::lock_guard lock(mutex_);
  const int track = HostTrack();
  Add("i", track, Now(), {{"cat", "finding"}, {"name", headline}, {"s", "g"}},
      std::move(report));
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
  file_->Add(LineOf({{"ph", "M"},
                     {"name", "thread_name"},
                     {"pid", 1},
                     {"tid", number},
                     {"args", {{"name", name}}}}));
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

// Much faster than the library's own braces, which make an array of each pair.
Json Trace::Object(Fields fields, Fields more) {
  Json json = Json::object();
  auto& members = json.get_ref<Json::object_t&>();
  members.reserve(fields.size() + more.size() + 1);  // For "args".
  for (const Fields& list : {fields, more}) {
    for (const auto& [name, value] : list) members.emplace_back(name, value);
  }
  return json;
}

void Trace::Add(const char* phase, int track, double time, Fields fields,
                Json args) {
  Json event = Object({{"ph", phase},
                       {"pid", 1},
                       {"tid", track},
                       {"ts", std::round(time * 1000) / 1000}},
                      fields);
  if (!args.is_null()) event["args"] = std::move(args);
  file_->Add(LineOf(event));
}

void Trace::Start(Item& item) {
  if (std::exchange(item.started, true)) return;
  Add("B", item.track, Now(), {{"cat", "queued"}, {"name", item.label}},
      Object({{"call", item.call}}));
  item.time = Now();
}

void Trace::Finish(Item& item) {
  if (item.awaited)
    DrawArrow(*std::exchange(item.awaited, nullptr), item.track, item.time);
  if (item.started) {
    item.time = Now();
    Add("E", item.track, Now(), {{"cat", "queued"}}, {});
  }
  item.drawn = true;
}

void Trace::DrawArrow(const Item& from, int track, double time) {
  if (!from.started) return;
  const uint64_t id = ++arrows_;
  Add("s", from.track, from.time,
      {{"cat", "wait"}, {"name", "wait"}, {"id", id}}, {});
  Add("f", track, time,
      {{"cat", "wait"}, {"name", "wait"}, {"id", id}, {"bp", "e"}}, {});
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
