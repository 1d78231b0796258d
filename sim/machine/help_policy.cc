#include "sim/machine/help_policy.h"

#include <algorithm>
#include <cstdint>

namespace mgpu::sim {
namespace {

// In nanoseconds.
constexpr double kWorthAWorker = 40e3;
constexpr double kShortestRound = 200e3;
constexpr double kMostCredit = 20e6;  // For each worker.

// Help pays if it takes at most this many times the CPU time,
constexpr double kMostCost = 1.6;
// or is this many times as fast, as when many cores share the memory bus.
constexpr double kAmpleSpeedup = 2;
constexpr double kMostPenalty = 32;

}  // namespace

int64_t HelpPolicy::AloneOps() const {
  return kSampleOps +
         (op_cost_ > 0 ? static_cast<int64_t>(ban_ / op_cost_) : 0);
}

void HelpPolicy::NoteAlone(Effort caller) {
  ban_ = std::max(0.0, ban_ - caller.nanoseconds);
  op_cost_ =
      caller.ops > 0 ? static_cast<double>(caller.nanoseconds) / caller.ops : 0;
}

uint32_t HelpPolicy::Helpers(double ops_left, uint64_t most) const {
  if (ban_ > 0) return 0;
  const double workers = ops_left * op_cost_ / kWorthAWorker;
  return static_cast<uint32_t>(std::clamp<double>(workers - 1, 0, most));
}

// A round stakes half the credit. One that follows failures is longer, since
// the cost of waking the helpers may be all that went wrong.
int64_t HelpPolicy::HelpedOps(uint32_t helpers) const {
  const double time = std::max(kShortestRound * penalty_ / kFirstPenalty,
                               credit_ / 2 / (helpers + 1));
  return std::max(kSampleOps, static_cast<int64_t>(time / op_cost_));
}

void HelpPolicy::NoteHelped(uint32_t helpers, Effort caller, Effort others,
                            bool interfere) {
  const double workers = helpers + 1;
  const double alone = op_cost_ * (caller.ops + others.ops);
  const double together = caller.nanoseconds + others.nanoseconds;
  const double busy = together / std::max<int64_t>(caller.nanoseconds, 1);
  double gain =
      std::max(kMostCost, std::min(busy, workers) / kAmpleSpeedup) * alone -
      together;
  // A round that one side all but missed proves little. Yet rounds must grow,
  // on a busy host, until the helpers get there in time.
  if (gain > 0 && (caller.ops == 0 || others.ops < caller.ops / 4)) {
    gain /= 4;
  }
  if (!interfere) gain = std::max(gain, kShortestRound);
  credit_ = std::min(credit_ + gain, kMostCredit * workers);
  if (credit_ < 0) {
    credit_ = 0;
    ban_ = penalty_ * (together - alone);
    penalty_ = std::min(2 * penalty_, kMostPenalty);
  } else if (credit_ > 8 * kShortestRound * workers) {
    penalty_ = kFirstPenalty;
  }
}

}  // namespace mgpu::sim
