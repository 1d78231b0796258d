#include "sim/machine/help_policy.h"

#include <algorithm>
#include <cstdint>

namespace mgpu::sim {
namespace {

// In nanoseconds.
constexpr double kWorthAWorker = 40e3;
constexpr double kLongestRound = 10e6;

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

int64_t HelpPolicy::HelpedOps() const {
  return std::max(kSampleOps, static_cast<int64_t>(round_ / op_cost_));
}

void HelpPolicy::NoteHelped(Effort caller, Effort helpers) {
  const double alone = op_cost_ * (caller.ops + helpers.ops);
  const double together = caller.nanoseconds + helpers.nanoseconds;
  if (together > kMostCost * alone &&
      caller.nanoseconds * kAmpleSpeedup > alone) {
    ban_ = penalty_ * (together - alone);
    penalty_ = std::min(2 * penalty_, kMostPenalty);
    round_ = kFirstRound;
  } else if (std::min(caller.ops, helpers.ops) * op_cost_ >= round_ / 4) {
    // Only a round in which both sides ran for a while proves anything.
    penalty_ = std::max(penalty_ / 2, kFirstPenalty);
    round_ = std::min(2 * round_, kLongestRound);
  }
}

}  // namespace mgpu::sim
