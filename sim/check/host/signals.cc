#include "sim/check/host/signals.h"

#include <pthread.h>
#include <ucontext.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <functional>
#include <mutex>
#include <utility>

#include "runtime/report/boundary.h"
#include "sim/check/host/faulting_access.h"
#include "support/probe.h"
#include "support/signal_layers.h"

// Calls `function(argument)` with the stack pointer at `top`.
extern "C" void MgpuCallOnStack(void* argument, void (*function)(void*),
                                uintptr_t top);
asm(R"(
  .pushsection .text
  .type MgpuCallOnStack, @function
MgpuCallOnStack:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  mov %rdx, %rsp
  call *%rsi
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .size MgpuCallOnStack, . - MgpuCallOnStack
  .popsection
)");

namespace mgpu::sim::host {
namespace {

constexpr uintptr_t kRedZoneBytes = 128;

std::mutex install_mutex;
std::atomic<FaultHandler*> fault_handler;

// Does what the kernel would have done with `action`.
void PassOn(struct sigaction& action, int signal, siginfo_t* info,
            ucontext_t& context) {
  const bool was_sent = info->si_code <= 0;
  if (action.sa_handler == SIG_IGN && was_sent) return;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) {
    std::signal(signal, SIG_DFL);
    // A fault comes again by itself, with its address for the core dump.
    if (was_sent) std::raise(signal);
    return;
  }
  const struct sigaction taken = action;
  if ((taken.sa_flags & SA_RESETHAND) != 0) action.sa_handler = SIG_DFL;
  sigset_t mask;
  sigorset(&mask, &context.uc_sigmask, &taken.sa_mask);
  if ((taken.sa_flags & SA_NODEFER) == 0) sigaddset(&mask, signal);
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  if ((taken.sa_flags & SA_SIGINFO) != 0) {
    taken.sa_sigaction(signal, info, &context);
  } else {
    taken.sa_handler(signal);
  }
}

// An alternate signal stack is too small for checking and reporting.
void OnThreadStack(const ucontext_t& context, std::function<void()> work) {
  const auto is_alternate = [&](uintptr_t address) {
    return address - reinterpret_cast<uintptr_t>(context.uc_stack.ss_sp) <
           context.uc_stack.ss_size;
  };
  const uintptr_t interrupted = context.uc_mcontext.gregs[REG_RSP];
  if (is_alternate(interrupted) ||
      !is_alternate(reinterpret_cast<uintptr_t>(__builtin_frame_address(0)))) {
    work();
    return;
  }
  MgpuCallOnStack(
      &work,
      [](void* function) {
        (*static_cast<std::function<void()>*>(function))();
      },
      (interrupted - kRedZoneBytes) & ~uintptr_t{15});
}

bool Take(const siginfo_t& info, const ucontext_t& context) {
  FaultHandler* const handler = fault_handler;
  const auto address = reinterpret_cast<uintptr_t>(info.si_addr);
  const bool has_address =
      info.si_code == SEGV_ACCERR || info.si_code == SEGV_MAPERR;
  if (!has_address || !handler || !handler->Owns(address)) return false;
  bool is_taken = false;
  AtBoundary("the check of a host access", [&] {
    OnThreadStack(context, [&] {
      is_taken = handler->OnFault(FaultingAccess(address, context));
    });
  });
  return is_taken;
}

void Enter(int signal, siginfo_t* info, void* raw_context,
           struct sigaction& replaced) {
  ucontext_t& context = *static_cast<ucontext_t*>(raw_context);
  const int saved_errno = errno;
  const bool is_taken = Take(*info, context);
  errno = saved_errno;
  if (!is_taken) PassOn(replaced, signal, info, context);
}

void GetInFront() {
  struct sigaction current = {};
  sigaction(SIGSEGV, nullptr, &current);
  using Layers = SignalLayers<SIGSEGV, Enter>;
  if (Layers::Behind(current) != nullptr) return;
  struct sigaction ours = {};
  ours.sa_sigaction = Layers::Cover(current);
  // On the alternate stack, or the program would never hear of an overflow.
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART;
  // Another signal would overwrite our frame there once we have left it.
  sigfillset(&ours.sa_mask);
  sigdelset(&ours.sa_mask, SIGSEGV);
  sigaction(SIGSEGV, &ours, nullptr);
}

}  // namespace

void InstallFaultHandler(FaultHandler& handler) {
  const std::lock_guard lock(install_mutex);
  fault_handler = &handler;
  GetInFront();
  static std::once_flag first;
  std::call_once(first, [] {
    pthread_atfork(nullptr, nullptr, [] { fault_handler = nullptr; });
    // A call's arguments may lie on a page that is protected.
    SetGuardedPages([](uintptr_t page) {
      FaultHandler* const current = fault_handler;
      return current != nullptr && current->Guards(page);
    });
  });
}

void RemoveFaultHandler(FaultHandler& handler) {
  FaultHandler* expected = &handler;
  fault_handler.compare_exchange_strong(expected, nullptr);
}

}  // namespace mgpu::sim::host
