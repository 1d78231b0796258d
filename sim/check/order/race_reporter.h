// Races that one wait would fix are reported once.

#ifndef MGPU_SIM_CHECK_ORDER_RACE_REPORTER_H_
#define MGPU_SIM_CHECK_ORDER_RACE_REPORTER_H_

#include <deque>
#include <memory>

#include "runtime/finding.h"
#include "sim/check/order/access.h"
#include "sim/check/order/stream_clock.h"

namespace mgpu::sim::order {

class RaceReporter {
 public:
  // Without `merges`, every race is passed on: a suppression may hide the first
  // of a bug's races and leave the others.
  RaceReporter(const Chains& chains, FindingSink& findings, bool merges)
      : chains_(chains), findings_(findings), merges_(merges) {}

  // The two may come in either order. The race is left out if one wait would
  // fix both it and a race that was reported lately.
  void Report(Touch a, Touch b);

  // A kernel has read a flag, and so may have waited for it, at `epoch`.
  void NotePoll(Epoch epoch);

 private:
  // A wait that would fix a race, and the places where it could go: after
  // operation number `after` and before number `before`.
  struct MissingWait {
    std::shared_ptr<const TrackedOperation> from;
    std::shared_ptr<const TrackedOperation> to;  // Null for the host.
    OperationId after = 0;
    OperationId before = 0;
  };

  // Whether one happens before the other. Null is the host.
  bool AreOrdered(const TrackedOperation* a, const TrackedOperation* b) const;
  bool Merge(const MissingWait& wait);
  bool MaySpin(const BufferAccess& first, const BufferAccess& second) const;

  const Chains& chains_;
  FindingSink& findings_;
  const bool merges_;
  std::deque<MissingWait> recent_;
  std::deque<Epoch> polls_;  // The latest.
};

}  // namespace mgpu::sim::order

#endif  // MGPU_SIM_CHECK_ORDER_RACE_REPORTER_H_
