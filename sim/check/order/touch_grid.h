// Finds, among many touches, the few that share bytes with a set, however their
// bytes interleave.

#ifndef MGPU_SIM_CHECK_ORDER_TOUCH_GRID_H_
#define MGPU_SIM_CHECK_ORDER_TOUCH_GRID_H_

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "sim/check/shadow/byte_set.h"

namespace mgpu::sim::order {

// A hierarchical hash grid of runs. At level k a cell has 2^k lines, and lists
// the runs of about that length which start in it. A touch is known by a serial
// number that is never used again.
class TouchGrid {
 public:
  void Insert(const ByteSet& bytes, uint64_t serial);
  // Its runs may stay in crowded cells, so searches may still name it.
  void Erase(const ByteSet& bytes, uint64_t serial);
  bool is_mostly_stale() const { return left_behind_ > runs_; }

  // The touches that have some of `bytes`, in ascending order. Gives up rather
  // than take much longer than the accesses to `bytes` did. Adds to `work` the
  // number of cells and runs that it has looked at.
  std::optional<std::vector<uint64_t>> Find(const ByteSet& bytes,
                                            uint64_t& work) const;

 private:
  struct Piece {
    ByteSet::Run run;
    uint64_t serial = 0;
  };
  using Level = std::unordered_map<uint64_t, std::vector<Piece>>;

  std::vector<Level> levels_;
  uint64_t runs_ = 0;
  uint64_t left_behind_ = 0;
};

}  // namespace mgpu::sim::order

#endif  // MGPU_SIM_CHECK_ORDER_TOUCH_GRID_H_
