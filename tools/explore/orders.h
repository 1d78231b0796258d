// Lists every order in which a program's operations and calls can go.

#ifndef MGPU_TOOLS_EXPLORE_ORDERS_H_
#define MGPU_TOOLS_EXPLORE_ORDERS_H_

#include <cstddef>
#include <span>
#include <vector>

#include "sim/stream/plan.h"
#include "sim/stream/schedule_log.h"

namespace mgpu::tools {

// The orders form a tree with the eager one at its root. A child follows its
// parent up to some operation's start, lets that turn pass, and is eager from
// there on. So each order occurs exactly once.
struct Order {
  // Given the starts that a run of this order logged.
  std::vector<Order> Children(
      std::span<const sim::ScheduleRecord::Start> starts) const;

  sim::Plan::Delays delays;
  size_t settled = 0;  // How many starts it has in common with its parent.
};

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_EXPLORE_ORDERS_H_
