// The part of a vector clock that is about one block.

#ifndef MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_BLOCK_TIMES_H_
#define MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_BLOCK_TIMES_H_

#include <cstdint>
#include <vector>

#include "sim/check/kernel/synchronization/event.h"

namespace mgpu::sim::kernel {

// For each thread of one block, the time below which its accesses are known.
// Neighbours that have the same time take the room of one.
class BlockTimes {
 public:
  explicit BlockTimes(Time all) : all_(all) {}

  Time Of(uint32_t thread) const { return Least(thread, thread + 1); }
  // Of the threads in [first, end).
  Time Least(uint32_t first, uint32_t end) const;
  // A time that every thread has reached.
  Time all() const { return all_; }
  bool Covers(const BlockTimes& other) const;
  BlockTimes JoinedWith(const BlockTimes& other) const;

  // Raises the threads in [first, end), which come after any raised before.
  void Append(uint32_t first, uint32_t end, Time time);

 private:
  // The threads from `first` up to the next step have this time.
  struct Step {
    uint32_t first;
    Time time;
  };

  // Calls `visit(thread, its time here, its time there)` at each step of
  // either.
  template <typename Visit>
  void Zip(const BlockTimes& other, Visit visit) const;
  Time last() const { return steps_.empty() ? all_ : steps_.back().time; }

  Time all_;                 // Also the time before the first step,
  std::vector<Step> steps_;  // and that of the last.
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_BLOCK_TIMES_H_
