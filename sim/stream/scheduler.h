// Decides what runs when.

#ifndef MGPU_SIM_STREAM_SCHEDULER_H_
#define MGPU_SIM_STREAM_SCHEDULER_H_

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "runtime/backend.h"
#include "sim/stream/observer.h"
#include "sim/stream/plan.h"
#include "sim/stream/schedule_log.h"
#include "sim/stream/stream.h"
#include "sim/stream/work.h"

namespace mgpu::sim {

// Starts the slots that are ready, in the order that a `Plan` gives, and tells
// the observer as each operation starts, pauses and finishes. It knows neither
// threads nor the clock, so a plan and a sequence of calls give one run. Its
// caller holds a lock around it.
class Scheduler {
 public:
  struct Listeners {
    Observer* observer = nullptr;  // Not null.
    Timeline* timeline = nullptr;
    const ScheduleLog* log = nullptr;
    // Called between two quanta. Others may use the scheduler meanwhile.
    std::function<void()> between_quanta = [] {};
    // Once it returns false, a kernel has one quantum a turn.
    std::function<bool()> has_time = [] { return true; };
    // Told whether `unfinished()` has any, when that may have changed.
    std::function<void(bool)> on_unfinished = [](bool) {};
  };

  // Why a waiting host got nowhere, if it did not.
  enum class Stall : uint8_t {
    kNone,
    kForOthers,  // Until the host writes memory, or another caller goes on.
    kOnDevice,   // All that can run spins on memory that only work can write.
  };

  // However late its plan makes it, a ready operation runs once the host has
  // gone on this many times since its call. That bounds the queues, and lets a
  // host that polls through calls see progress.
  static constexpr uint64_t kMaxLateness = 1024;

  Scheduler(Plan plan, Listeners listeners);
  ~Scheduler();

  // These two take a slot and run nothing.
  void Queue(Stream& stream, std::unique_ptr<Work> work);
  void QueueWait(Stream& stream, const Marker& awaited);

  // Runs what the plan puts before the host's next step.
  void Advance();

  // For a host that waits: first `Need` each marker, then `Push` until none is
  // pending. Each push does a bounded amount of work.
  void Need(const Marker& marker);
  Stall Push();

  // Runs everything until it ends, parks or has had its share of time.
  void Drain();
  // The same, but goes on while there is time and a kernel computes. Without
  // `may_resume`, it leaves the kernels that have already started alone.
  void DrainToEnd(bool may_resume);

  // The kernels that have had a quantum and not ended, in the order of calls.
  const std::map<OperationId, Slot*>& unfinished() const { return unfinished_; }
  // Those of them that no caller is running.
  const std::deque<Slot*>& paused() const { return paused_; }
  void AbandonPaused();

  // Those with a slot that is not complete.
  const std::vector<std::shared_ptr<Stream>>& busy() const { return busy_; }
  // Whether a caller is between two quanta of a kernel.
  bool running() const { return running_ != 0; }
  // Grows whenever work is queued or gets anywhere.
  uint64_t changes() const { return changes_; }
  // How often `Advance` was called.
  uint64_t host_steps() const { return host_steps_; }

 private:
  using Slots = std::map<OperationId, Slot*>;

  struct Round {
    bool finished = false;  // Some kernel did.
    bool on_host = false;   // Some kernel parked on host-visible memory.
  };

  Slot& Append(Stream& stream);
  void MakeReady(Slot& slot);
  bool StartReady(bool host_waits);
  bool StartLate(bool host_waits);
  bool StartUnneeded();
  void Start(Slots& from, Slots::iterator position, bool had_choice);
  Progress RunTurn(Slot& slot);
  Round ResumePaused(size_t limit);
  void Finish(Slot& slot);
  bool CompleteFinished();
  void Complete(Slot& slot);

  const Plan plan_;
  const Listeners listeners_;
  std::vector<std::shared_ptr<Stream>> busy_;

  // A slot whose signals have all come is in one of these, or is running.
  Slots ready_;
  Slots late_;
  Slots late_and_needed_;
  std::deque<Slot*> paused_;
  std::vector<Slot*> finished_;  // Has run, and is not yet complete.

  Slots unfinished_;
  std::vector<Slot*> completing_;  // Scratch.
  int running_ = 0;
  uint64_t changes_ = 0;
  uint64_t host_steps_ = 0;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_STREAM_SCHEDULER_H_
