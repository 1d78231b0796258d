#include "tools/timeline/history.h"

#include <limits>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "runtime/trace/trace_file.h"

namespace mgpu::tools {
namespace {

using Json = nlohmann::json;

SourceLine SourceOf(const Json& place) {
  return {place.value("file", ""), place.value("line", uint32_t{0})};
}

class Reader {
 public:
  void Add(const Json& event) {
    const std::string category = event.value("cat", "");
    if (category == "call" && event.at("ph") == "B") AddCall(event);
    if (category == "finding") AddFinding(event);
  }

  History Finish(size_t most_steps) && {
    for (Step& step : history_.steps)
      step.has_finding = named_.contains(step.id);
    std::erase_if(history_.steps, [&](const Step& step) {
      return !step.has_finding && unordering_.contains(step.id);
    });
    std::vector<Step> kept;
    size_t remaining = history_.steps.size();
    for (Step& step : history_.steps) {
      if (remaining-- <= most_steps || step.has_finding)
        kept.push_back(std::move(step));
    }
    history_.steps_left_out = history_.steps.size() - kept.size();
    history_.steps = std::move(kept);
    return std::move(history_);
  }

 private:
  static std::string HostLane(const Json& event) {
    return Format("host thread {}", event.at("tid").get<int>());
  }

  void AddCall(const Json& event) {
    const Json& call = event.at("args");
    const std::string role = call.at("role");
    const std::string stream = call.at("stream");
    const bool on_host = stream.empty() || role == "host-wait";
    history_.steps.push_back({
        .id = call.at("call"),
        .awaits = call.at("awaits"),
        .lane = on_host ? HostLane(event) : stream,
        .on_host = on_host,
        .is_work = role == "work",
        .is_wait = role.ends_with("-wait"),
        .label = call.at("label"),
        .source = SourceOf(call),
    });
    if (role == "other") unordering_.insert(history_.steps.back().id);
  }

  void AddFinding(const Json& event) {
    const Json& report = event.at("args");
    TracedFinding finding = {report.at("kind"), report.at("severity"),
                             event.at("name"), report.at("advice")};
    for (const Json& note : report.at("notes")) {
      TracedFinding::Note shown = {
          note.at("text"), note.value("call", uint64_t{0}),
          SourceOf(note.value("host", Json::object())),
          SourceOf(note.value("kernel", Json::object()))};
      if (shown.step == 0 && note.contains("host")) {
        // The host's own load or store is no call, so the trace has it only
        // here.
        shown.step = next_access_id_--;
        history_.steps.push_back({.id = shown.step,
                                  .lane = HostLane(event),
                                  .on_host = true,
                                  .is_work = true,
                                  .label = shown.text,
                                  .source = shown.on_host});
      }
      named_.insert(shown.step);
      finding.notes.push_back(std::move(shown));
    }
    history_.findings.push_back(std::move(finding));
  }

  History history_;
  std::set<uint64_t> named_;       // By a finding.
  std::set<uint64_t> unordering_;  // Calls that neither queue nor wait.
  uint64_t next_access_id_ = std::numeric_limits<uint64_t>::max();
};

}  // namespace

Result<History> ReadHistory(std::string_view trace, size_t most_steps) {
  if (trace.empty()) return History{};
  Reader reader;
  try {
    // Each event is dropped once it is read, so a long trace is never held
    // whole.
    const Json top = Json::parse(
        trace, [&](int depth, Json::parse_event_t what, Json& json) {
          if (depth != 2 || what != Json::parse_event_t::object_end)
            return true;
          reader.Add(json);
          return false;
        });
    if (const int version = top.at("version"); version > kTraceVersion) {
      return Fail(Kind::kUnsupported,
                  "the trace has version {}, and this mgpu reads up to {}",
                  version, kTraceVersion);
    }
  } catch (const Json::exception& error) {
    return Fail(Kind::kInvalidArgument,
                "this is not a trace that mgpu wrote: {}", error.what());
  }
  return std::move(reader).Finish(most_steps);
}

}  // namespace mgpu::tools
