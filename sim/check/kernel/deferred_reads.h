// Loads of shared memory that need no check unless another sort of access comes
// before the next barrier. That is seldom, and they are the commonest accesses.

#ifndef MGPU_SIM_CHECK_KERNEL_DEFERRED_READS_H_
#define MGPU_SIM_CHECK_KERNEL_DEFERRED_READS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "sim/check/kernel/history/pattern.h"
#include "sim/check/kernel/history/pattern_builder.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"

namespace mgpu::sim::kernel {

class DeferredReads {
 public:
  // Whether it has room, and the access is a plain, affine load by all threads.
  bool Takes(const Access& access) const {
    const AccessSite& site = *access.site;
    return access.all_lanes && access.affine != nullptr &&
           site.kind == AccessKind::kLoad && !site.strong && !site.seeds_cas &&
           !site.read_only && !site.sees_word &&
           access.completion == Completion::kNone && reads_.size() < kMost;
  }
  bool empty() const { return reads_.empty(); }

  void Add(const Access& load, Time time, bool every_thread) {
    reads_.emplace_back(load, time, every_thread);
  }
  void Clear() { reads_.clear(); }

  // Calls `visit(event, pattern)` for each, oldest first, and clears them.
  template <typename Visit>
  void Flush(uint32_t block, PatternBuilder& patterns, Visit visit) {
    for (const Read& read : reads_) {
      Pattern pattern = patterns.Build(
          {.size = read.size, .all_lanes = true, .affine = &read.offsets});
      pattern.every_thread = read.every_thread;
      visit(AccessRecord(block, read.time, read.site, Mode::kRead,
                         /*observes=*/false),
            pattern);
    }
    Clear();
  }

 private:
  static constexpr size_t kMost = 1024;

  struct Read {
    Read(const Access& load, Time now, bool all)
        : offsets{load.affine->base, load.affine->x, load.affine->y,
                  load.affine->z},
          site(load.site->id),
          time(now),
          size(load.size),
          every_thread(all) {}

    Affine offsets;
    uint32_t site;
    Time time;
    uint32_t size;
    bool every_thread;
  };

  std::vector<Read> reads_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_DEFERRED_READS_H_
