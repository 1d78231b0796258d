// Finds what an address names, or explains why it names nothing.

#ifndef MGPU_SIM_MACHINE_WINDOW_SEARCH_H_
#define MGPU_SIM_MACHINE_WINDOW_SEARCH_H_

#include <cstdint>
#include <optional>

#include "sim/machine/memory.h"
#include "sim/machine/op.h"

namespace mgpu::sim {

// One lane's access.
struct Attempt {
  Block& block;
  const Op& op;
  const Request& request;
  uint32_t lane;
  uint64_t address;  // Generic.
};

// Returns the window that holds all of the access and allows it, or faults the
// block. Alignment is not checked.
std::optional<Window> SearchWindow(const Attempt& attempt);

void FailMisaligned(const Attempt& attempt, const Window& window);

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_WINDOW_SEARCH_H_
