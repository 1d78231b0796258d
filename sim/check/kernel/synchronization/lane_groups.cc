#include "sim/check/kernel/synchronization/lane_groups.h"

namespace mgpu::sim::kernel {

void LaneGroups::Clear() {
  informed_ = {};
  groups_.clear();
  unused_.clear();
}

uint32_t LaneGroups::Split(uint32_t lane, LaneMask& lanes) {
  Group* const old = informed_.Has(lane) ? &groups_[group_of_[lane]] : nullptr;
  const LaneMask part = old != nullptr ? lanes & old->lanes : lanes - informed_;
  lanes -= part;
  if (old == nullptr) {
    informed_ |= part;
    group_of_.resize(threads_);
  } else if (part == old->lanes) {
    return group_of_[lane];
  } else {
    old->lanes -= part;
  }
  if (unused_.empty()) {
    unused_.push_back(groups_.size());
    groups_.emplace_back();
  }
  const uint32_t group = unused_.back();
  unused_.pop_back();
  if (old != nullptr) groups_[group].message = Of(lane);
  Enter(part, group);
  return group;
}

bool LaneGroups::Merge(uint32_t from, uint32_t into) {
  if (!groups_[from].message.SameAs(groups_[into].message)) return false;
  Enter(groups_[from].lanes, into);
  groups_[from] = {};
  unused_.push_back(from);
  return true;
}

void LaneGroups::Enter(const LaneMask& lanes, uint32_t group) {
  groups_[group].lanes |= lanes;
  lanes.ForEach([&](uint32_t lane) { group_of_[lane] = group; });
}

}  // namespace mgpu::sim::kernel
