// Finds the few delays that a failure needs.

#ifndef MGPU_TOOLS_EXPLORE_SHRINK_H_
#define MGPU_TOOLS_EXPLORE_SHRINK_H_

#include <functional>

#include "sim/stream/plan.h"

namespace mgpu::tools {

// Returns a subset of `delays` that `fails`, and of which no one delay can go.
// Of two that would each do, it keeps the later: delaying an operation also
// delays what follows it, and the last is the one that the host should have
// waited for. `delays` itself fails.
sim::Plan::Delays Shrink(
    sim::Plan::Delays delays,
    const std::function<bool(const sim::Plan::Delays&)>& fails);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_EXPLORE_SHRINK_H_
