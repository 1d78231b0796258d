#include "tools/explore/orders.h"

namespace mgpu::tools {

std::vector<Order> Order::Children(
    std::span<const sim::ScheduleRecord::Start> starts) const {
  std::vector<Order> children;
  for (size_t i = settled; i < starts.size(); ++i) {
    if (!starts[i].had_choice) continue;
    children.push_back({delays, i});
    ++children.back().delays[starts[i].operation];
  }
  return children;
}

}  // namespace mgpu::tools
