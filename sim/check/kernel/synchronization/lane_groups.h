// What the threads of a block know beyond what they all do.

#ifndef MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_LANE_GROUPS_H_
#define MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_LANE_GROUPS_H_

#include <cstdint>
#include <vector>

#include "sim/check/kernel/synchronization/message.h"
#include "sim/kernel/lanes.h"

namespace mgpu::sim::kernel {

// A message for each lane. Lanes that have synchronized alike are a group with
// one message, so an operation costs the same for one lane as for a thousand.
class LaneGroups {
 public:
  explicit LaneGroups(uint32_t threads) : threads_(threads) {}

  // The lanes that have been changed. The others' messages are empty.
  const LaneMask& informed() const { return informed_; }
  bool empty() const { return groups_.empty(); }

  const Message& Of(uint32_t lane) const {
    return lane < threads_ && informed_.Has(lane)
               ? groups_[group_of_[lane]].message
               : none_;
  }
  LaneMask LanesLike(uint32_t lane) const {
    return informed_.Has(lane) ? groups_[group_of_[lane]].lanes
                               : LaneMask::First(threads_) - informed_;
  }
  // Calls `visit(part, message)` for each group's part of `lanes`.
  template <typename Visit>
  void ForEach(const LaneMask& lanes, Visit visit) const {
    if (empty()) return;
    LaneMask rest = lanes & informed_;
    for (uint32_t lane; (lane = rest.Lowest()) != kMaxLanes;) {
      const Group& group = groups_[group_of_[lane]];
      visit(rest & group.lanes, group.message);
      rest -= group.lanes;
    }
  }
  // Calls `change(message)` so that it has changed just that of each of
  // `lanes`.
  template <typename Change>
  void Update(LaneMask lanes, Change change) {
    uint32_t previous = kMaxLanes;
    for (uint32_t lane; (lane = lanes.Lowest()) != kMaxLanes;) {
      const uint32_t group = Split(lane, lanes);
      change(groups_[group].message);
      if (previous == kMaxLanes || !Merge(group, previous)) previous = group;
    }
  }
  void Clear();

 private:
  struct Group {
    LaneMask lanes;
    Message message;
  };

  // Takes from `lanes` those that are grouped with `lane`. Returns a group that
  // has them alone.
  uint32_t Split(uint32_t lane, LaneMask& lanes);
  // Fails unless their messages are the same.
  bool Merge(uint32_t from, uint32_t into);
  void Enter(const LaneMask& lanes, uint32_t group);

  const uint32_t threads_;
  const Message none_;
  LaneMask informed_;
  std::vector<Group> groups_;
  std::vector<uint16_t> unused_;    // Groups that have no lanes.
  std::vector<uint16_t> group_of_;  // For the informed lanes.
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_LANE_GROUPS_H_
