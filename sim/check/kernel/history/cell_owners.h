// A quick proof that a block's accesses to its shared memory do not race.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_CELL_OWNERS_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_CELL_OWNERS_H_

#include <cstdint>
#include <vector>

#include "sim/check/kernel/history/pattern.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/kernel/synchronization/thread_order.h"

namespace mgpu::sim::kernel {

// For each cell, its latest writer and the range of threads that have read it.
// A cell is as large as the smallest access so far. Once a call has returned
// false, the cells mean nothing until they are cleared.
class CellOwners {
 public:
  // Accesses are numbered as they are added. None has the number 0.
  using Serial = uint32_t;

  explicit CellOwners(uint32_t bytes) : bytes_(bytes) {}

  // Adds an access, and returns whether it is after all that it conflicts with.
  bool Check(const AccessRecord& event, const Pattern& pattern,
             const ThreadOrder& order);
  // Adds one that is known to race with nothing so far. If it `supersedes`,
  // then what is after it is also after the earlier write.
  bool Assume(const AccessRecord& event, const Pattern& pattern,
              bool supersedes);
  Serial latest() const { return latest_; }

  // Whether, in all the cells of an access that was added, a later one of its
  // mode is after it. Then whatever races with it also races with those.
  bool IsSuperseded(const AccessRecord& event, const Pattern& pattern,
                    Serial serial) const;
  // In constant time, mostly.
  void Clear();

 private:
  // A serial below `start_` means that there has been no such access.
  struct Cell {
    Serial written = 0;  // The latest plain store, or else `start_`.
    Serial read = 0;     // The earliest read that is not superseded.
    Time write_time = 0;
    Time read_time = 0;  // The latest.
    uint16_t writer = 0;
    uint16_t first_reader = 0;
    uint16_t last_reader = 0;
  };
  static constexpr uint16_t kSeveral = UINT16_MAX;  // As a writer.
  static constexpr uint32_t kLargestShift = 4;

  // Numbers the access, and calls `visit(cell, thread)` for each of its cells.
  template <typename Visit>
  bool Add(const Pattern& pattern, Visit visit);
  void Split(uint32_t shift);

  const uint32_t bytes_;
  uint32_t shift_ = kLargestShift;  // From a cell's index to its offset.
  Serial start_ = 1;
  Serial latest_ = 1;
  std::vector<Cell> cells_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HISTORY_CELL_OWNERS_H_
