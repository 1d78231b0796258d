// A quick proof that scattered accesses to shared memory do not race.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_WORD_OWNERS_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_WORD_OWNERS_H_

#include <cstdint>
#include <vector>

#include "sim/check/kernel/history/pattern.h"

namespace mgpu::sim::kernel {

// For each 4-byte word, the one thread that has written it and the one that has
// read it, or that several have.
class WordOwners {
 public:
  explicit WordOwners(uint32_t lines) : lines_(lines) {}

  // Returns whether each word of the pattern is still only read, or still
  // belongs to one thread.
  bool Add(const Pattern& pattern, bool writes);
  // In constant time.
  void Clear();

 private:
  // Each is `era_` plus a thread or kSeveral. Less means none.
  struct Word {
    uint64_t writer = 0;
    uint64_t reader = 0;
  };
  static constexpr uint64_t kSeveral = kMaxLanes;

  template <bool kWrites>
  bool AddAs(const Pattern& pattern);

  const uint32_t lines_;
  uint64_t era_ = 2 * kSeveral;
  std::vector<Word> words_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HISTORY_WORD_OWNERS_H_
