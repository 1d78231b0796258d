// Finds the readers that a history leaves out.
//
// A history lets a few readers of a byte stand for all. That finds a race, but
// those few may discard the value while another uses it. The conflicts that are
// added here are races in their own right, and count as no further occurrence.

#ifndef MGPU_SIM_CHECK_KERNEL_USES_FIRST_READS_H_
#define MGPU_SIM_CHECK_KERNEL_USES_FIRST_READS_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/kernel/synchronization/thread_order.h"
#include "sim/check/shadow/line.h"
#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"

namespace mgpu::sim::kernel {

// The writes of some conflicts, by line.
class RacingWrites {
 public:
  // `write` is one of the conflict's parties.
  void Add(const Conflict& conflict, const Conflict::Party& write);
  // Comes after the last `Add`.
  void Sort();

  bool empty() const { return writes_.empty(); }
  const ByteRange& hull() const { return hull_; }

  // Adds the conflicts of `reader`, which reads `bytes`. `order` is that of the
  // block that makes the later access.
  void Meet(const Conflict::Party& reader, ByteRange bytes, bool reads_later,
            const ThreadOrder& order, std::vector<Conflict>& conflicts) const;

 private:
  struct Write {
    uint64_t line = 0;
    LineMask mask = 0;
    Conflict::Party party;
    bool in_flight = false;
  };

  std::vector<Write> writes_;
  ByteRange hull_;
};

// What each thread of a block read when it first ran each plain load.
class FirstReads {
 public:
  explicit FirstReads(const Index3& block) : block_(block) {}

  void Clear();

  void Add(const Access& load, const AccessRecord& event) {
    const uint32_t site = event.site();
    if (site >= latest_.size() || latest_[site] == 0 ||
        !reads_[latest_[site] - 1].by_all) {
      AddIfFirst(load, event);
    }
  }

  // Adds the conflicts of these reads with `writes`, which are part of `store`.
  void Meet(const Access& store, const RacingWrites& writes,
            const ThreadOrder& order, std::vector<Conflict>& conflicts) const;

  size_t bytes() const {
    return reads_.size() * sizeof(Read) + offsets_.size() * sizeof(uint64_t);
  }

 private:
  struct Read {
    AccessRecord event;
    bool by_all = false;
    const Buffer* buffer = nullptr;
    uint32_t rank = 0;
    uint32_t size = 0;
    ByteRange hull;
    std::optional<Affine> affine;
    size_t origin =
        0;  // Without `affine`, where lane 0 would be in `offsets_`.
    LaneMask lanes;
    LaneMask so_far;  // With those of the site's earlier reads.
  };

  void AddIfFirst(const Access& load, const AccessRecord& event);

  Index3 block_;
  std::vector<Read> reads_;
  std::vector<uint64_t> offsets_;
  std::vector<uint32_t> latest_;  // By site: an index into `reads_`, plus 1.
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_USES_FIRST_READS_H_
