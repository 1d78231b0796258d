// Draws calls, the work that they queue, and findings on a trace's tracks.

#ifndef MGPU_RUNTIME_TRACE_TRACE_H_
#define MGPU_RUNTIME_TRACE_TRACE_H_

#include <chrono>
#include <cstdint>
#include <deque>
#include <initializer_list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "runtime/backend.h"
#include "runtime/call.h"
#include "runtime/finding.h"
#include "runtime/report/render.h"
#include "runtime/trace/trace_file.h"

namespace mgpu {

// What one call does, in the trace's terms.
struct TracedCall {
  enum class Role {
    kOther,
    kWork,  // A launch, copy or fill.
    kRecord,
    kStreamWait,
    kHostWait,  // For `event`, or for `stream` if there is no event.
  };

  Role role = Role::kOther;
  std::string label;   // Such as: kernel "scale"
  std::string stream;  // Its name, such as "stream #1". Empty if there is none.
  uint64_t event = 0;  // From 1.
};

// Each host thread and each stream has a track. Work is drawn when the backend
// says that it ran, and a record or a wait when the stream gets to it. Nothing
// but `ts` depends on addresses or the clock. Thread-safe.
class Trace final : public Timeline {
 public:
  explicit Trace(std::unique_ptr<TraceFile> file);

  // These bracket the thread's current call.
  void BeginCall(const TracedCall& call);
  void EndCall(const TracedCall& call, bool succeeded);

  void OperationStarted(uint64_t call_number) override;
  void OperationFinished(uint64_t call_number) override;

  void Mark(const Finding& finding);

  // For a backend that does not say when work runs: it is drawn when queued.
  void DrawWorkWhenQueued();

 private:
  using Fields = std::initializer_list<std::pair<const char*, Json>>;
  struct Lane;

  // Something queued on a stream.
  struct Item {
    uint64_t call;
    TracedCall::Role role;
    std::string label;
    int track;
    std::shared_ptr<Item> awaited;  // For a wait, until it is drawn.
    std::vector<Lane*> waiters;  // Lanes that stand still until this is drawn.
    bool started = false;
    bool drawn = false;
    double time = 0;  // A moment within its slice, once it has started.
  };

  struct Lane {
    int track;
    std::deque<std::shared_ptr<Item>> undrawn;
    std::shared_ptr<Item> last;
  };

  double Now();
  int NewTrack(int number, std::string_view name);
  int HostTrack();
  Lane& LaneOf(const std::string& stream);
  std::shared_ptr<Item> Awaited(const TracedCall& call);
  static Json Object(Fields fields, Fields more = {});
  // Adds an event. `args` may be null.
  void Add(const char* phase, int track, double time, Fields fields, Json args);
  void Start(Item& item);
  void Finish(Item& item);
  void DrawArrow(const Item& from, int track, double time);
  // Draws all that is no longer held up, on `lane` and on those that wait for
  // it.
  void Advance(Lane& lane);

  std::mutex mutex_;
  const std::unique_ptr<TraceFile> file_;
  const std::chrono::steady_clock::time_point start_;
  double latest_ = 0;
  bool work_is_timed_ = true;
  uint64_t arrows_ = 0;
  std::map<int64_t, int> host_tracks_;  // By thread.
  std::unordered_map<std::string, Lane> lanes_;
  std::unordered_map<uint64_t, std::shared_ptr<Item>> recorded_;  // By event.
  // By call number: unfinished work, and what a waiting host thread waits for.
  std::unordered_map<uint64_t, std::pair<std::shared_ptr<Item>, Lane*>> work_;
  std::unordered_map<uint64_t, std::shared_ptr<Item>> host_waits_;
};

}  // namespace mgpu

#endif  // MGPU_RUNTIME_TRACE_TRACE_H_
