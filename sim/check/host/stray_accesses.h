// The host's accesses to simulated memory that is not the host's to touch.

#ifndef MGPU_SIM_CHECK_HOST_STRAY_ACCESSES_H_
#define MGPU_SIM_CHECK_HOST_STRAY_ACCESSES_H_

#include <cstdint>

#include "runtime/finding.h"
#include "sim/check/host/signals.h"
#include "sim/memory/memory.h"

namespace mgpu::sim::host {

// Reports a fault in device memory as `device-memory-access`, and one in or
// beside freed host-shared memory as `use-after-free` or `out-of-bounds`. If
// the report returns, the fault goes on to the program's handler.
class StrayAccesses final : public FaultHandler {
 public:
  StrayAccesses(const Memory& memory, FindingSink& findings)
      : memory_(memory), findings_(findings) {}
  ~StrayAccesses() { RemoveFaultHandler(*this); }

  bool Owns(uintptr_t address) override;
  bool OnFault(const HostAccess& access) override;
  bool Guards(uintptr_t /*page*/) override { return false; }

  // For a fault on any thread, a kernel's too. Reports `use-after-free` and
  // returns true if `address` is registered but the program has unmapped it.
  bool ReportIfUnmapped(uintptr_t address);

 private:
  const Memory& memory_;
  FindingSink& findings_;
};

}  // namespace mgpu::sim::host

#endif  // MGPU_SIM_CHECK_HOST_STRAY_ACCESSES_H_
