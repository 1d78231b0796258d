#include "sim/stream/interrupt_watch.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <thread>
#include <utility>

#include "runtime/report/boundary.h"

namespace mgpu::sim {
namespace {

// The report may need something that the interrupted thread holds.
constexpr std::chrono::seconds kTimeForReport{3};

// The program may keep a handler of ours that it replaced, to chain to it or to
// put it back. So each of the program's handlers gets an entry point of its
// own, which always leads to that handler.
constexpr size_t kLayers = 8;

struct Layers {
  std::array<struct sigaction, kLayers> replaced;
  size_t used;
};

std::array<Layers, 2> layers_by_signal;
std::atomic<InterruptWatch*> armed;

Layers& LayersOf(int signal) { return layers_by_signal[signal == SIGTERM]; }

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

template <size_t kLayer>
void InterruptWatch::Enter(int signal, siginfo_t* info, void* context) {
  const int saved_errno = errno;
  struct sigaction current = {};
  sigaction(signal, nullptr, &current);
  const bool is_chained = current.sa_sigaction != Enter<kLayer>;
  InterruptWatch* const watch = armed;
  const bool passes_on =
      is_chained || watch == nullptr || watch->AwaitReport(signal);
  errno = saved_errno;
  if (!passes_on) return;
  const struct sigaction& action = LayersOf(signal).replaced[kLayer];
  const bool is_default = action.sa_handler == SIG_DFL;
  if (!is_chained && (is_default || (action.sa_flags & SA_RESETHAND) != 0)) {
    std::signal(signal, SIG_DFL);
  }
  if (is_default) {
    // A handler that chains to its predecessor would have found none.
    if (!is_chained) std::raise(signal);
  } else if ((action.sa_flags & SA_SIGINFO) != 0) {
    action.sa_sigaction(signal, info, context);
  } else {
    action.sa_handler(signal);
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
  constexpr std::array kEntries = {Enter<0>, Enter<1>, Enter<2>, Enter<3>,
                                   Enter<4>, Enter<5>, Enter<6>, Enter<7>};
  for (const int signal : {SIGINT, SIGTERM}) {
    Layers& layers = LayersOf(signal);
    struct sigaction action = {};
    sigaction(signal, nullptr, &action);
    size_t layer =
        std::ranges::find(kEntries, action.sa_sigaction) - kEntries.begin();
    if (layer < kLayers) {
      if (!is_armed) sigaction(signal, &layers.replaced[layer], nullptr);
      continue;
    }
    for (layer = 0; layer < layers.used; ++layer) {
      if (layers.replaced[layer].sa_handler == action.sa_handler) break;
    }
    if (!is_armed || action.sa_handler == SIG_IGN || layer == kLayers) continue;
    layers.used = std::max(layers.used, layer + 1);
    layers.replaced[layer] = action;
    action.sa_sigaction = kEntries[layer];
    action.sa_flags = (action.sa_flags | SA_SIGINFO) & ~SA_RESETHAND;
    sigaction(signal, &action, nullptr);
  }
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
