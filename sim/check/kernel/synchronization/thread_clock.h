// A vector clock over all the threads of a launch.

#ifndef MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_THREAD_CLOCK_H_
#define MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_THREAD_CLOCK_H_

#include <atomic>
#include <cstdint>
#include <unordered_map>
#include <utility>

#include "sim/check/kernel/synchronization/block_times.h"
#include "sim/check/kernel/synchronization/event.h"

namespace mgpu::sim::kernel {

// A value whose copies share their structure: a radix tree of blocks, whose
// nodes never change. A copy takes constant time. A join skips the subtrees
// that the two clocks share, and those of which one was made from the other.
// So a lock, a counter or a barrier of n blocks costs O(n log n) in all.
//
// It is one pointer with a count in the node, since messages are many clocks.
class ThreadClock {
 public:
  ThreadClock() = default;
  ThreadClock(uint32_t block, BlockTimes times);
  // Stands for all that the launch's `ExternalOrder` holds.
  static ThreadClock External();

  ThreadClock(const ThreadClock& other) : root_(other.root_) {
    if (root_ != nullptr) root_->owners.fetch_add(1, std::memory_order_relaxed);
  }
  ThreadClock(ThreadClock&& other) noexcept
      : root_(std::exchange(other.root_, nullptr)) {}
  ThreadClock& operator=(ThreadClock other) noexcept {
    std::swap(root_, other.root_);
    return *this;
  }
  ~ThreadClock() {
    if (root_ != nullptr) Drop(root_);
  }

  bool empty() const { return root_ == nullptr; }
  // True only of equal clocks, though not of all those.
  bool SameAs(const ThreadClock& other) const { return root_ == other.root_; }

  // Null if nothing is known of the block.
  const BlockTimes* Find(uint32_t block) const { return FindKey(block); }
  // Whether the part that thread `actor` had in `event` is known.
  bool Knows(const AccessRecord& event, uint32_t actor) const {
    const BlockTimes* times = Find(event.block);
    return times != nullptr && event.time < times->Of(actor);
  }
  // Whether it includes `External`.
  bool external() const { return FindKey(kExternalKey) != nullptr; }

  void Join(const ThreadClock& other) {
    if (!other.empty() && !SameAs(other)) JoinTree(other);
  }

 private:
  friend class ClockSum;

  static constexpr uint64_t kExternalKey = uint64_t{1} << 32;

  struct Node {
    uint64_t key;    // Of one of its leaves.
    uint16_t level;  // In how many of their lowest digits those may differ.
    bool summed = false;  // It is in the `ClockSum`.
    std::atomic<uint32_t> owners = 1;
  };
  struct Leaf;
  struct Branch;

  explicit ThreadClock(Node* root) : root_(root) {}
  static void Drop(Node* node);

  const BlockTimes* FindKey(uint64_t key) const;
  void JoinTree(const ThreadClock& other);
  // Of two that differ and are not empty. Returns one of the three, since a
  // copy would cost two atomic instructions.
  static const ThreadClock* Joined(const ThreadClock& a, const ThreadClock& b,
                                   ThreadClock& made);

  Node* root_ = nullptr;
};

// The join of many unrelated clocks. It marks their nodes, so that adding a
// clock costs only what is new in it. So a clock may go into only one sum.
class ClockSum {
 public:
  void Add(const ThreadClock& clock);
  bool Knows(const AccessRecord& event, uint32_t actor) const {
    const auto found = leaves_.find(event.block);
    return found != leaves_.end() && found->second.Knows(event, actor);
  }

 private:
  std::unordered_map<uint64_t, ThreadClock> leaves_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_THREAD_CLOCK_H_
