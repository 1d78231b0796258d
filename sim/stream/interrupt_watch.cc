#include "sim/stream/interrupt_watch.h"

#include <unistd.h>

#include <cerrno>
#include <thread>
#include <utility>

#include "runtime/report/boundary.h"
#include "support/signal_layers.h"

namespace mgpu::sim {
namespace {

// The report may need something that the interrupted thread holds.
constexpr std::chrono::seconds kTimeForReport{3};

std::atomic<InterruptWatch*> armed;

}  // namespace

InterruptWatch::InterruptWatch(const FairLock& lock,
                               std::function<void(int)> report)
    : lock_(lock), report_(std::move(report)), process_(getpid()) {
  sem_init(&wake_, /*pshared=*/0, /*value=*/0);
}

InterruptWatch::~InterruptWatch() {
  SetArmed(false);
  is_ending_ = true;
  sem_post(&wake_);
  if (thread_) pthread_join(*thread_, nullptr);
}

template <int kSignal>
void InterruptWatch::Enter(int signal, siginfo_t* info, void* context,
                           struct sigaction& replaced) {
  const int saved_errno = errno;
  struct sigaction current = {};
  sigaction(signal, nullptr, &current);
  const bool is_chained =
      SignalLayers<kSignal, Enter<kSignal>>::Behind(current) != &replaced;
  InterruptWatch* const watch = armed;
  const bool passes_on =
      is_chained || watch == nullptr || watch->AwaitReport(signal);
  errno = saved_errno;
  if (!passes_on) return;
  const bool is_default = replaced.sa_handler == SIG_DFL;
  if (!is_chained && (is_default || (replaced.sa_flags & SA_RESETHAND) != 0)) {
    std::signal(signal, SIG_DFL);
  }
  if (is_default) {
    // A handler that chains to its predecessor would have found none.
    if (!is_chained) std::raise(signal);
  } else if ((replaced.sa_flags & SA_SIGINFO) != 0) {
    replaced.sa_sigaction(signal, info, context);
  } else {
    replaced.sa_handler(signal);
  }
}

template <int kSignal>
void InterruptWatch::Intercept(bool is_armed) {
  using Layers = SignalLayers<kSignal, Enter<kSignal>>;
  struct sigaction action = {};
  sigaction(kSignal, nullptr, &action);
  if (const struct sigaction* const replaced = Layers::Behind(action)) {
    if (!is_armed) sigaction(kSignal, replaced, nullptr);
  } else if (is_armed && action.sa_handler != SIG_IGN) {
    action.sa_sigaction = Layers::Cover(action);
    action.sa_flags = (action.sa_flags | SA_SIGINFO) & ~SA_RESETHAND;
    sigaction(kSignal, &action, nullptr);
  }
}

void InterruptWatch::SetArmed(bool is_armed) {
  if (is_armed == (armed == this)) return;
  if (!thread_) thread_ = StartOwnThread("mgpu:signals", [this] { Serve(); });
  if (!thread_) return;
  if (is_armed) {
    caught_ = 0;
    is_reported_ = false;
  }
  armed = is_armed ? this : nullptr;
  Intercept<SIGINT>(is_armed);
  Intercept<SIGTERM>(is_armed);
  if (!is_armed) SendDeferred();
}

bool InterruptWatch::AwaitReport(int signal) {
  if (process_ != getpid()) return true;
  // One Ctrl-C may come twice: from the terminal, and from a parent.
  const bool is_first = caught_ == 0;
  if (is_first) {
    caught_at_ = Clock::now();
    caught_ = signal;
  }
  const auto is_over = [this] {
    return is_reported_ || Clock::now() - caught_at_.load() > kTimeForReport;
  };
  const bool defers = lock_.HeldByThisThread() && !is_over();
  if (defers) deferring_[signal == SIGTERM] = gettid();
  sem_post(&wake_);
  while (!defers && !is_over()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return !defers;
}

void InterruptWatch::Serve() {
  while (TEMP_FAILURE_RETRY(sem_wait(&wake_)) == 0 && !is_ending_) {
    if (const int signal = caught_; signal != 0 && !is_reported_) {
      report_(signal);
      is_reported_ = true;
    }
    SendDeferred();
  }
}

void InterruptWatch::SendDeferred() {
  for (const int signal : {SIGINT, SIGTERM}) {
    if (const pid_t thread = deferring_[signal == SIGTERM].exchange(0)) {
      tgkill(process_, thread, signal);
    }
  }
}

}  // namespace mgpu::sim
