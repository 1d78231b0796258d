// The verdict on reads of device memory that nothing had written.

#ifndef MGPU_SIM_CHECK_ORDER_UNINITIALIZED_READS_H_
#define MGPU_SIM_CHECK_ORDER_UNINITIALIZED_READS_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <tuple>

#include "runtime/finding.h"
#include "sim/check/order/access.h"
#include "sim/check/order/stream_clock.h"
#include "sim/stream/operation.h"

namespace mgpu::sim::order {

// Whether a read comes before an unordered write depends on the schedule, and
// that write may not even be queued yet. So a read is held until it happens
// before all unfinished and future work, and dropped if by then its buffer has
// had a race. The same goes for buffers between which uninitialized bytes were
// copied.
class UninitializedReads {
 public:
  explicit UninitializedReads(FindingSink& findings) : findings_(findings) {}

  // Updates which bytes are initialized, for the accesses that `operation`
  // lists. Adds to `footprint` the uninitialized bytes that it used, or copied
  // to the host.
  static void Apply(const Operation& operation, Footprint& footprint);
  static void NoteRace(const Buffer& buffer);

  // `access` has a `Use::kUninitializedRead`.
  void Hold(const std::shared_ptr<const BufferAccess>& access);
  // Judges the reads of the chain of `last`, up to and including it.
  void Judge(Epoch last);
  void JudgeAll();

 private:
  class Membership;
  struct CopyGroup;
  // The place of the call, the operation's description, the buffer's number.
  using Key = std::tuple<const void*, std::string, uint64_t>;

  struct Read {
    std::shared_ptr<const BufferAccess> access;
    std::shared_ptr<CopyGroup> group;
    OperationId last_operation = 0;
    uint64_t count = 0;
  };
  using Reads = std::map<Key, Read>;

  void Judge(Reads::iterator read);

  FindingSink& findings_;
  Reads reads_;
  std::multimap<Epoch, Reads::iterator> by_epoch_;
};

}  // namespace mgpu::sim::order

#endif  // MGPU_SIM_CHECK_ORDER_UNINITIALIZED_READS_H_
