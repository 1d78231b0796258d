// Takes the faults that are the simulator's, and passes on all others.

#ifndef MGPU_SIM_CHECK_HOST_SIGNALS_H_
#define MGPU_SIM_CHECK_HOST_SIGNALS_H_

#include <cstdint>

#include "runtime/backend.h"

namespace mgpu::sim::host {

class FaultHandler {
 public:
  // Runs in the signal's handler, perhaps on a small stack.
  virtual bool Owns(uintptr_t address) = 0;
  // For a fault at an address that it owns. Runs on the faulting thread's own
  // stack. Returns false if the program's handler is to get the fault after
  // all. Only the first byte of `access` is known. Its place is in the
  // program's own code, even if the instruction is in the C or C++ library or
  // in MLIR's support libraries.
  virtual bool OnFault(const HostAccess& access) = 0;
  // Whether it would open `page` after a fault. Any thread may ask.
  virtual bool Guards(uintptr_t page) = 0;

 protected:
  ~FaultHandler() = default;
};

// Puts `handler` in front of the program's handler of SIGSEGV. Call it again to
// get in front of one installed since. It replaces any other `FaultHandler`,
// and does not serve a forked child.
void InstallFaultHandler(FaultHandler& handler);
// From now on every signal is passed on.
void RemoveFaultHandler(FaultHandler& handler);

}  // namespace mgpu::sim::host

#endif  // MGPU_SIM_CHECK_HOST_SIGNALS_H_
