#include "sim/stream/scheduler.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "runtime/report/place.h"
#include "support/format.h"

namespace mgpu::sim {
namespace {

// A kernel that never parks may still be waiting for the host, or for another
// stream. So it runs on without a break only while its fuel lasts, and then has
// one quantum a turn.
constexpr int kFuel = 1024;

int FuelFor(Progress progress) {
  if (progress == Progress::kPolling) return 64;
  return progress == Progress::kLooping ? 32 : 1;
}

// Keeps the cost of a call that does not wait apart from the number of kernels
// that are parked.
constexpr size_t kResumedPerStep = 16;

}  // namespace

Scheduler::Scheduler(Plan plan, Listeners listeners)
    : plan_(std::move(plan)), listeners_(std::move(listeners)) {}

// Streams that wait for each other would keep each other alive.
Scheduler::~Scheduler() {
  for (const std::shared_ptr<Stream>& stream : busy_) {
    while (!stream->idle()) stream->CompleteFront();
  }
}

void Scheduler::Queue(Stream& stream, std::unique_ptr<Work> work) {
  Slot& slot = Append(stream);
  slot.work = std::move(work);
  const Operation& operation = slot.work->operation;
  slot.delay = plan_.DelayOf(operation.id);
  slot.queued_at = host_steps_;
  slot.fuel = kFuel;
  if (listeners_.log != nullptr && slot.delay != 0) {
    listeners_.log->Delayed(operation.id, slot.delay);
    if (plan_.named) {
      listeners_.log->Named(operation.id,
                            Format("{} at {}", operation.Describe(),
                                   DescribePlace(operation.call)));
    }
  }
  if (slot.signals_missing == 0) MakeReady(slot);
}

void Scheduler::QueueWait(Stream& stream, const Marker& awaited) {
  Slot* signal = awaited.Pending();
  if (signal == nullptr || signal->stream == &stream) return;
  Slot& slot = Append(stream);
  slot.awaited = awaited;
  ++slot.signals_missing;
  signal->waiters.push_back(&slot);
}

void Scheduler::Advance() {
  ++host_steps_;
  if (busy_.empty()) return;
  CompleteFinished();
  do {
    while (StartReady(false) || StartLate(false)) listeners_.between_quanta();
  } while (ResumePaused(kResumedPerStep).finished);
}

void Scheduler::Need(const Marker& marker) {
  if (marker.Pending() == nullptr) return;
  std::vector<Slot*> tails = {marker.Pending()};
  while (!tails.empty()) {
    Slot* slot = tails.back();
    tails.pop_back();
    for (; slot != nullptr && !slot->needed;
         slot = slot->stream->At(slot->index - 1)) {
      slot->needed = true;
      if (slot->work == nullptr) {
        tails.push_back(slot->awaited.Pending());
      } else {
        late_and_needed_.insert(late_.extract(slot->work->operation.id));
      }
    }
  }
}

Scheduler::Stall Scheduler::Push() {
  if (CompleteFinished() || StartReady(true) || StartLate(true)) {
    return Stall::kNone;
  }
  const uint64_t before = changes_;
  const Round round = ResumePaused(paused_.size());
  // What the host needs is spinning, perhaps on work that nothing waits for.
  if (!round.finished) StartUnneeded();
  if (changes_ != before) return Stall::kNone;
  return round.on_host || running_ != 0 ? Stall::kForOthers : Stall::kOnDevice;
}

void Scheduler::Drain() {
  do {
    while (CompleteFinished() || StartReady(true) || StartLate(true) ||
           StartUnneeded()) {
      listeners_.between_quanta();
    }
  } while (ResumePaused(paused_.size()).finished);
}

void Scheduler::DrainToEnd(bool may_resume) {
  std::deque<Slot*> started;
  if (!may_resume) started.swap(paused_);
  do {
    Drain();
  } while (std::ranges::any_of(paused_, &Slot::is_computing) &&
           listeners_.has_time());
  paused_.insert(paused_.begin(), started.begin(), started.end());
}

void Scheduler::AbandonPaused() {
  for (Slot* slot : std::exchange(paused_, {})) {
    slot->work->Abandon();
    Finish(*slot);
  }
}

Slot& Scheduler::Append(Stream& stream) {
  const bool idle = stream.idle();
  if (idle) {
    stream.busy_index = busy_.size();
    busy_.push_back(stream.shared_from_this());
  }
  ++changes_;
  Slot& slot = stream.Append();
  slot.signals_missing = idle ? 0 : 1;
  return slot;
}

void Scheduler::MakeReady(Slot& slot) {
  Slots& slots = slot.delay != Plan::kLate ? ready_
                 : slot.needed             ? late_and_needed_
                                           : late_;
  slots.emplace(slot.work->operation.id, &slot);
}

bool Scheduler::StartReady(bool host_waits) {
  do {
    for (auto it = ready_.begin(); it != ready_.end(); ++it) {
      if (it->second->delay == 0) {
        Start(ready_, it, !host_waits || std::next(it) != ready_.end());
        return true;
      }
      --it->second->delay;
    }
  } while (host_waits && !ready_.empty());
  return false;
}

bool Scheduler::StartLate(bool host_waits) {
  if (host_waits && !late_and_needed_.empty()) {
    // The last call first, which is as far from eager as the rules allow.
    Start(late_and_needed_, std::prev(late_and_needed_.end()), false);
    return true;
  }
  return !late_.empty() &&
         host_steps_ - late_.begin()->second->queued_at > kMaxLateness &&
         StartUnneeded();
}

bool Scheduler::StartUnneeded() {
  if (late_.empty()) return false;
  Start(late_, late_.begin(), false);
  return true;
}

void Scheduler::Start(Slots& from, Slots::iterator position, bool had_choice) {
  Slot& slot = *position->second;
  from.erase(position);
  ++changes_;
  const Operation& operation = slot.work->operation;
  if (listeners_.log != nullptr)
    listeners_.log->Started(operation.id, had_choice);
  if (listeners_.timeline != nullptr) {
    listeners_.timeline->OperationStarted(operation.call.number);
  }
  slot.work->Start(listeners_.observer->OnStart(operation),
                   plan_.SeedOf(operation.id));
  RunTurn(slot);
}

Progress Scheduler::RunTurn(Slot& slot) {
  ++running_;
  Progress progress = slot.work->Run();
  for (; progress != Progress::kFinished; progress = slot.work->Run()) {
    listeners_.observer->OnPause(slot.work->operation);
    if (unfinished_.try_emplace(slot.work->operation.id, &slot).second) {
      listeners_.on_unfinished(true);
    }
    slot.is_computing =
        progress == Progress::kBusy || progress == Progress::kLooping;
    if (!slot.is_computing && progress != Progress::kPolling) break;
    ++changes_;
    slot.fuel = std::max(slot.fuel - FuelFor(progress), 0);
    listeners_.between_quanta();
    if (slot.fuel == 0 || !listeners_.has_time()) break;
  }
  --running_;
  if (progress == Progress::kFinished) {
    Finish(slot);
  } else {
    paused_.push_back(&slot);
  }
  return progress;
}

Scheduler::Round Scheduler::ResumePaused(size_t limit) {
  Round round;
  for (size_t left = std::min(limit, paused_.size());
       left != 0 && !paused_.empty(); --left) {
    Slot& slot = *paused_.front();
    paused_.pop_front();
    const Progress progress = RunTurn(slot);
    round.finished |= progress == Progress::kFinished;
    round.on_host |= progress == Progress::kParkedOnHost;
  }
  return round;
}

void Scheduler::Finish(Slot& slot) {
  ++changes_;
  const Operation& operation = slot.work->operation;
  if (unfinished_.erase(operation.id) != 0) {
    listeners_.on_unfinished(!unfinished_.empty());
  }
  listeners_.observer->OnFinish(operation);
  if (listeners_.timeline != nullptr) {
    listeners_.timeline->OperationFinished(operation.call.number);
  }
  // Under a seed, one slot in four signals only at the next step.
  if (plan_.SeedOf(operation.id).value_or(1) % 4 == 0) {
    finished_.push_back(&slot);
  } else {
    Complete(slot);
  }
}

bool Scheduler::CompleteFinished() {
  if (finished_.empty()) return false;
  for (Slot* slot : std::exchange(finished_, {})) Complete(*slot);
  ++changes_;
  return true;
}

// A loop, not a recursion: one signal may complete a long chain of waits.
void Scheduler::Complete(Slot& slot) {
  const auto signal = [this](Slot& waiter) {
    if (--waiter.signals_missing != 0) return;
    if (waiter.work == nullptr) {
      completing_.push_back(&waiter);
    } else {
      MakeReady(waiter);
    }
  };
  completing_.push_back(&slot);
  while (!completing_.empty()) {
    const Slot& complete = *completing_.back();
    completing_.pop_back();
    Stream& stream = *complete.stream;
    for (Slot* waiter : complete.waiters) signal(*waiter);
    if (Slot* next = stream.At(complete.index + 1)) signal(*next);
    stream.CompleteFront();
    if (stream.idle()) {
      busy_.back()->busy_index = stream.busy_index;
      std::swap(busy_[stream.busy_index], busy_.back());
      busy_.pop_back();
    }
  }
}

}  // namespace mgpu::sim
