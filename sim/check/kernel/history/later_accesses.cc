#include "sim/check/kernel/history/later_accesses.h"

namespace mgpu::sim::kernel {

const std::vector<std::pair<uint64_t, LineAccess>>& LaterAccesses::Add(
    const AccessRecord& event, const Pattern& pattern) {
  left_.clear();
  pattern.ForEachTouch([&](uint64_t line, LineMask mask, Owners owners) {
    left_.push_back({line, {mask, event, owners}});
  });
  // The last lane is the latest.
  for (auto at = left_.rbegin(); at != left_.rend(); ++at) {
    auto& [line, touch] = *at;
    const LineMask observed = Observed(touch);
    if (event.mode() == Mode::kWrite) {
      touch.mask &= ~At(line).stored;
      At(line).stored |= touch.mask;
    } else if (Writes(event.mode())) {
      touch.mask &= ~At(line).observed;
    }
    At(line).observed |= observed;
  }
  std::erase_if(left_, [](const auto& left) { return left.second.mask == 0; });
  return left_;
}

[[gnu::flatten]] bool LaterAccesses::AddAtomic(const AccessRecord& event,
                                               const Pattern& pattern) {
  LineMask unobserved = 0;
  pattern.ForEachTouch([&](uint64_t line, LineMask mask, Owners owners) {
    const LineMask observed = Observed({mask, event, owners});
    unobserved |= (mask | observed) & ~At(line).observed;
    At(line).observed |= observed;
  });
  return unobserved == 0;
}

}  // namespace mgpu::sim::kernel
