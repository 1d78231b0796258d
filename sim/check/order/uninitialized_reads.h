// The verdict on buffers' bytes that nothing had written: those that a kernel
// used, and those that reach the host.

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
#include "sim/check/shadow/unwritten_values.h"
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

  // Each comes as its operation ends, before that takes its last step.
  void OnKernel(const TrackedOperation& kernel, const UnwrittenValues& values);
  // Also updates which bytes are initialized.
  void OnTransfer(const TrackedOperation& tracked, const Operation& operation);
  static void NoteRace(const Buffer& buffer);

  // Judges the reads of the chain of `last`, up to and including it.
  void Judge(Epoch last);
  void JudgeAll();

 private:
  class Membership;
  struct CopyGroup;
  // The place of the call, the operation's description, the buffer's number.
  using Key = std::tuple<const void*, std::string, uint64_t>;

  struct Read {
    Finding finding;
    std::shared_ptr<CopyGroup> group;
    OperationId last_operation = 0;
  };
  using Reads = std::map<Key, Read>;

  void ReachHost(const TrackedOperation& operation, const Buffer& buffer,
                 const ByteSet& missing, uint64_t size);
  void Hold(const TrackedOperation& operation, const Buffer& buffer,
            Finding finding);
  void Judge(Reads::iterator read);

  FindingSink& findings_;
  Reads reads_;
  std::multimap<Epoch, Reads::iterator> by_epoch_;
};

}  // namespace mgpu::sim::order

#endif  // MGPU_SIM_CHECK_ORDER_UNINITIALIZED_READS_H_
