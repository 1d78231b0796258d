#include "sim/stream/engine.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <utility>

#include "runtime/format.h"
#include "sim/stream/host_threads.h"

namespace mgpu::sim {
namespace {

// Nothing announces the host's write to a flag, so a stalled thread polls.
constexpr int kFirstSleepMicroseconds = 16;
constexpr int kLongestSleepMicroseconds = 1024;
// A stall on device memory is looked into after this many sleeps, and again.
constexpr int kSleepsPerInquiry = 16;
// The background thread looks this often in each idle period.
constexpr int kLooksPerIdlePeriod = 4;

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
      scheduler_(std::move(plan), {observer_.get(), context.timeline, log,
                                   [this] { Yield(); }}) {}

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
    memory_.WithHostMemoryCopied(
        [&] { may_resume ? scheduler_.Drain() : scheduler_.DrainUnstarted(); });
    exiting_ = false;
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
          "the host waits for work that spins on device memory, and no "
          "work and no other host thread is left to write it",
      .advice =
          "Before the host waits, launch the kernel that makes the awaited "
          "write, as atomic or volatile, on a stream that does not wait for "
          "this one."};
  for (const Slot* slot : scheduler_.paused()) {
    const OperationInfo& info = slot->work->info;
    finding.notes.push_back(
        {Format("{} spins on {}", info.Describe(), DescribeStream(info.stream)),
         info.call, slot->work->Whereabouts()});
    finding.kernels.emplace_back(info.kernel_name);
  }
  finding.notes.push_back({"the host waits", CurrentCall()});
  context_.findings.Report(finding);
}

void Engine::NoteUnrepeatable() {
  if (std::exchange(repeatable_, false) && log_ != nullptr) {
    log_->Unrepeatable();
  }
}

void Engine::StartBackground() {
  if (background_running_ || exited_) return;
  if (background_) pthread_join(*std::exchange(background_, {}), nullptr);
  // The program's signals are for its own threads. Faults cannot be blocked.
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) {
    sigdelset(&blocked, fault);
  }
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  const auto run = [](void* engine) -> void* {
    pthread_setname_np(pthread_self(), "mgpu:streams");
    static_cast<Engine*>(engine)->RunBackground();
    return nullptr;
  };
  // If this fails, the next call tries again.
  if (pthread_t thread; pthread_create(&thread, nullptr, run, this) == 0) {
    background_ = thread;
    background_running_ = true;
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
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
