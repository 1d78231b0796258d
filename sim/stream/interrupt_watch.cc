#include "sim/stream/interrupt_watch.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <utility>

#include "sim/stream/host_threads.h"

namespace mgpu::sim {
namespace {

std::atomic<InterruptWatch*> armed;
std::array<struct sigaction, SIGTERM + 1> programs_actions;

}  // namespace

InterruptWatch::InterruptWatch(std::function<void(int)> report)
    : report_(std::move(report)), process_(getpid()) {
  sem_init(&wake_, /*pshared=*/0, /*value=*/0);
}

InterruptWatch::~InterruptWatch() {
  SetArmed(false);
  is_ending_ = true;
  sem_post(&wake_);
  if (thread_) pthread_join(*thread_, nullptr);
  sem_destroy(&wake_);
}

void InterruptWatch::SetArmed(bool is_armed) {
  if (is_armed == (armed == this)) return;
  if (!thread_) thread_ = StartOwnThread("mgpu:signals", [this] { Serve(); });
  if (!thread_) return;
  armed = is_armed ? this : nullptr;
  for (const int signal : {SIGINT, SIGTERM}) {
    struct sigaction action = {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == Hold) {
      if (!is_armed) sigaction(signal, &programs_actions[signal], nullptr);
    } else if (is_armed && action.sa_handler != SIG_IGN) {
      programs_actions[signal] = std::exchange(action, {});
      action.sa_handler = Hold;
      action.sa_flags = SA_RESTART;
      sigaction(signal, &action, nullptr);
    }
  }
  if (!is_armed) PassOn();
}

void InterruptWatch::Hold(int signal) {
  const int saved_errno = errno;
  sigaction(signal, &programs_actions[signal], nullptr);
  InterruptWatch* const watch = armed;
  int none = 0;
  if (watch != nullptr && watch->process_ == getpid() &&
      watch->held_.compare_exchange_strong(none, signal)) {
    sem_post(&watch->wake_);
  } else {
    std::raise(signal);
  }
  errno = saved_errno;
}

void InterruptWatch::Serve() {
  while (TEMP_FAILURE_RETRY(sem_wait(&wake_)) == 0 && !is_ending_) {
    if (const int signal = held_) report_(signal);
    PassOn();
  }
}

void InterruptWatch::PassOn() {
  if (const int signal = held_.exchange(0)) kill(process_, signal);
}

}  // namespace mgpu::sim
