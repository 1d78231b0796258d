// The verdict on buffers' bytes that nothing had written: those that a kernel
// used, and those that reach the host.

#ifndef MGPU_SIM_CHECK_ORDER_UNINITIALIZED_READS_H_
#define MGPU_SIM_CHECK_ORDER_UNINITIALIZED_READS_H_

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>

#include "runtime/finding.h"
#include "sim/check/order/access.h"
#include "sim/check/order/stream_clock.h"
#include "sim/check/order/unwritten_downloads.h"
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

  // Thread-safe. From now on, downloads are judged by what the host reads.
  void NoteInstrumentedHost() {
    if (!sees_host_.load(std::memory_order_relaxed)) sees_host_ = true;
  }
  const UnwrittenDownloads& downloads() const { return downloads_; }
  // `may_race` says that work is pending which could yet explain a finding.
  void OnHostAccess(const HostAccess& access, bool may_race);

  // Comes before any byte moves.
  void BeforeTransfer(const Operation& operation);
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

  // The verdict on `size` bytes that reach the host, from the shape of their
  // holes alone.
  static std::optional<Finding> JudgeShape(const TrackedOperation& operation,
                                           const Buffer& buffer,
                                           const ByteSet& missing,
                                           uint64_t size);
  void OnDownload(const TrackedOperation& tracked, const Operation& operation,
                  ByteSet missing);
  void Hold(const TrackedOperation& operation, const Buffer& buffer,
            Finding finding);
  void Hold(const Key& key, Epoch epoch, const Read& read);
  void Judge(Reads::iterator read);

  FindingSink& findings_;
  std::atomic<bool> sees_host_ = false;
  OperationId filled_ = 0;  // The latest download whose holes were filled.
  bool may_race_ = true;
  UnwrittenDownloads downloads_;
  Reads reads_;
  std::multimap<Epoch, Reads::iterator> by_epoch_;
};

}  // namespace mgpu::sim::order

#endif  // MGPU_SIM_CHECK_ORDER_UNINITIALIZED_READS_H_
