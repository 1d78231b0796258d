// A vector clock over all the threads of a launch.

#ifndef MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_THREAD_CLOCK_H_
#define MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_THREAD_CLOCK_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "sim/check/kernel/synchronization/event.h"

namespace mgpu::sim::kernel {

// For each thread of one block, the time below which its accesses are known.
class BlockTimes {
 public:
  BlockTimes() = default;
  explicit BlockTimes(Time all) : all_(all) {}

  Time Of(uint32_t thread) const {
    const uint32_t index = thread - first_;  // Wraps if below.
    return index < times_.size() ? std::max(all_, times_[index]) : all_;
  }
  // A time that every thread has reached, and one that none has passed.
  Time all() const { return all_; }
  Time latest() const { return std::max(all_, latest_); }
  bool Covers(const BlockTimes& other) const;

  void Raise(uint32_t thread, Time time);
  void Join(const BlockTimes& other);
  void Cap(Time limit);

 private:
  Time all_ = 0;
  Time latest_ = 0;
  uint32_t first_ = 0;  // The thread of `times_[0]`.
  std::vector<Time> times_;
};

// A value whose copies share their structure. A copy takes constant time, and a
// join only visits the blocks in which the two clocks differ, so a lock or
// a counter that n blocks pass along costs O(n log n) in all.
class ThreadClock {
 public:
  bool empty() const { return root_ == nullptr && !external_; }
  // True only of equal clocks, though not of all those.
  bool SameAs(const ThreadClock& other) const {
    return root_ == other.root_ && external_ == other.external_;
  }

  // Null if nothing is known of the block.
  const BlockTimes* Find(uint32_t block) const;
  void Set(uint32_t block, BlockTimes times);
  void Join(const ThreadClock& other) {
    if (other.root_ != nullptr && other.root_ != root_) JoinTree(other.root_);
    external_ |= other.external_;
  }

  // Whether the part that thread `actor` had in `event` is known.
  bool Knows(const AccessRecord& event, uint32_t actor) const {
    const BlockTimes* times = Find(event.block);
    return times != nullptr && event.time < times->Of(actor);
  }

  // Whether it also stands for all that the launch's `ExternalOrder` holds.
  bool external() const { return external_; }
  void set_external() { external_ = true; }

 private:
  struct Node;
  using Tree = std::shared_ptr<const Node>;

  void JoinTree(const Tree& other);
  // Returns one of the three. A copy would cost two atomic instructions.
  static const Tree* Joined(const Tree& a, const Tree& b, Tree& made);
  static Tree With(const Tree& tree, uint32_t block, BlockTimes& times);

  Tree root_;
  bool external_ = false;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_THREAD_CLOCK_H_
