// Takes the faults that are the simulator's, and passes on all others.

#ifndef MGPU_SIM_CHECK_HOST_SIGNALS_H_
#define MGPU_SIM_CHECK_HOST_SIGNALS_H_

#include <ucontext.h>

#include <cstdint>

namespace mgpu::sim::host {

class FaultHandler {
 public:
  // Runs in the signal's handler, perhaps on a small stack.
  virtual bool Owns(uintptr_t address) = 0;
  // For a fault at an address that it owns. Runs on the faulting thread's own
  // stack. Returns false if the program's handler is to get the fault after
  // all.
  virtual bool OnFault(uintptr_t address, ucontext_t& context) = 0;
  // After the one instruction that follows `StepOnce`.
  virtual void OnStep() = 0;
  // Whether it lets every access to `page` through. Any thread may ask.
  virtual bool Guards(uintptr_t page) = 0;

 protected:
  ~FaultHandler() = default;
};

// Puts `handler` in front of the program's handlers of SIGSEGV and, with
// `steps`, of SIGTRAP. Call it again to get in front of those installed since.
// It replaces any other `FaultHandler`.
void InstallFaultHandler(FaultHandler& handler, bool steps);
// From now on every signal is passed on.
void RemoveFaultHandler(FaultHandler& handler);

// For `OnFault`: lets the thread run one instruction, and then calls `OnStep`.
void StepOnce(ucontext_t& context);

// Whether a debugger is attached, which would take the steps for its own.
bool IsBeingDebugged();

}  // namespace mgpu::sim::host

#endif  // MGPU_SIM_CHECK_HOST_SIGNALS_H_
