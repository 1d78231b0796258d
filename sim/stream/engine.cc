#include "sim/stream/engine.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <utility>

#include "runtime/report/boundary.h"
#include "sim/stream/host_threads.h"
#include "support/format.h"

namespace mgpu::sim {
namespace {

// Nothing announces the host's write to a flag, so a stalled thread polls.
constexpr int kFirstSleepMicroseconds = 16;
constexpr int kLongestSleepMicroseconds = 1024;
// A stall on device memory is looked into after this many sleeps, and again.
constexpr int kSleepsPerInquiry = 16;
// The background thread looks this often in each idle period.
constexpr int kLooksPerIdlePeriod = 4;
// How long queued work may hold up the end of the process.
constexpr std::chrono::seconds kExitTime{3};
constexpr size_t kMostKernelsDescribed = 4;

std::unique_ptr<Observer> MakeObserver(const ObserverFactory& factory,
                                       const BackendContext& context,
                                       Simulation& simulation) {
  std::unique_ptr<Observer> made =
      factory ? factory(context, simulation) : nullptr;
  return made != nullptr ? std::move(made) : std::make_unique<Observer>();
}

bool AnyPending(std::span<const Marker> markers) {
  return std::ranges::any_of(markers, &Marker::Pending);
}

}  // namespace

Engine::Engine(const BackendContext& context, Memory& memory, Plan plan,
               const ScheduleLog* log, const ObserverFactory& observer_factory)
    : context_(context),
      memory_(memory),
      log_(log),
      observer_(MakeObserver(observer_factory, context_, *this)),
      scheduler_(
          std::move(plan),
          {.observer = observer_.get(),
           .timeline = context.timeline,
           .log = log,
           .between_quanta = [this] { Yield(); },
           .has_time =
               [this] {
                 return !exiting_ ||
                        std::chrono::steady_clock::now() < exit_deadline_;
               },
           .on_unfinished = [this](bool any) { interrupts_.SetArmed(any); }}),
      interrupts_(lock_, [this](int signal) {
        const std::lock_guard lock(*this);
        ReportUnfinished(
            Format("the process got SIG{} while a kernel was running",
                   sigabbrev_np(signal)),
            /*only_computing=*/false);
      }) {}

Engine::~Engine() { StopBackground(); }

void Engine::StopBackground() {
  {
    const std::lock_guard lock(stop_mutex_);
    stop_ = true;
  }
  stop_signal_.notify_all();
  if (background_) pthread_join(*std::exchange(background_, {}), nullptr);
}

void Engine::unlock() {
  observer_->OnIdle();
  lock_.Release();
}

void Engine::Advance() {
  if (first_caller_ == std::thread::id()) {
    first_caller_ = std::this_thread::get_id();
  } else if (first_caller_ != std::this_thread::get_id()) {
    NoteUnrepeatable();
  }
  scheduler_.Advance();
  if (!scheduler_.busy().empty()) StartBackground();
}

void Engine::Wait(std::span<const Marker> markers) {
  for (const Marker& marker : markers) scheduler_.Need(marker);
  int sleep = kFirstSleepMicroseconds;
  int sleeps = 0;
  while (!markers.empty()) {
    if (markers.front().Pending() == nullptr) {
      markers = markers.subspan(1);
      continue;
    }
    const Scheduler::Stall stall = scheduler_.Push();
    if (stall == Scheduler::Stall::kNone) {
      sleep = kFirstSleepMicroseconds;
      sleeps = 0;
      Yield();
      continue;
    }
    const Waiter waiter{gettid(), markers};
    waiters_.push_back(&waiter);
    if (stall == Scheduler::Stall::kOnDevice &&
        ++sleeps % kSleepsPerInquiry == 0 && NobodyCanHelp()) {
      ReportDeadlock();
      scheduler_.AbandonPaused();
    } else {
      SleepUnlocked(sleep);
      sleep = std::min(2 * sleep, kLongestSleepMicroseconds);
    }
    std::erase(waiters_, &waiter);
  }
}

void Engine::Exit() {
  exited_ = true;
  // From here on nobody else touches `background_`.
  unlock();
  StopBackground();
  lock();
  observer_->OnExitBegin();
  if (!scheduler_.busy().empty()) {
    // A kernel that has started may point into registered memory itself.
    const bool may_resume =
        std::ranges::none_of(memory_.LiveBuffers(), [](const auto& buffer) {
          return buffer->kind() == BufferKind::kRegistered;
        });
    exiting_ = true;
    exit_deadline_ = std::chrono::steady_clock::now() + kExitTime;
    memory_.WithHostMemoryCopied([&] { scheduler_.DrainToEnd(may_resume); });
    exiting_ = false;
    ReportUnfinished(
        "the process ended while a kernel was running, so the rest of its work "
        "was not checked",
        /*only_computing=*/true);
    interrupts_.SetArmed(false);
  }
  observer_->OnExit();
}

bool Engine::Locked(const std::function<void()>& work) {
  if (HeldByThisThread()) return false;
  const std::lock_guard lock(*this);
  work();
  return true;
}

void Engine::Yield() {
  // While exiting, other threads' work would run on the copies of host memory.
  if (!lock_.Contended() || exiting_) return;
  observer_->OnIdle();
  lock_.Yield();
}

void Engine::SleepUnlocked(int microseconds) {
  unlock();
  std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
  lock();
}

bool Engine::NobodyCanHelp() const {
  std::vector<pid_t> known = {background_id_};
  for (const Waiter* waiter : waiters_) {
    if (!AnyPending(waiter->markers)) return false;
    known.push_back(waiter->thread);
  }
  // A thread that waits for our own lock looks like one that waits for ever.
  return OtherThreadsWaitForever(known) && !lock_.Contended();
}

void Engine::ReportDeadlock() {
  Finding finding{
      .kind = Kind::kDeadlock,
      .summary =
          "the host waits for work that spins, and no work and no other host "
          "thread is left that could end its loop",
      .advice =
          "Before the host waits, launch the kernel that makes the awaited "
          "write, as atomic or volatile, on a stream that does not wait for "
          "this one."};
  for (const Slot* slot : scheduler_.paused()) {
    const Operation& operation = slot->work->operation;
    finding.notes.push_back({"<kernel> spins",
                             operation.call,
                             slot->work->SpinLocation(),
                             {.kernel = std::string(operation.kernel_name),
                              .stream = operation.stream}});
    finding.kernels.emplace_back(operation.kernel_name);
    if (std::string advice = slot->work->ExplainSpin(); !advice.empty()) {
      finding.advice = advice +
                       " If the kernel awaits another one, launch that before "
                       "the host waits, on a stream of its own.";
    }
  }
  finding.notes.push_back({"the host waits", CurrentCall()});
  context_.findings.Report(finding);
}

void Engine::ReportUnfinished(std::string summary, bool only_computing) {
  Finding finding{.kind = Kind::kUnfinishedKernel,
                  .severity = Severity::kWarning,
                  .summary = std::move(summary),
                  .advice =
                      "If the kernel should have ended by now, check the "
                      "bounds and steps of the loops around these lines."};
  for (const auto& [id, slot] : scheduler_.unfinished()) {
    if (only_computing && !slot->is_computing) continue;
    const Operation& operation = slot->work->operation;
    finding.notes.push_back(
        {.text = "<kernel>",
         .call = operation.call,
         .actor = {.kernel = std::string(operation.kernel_name),
                   .stream = operation.stream}});
    for (Note& note : slot->work->DescribeThreads()) {
      finding.notes.push_back(std::move(note));
    }
    finding.kernels.emplace_back(operation.kernel_name);
    if (finding.kernels.size() == kMostKernelsDescribed) break;
  }
  if (!finding.kernels.empty()) context_.findings.Report(finding);
}

void Engine::NoteUnrepeatable() {
  if (std::exchange(repeatable_, false) && log_ != nullptr) {
    log_->Unrepeatable();
  }
}

void Engine::StartBackground() {
  if (background_running_ || exited_) return;
  if (background_) pthread_join(*std::exchange(background_, {}), nullptr);
  // If this fails, the next call tries again.
  background_ = StartOwnThread("mgpu:streams", [this] { RunBackground(); });
  background_running_ = background_.has_value();
}

void Engine::RunBackground() {
  const std::chrono::microseconds look_period =
      std::chrono::microseconds(1000) * context_.options.idle_ms /
      kLooksPerIdlePeriod;
  std::unique_lock lock(*this);
  background_id_ = gettid();
  uint64_t steps = scheduler_.host_steps();
  int quiet_looks = 0;
  std::chrono::microseconds sleep = look_period;
  while (!scheduler_.busy().empty() && !exited_) {
    lock.unlock();
    if (std::unique_lock stop_lock(stop_mutex_);
        stop_signal_.wait_for(stop_lock, sleep, [this] { return stop_; })) {
      return;
    }
    lock.lock();
    sleep = look_period;
    if (steps != scheduler_.host_steps() || !waiters_.empty() ||
        scheduler_.running()) {
      steps = scheduler_.host_steps();
      quiet_looks = 0;
    } else if (!exited_ && ++quiet_looks >= kLooksPerIdlePeriod) {
      const uint64_t changes = scheduler_.changes();
      scheduler_.Drain();
      const bool changed = scheduler_.changes() != changes;
      if (changed) NoteUnrepeatable();
      sleep = std::chrono::microseconds(changed ? kFirstSleepMicroseconds
                                                : kLongestSleepMicroseconds);
      quiet_looks = kLooksPerIdlePeriod;
    }
  }
  background_id_ = 0;
  background_running_ = false;
}

}  // namespace mgpu::sim
