#include "tools/process/interrupt.h"

#include <atomic>
#include <csignal>
#include <cstdio>
#include <initializer_list>

namespace mgpu::tools {
namespace {

// The signal's number, negated if the terminal sent it.
std::atomic<int> latest = 0;

void Note(int signal, siginfo_t* info, void* /*context*/) {
  latest = info->si_code == SI_KERNEL ? -signal : signal;
}

}  // namespace

void CatchInterrupts() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE}) {
    struct sigaction action = {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;
    action.sa_sigaction = Note;
    action.sa_flags = SA_SIGINFO;
    sigaction(signal, &action, nullptr);
  }
}

Interrupt LatestInterrupt() {
  const int signal = latest;
  return {.signal = signal < 0 ? -signal : signal, .from_terminal = signal < 0};
}

void DieIfInterrupted() {
  std::fflush(nullptr);
  const int signal = LatestInterrupt().signal;
  if (signal == 0) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace mgpu::tools
