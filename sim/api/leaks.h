// What the program still holds as it ends.

#ifndef MGPU_SIM_API_LEAKS_H_
#define MGPU_SIM_API_LEAKS_H_

#include "runtime/finding.h"
#include "sim/api/handles.h"
#include "sim/memory/memory.h"

namespace mgpu::sim {

// Gives one warning for each place in the program that made leaked things.
void ReportLeaks(const Handles& handles, const Memory& memory,
                 FindingSink& findings);

}  // namespace mgpu::sim

#endif  // MGPU_SIM_API_LEAKS_H_
