#include "sim/check/order/race_reporter.h"

#include <algorithm>
#include <utility>

#include "sim/check/order/messages.h"

namespace mgpu::sim::order {
namespace {

constexpr size_t kRecentWaits = 16;
constexpr size_t kRecentPolls = 16;

}  // namespace

void RaceReporter::Report(Touch a, Touch b) {
  if (a.access->by_host() ||
      (!b.access->by_host() &&
       b.access->operation->id < a.access->operation->id)) {
    std::swap(a, b);
  }
  const BufferAccess& first = *a.access;
  const BufferAccess& second = *b.access;
  const MissingWait wait{
      first.operation, second.operation, first.operation->id,
      second.by_host() ? second.last_queued + 1 : second.operation->id};
  if (merges_ && Merge(wait)) return;
  findings_.Report(RaceFinding(a, b, MaySpin(first, second)));
}

void RaceReporter::NotePoll(Epoch epoch) {
  polls_.push_front(epoch);
  if (polls_.size() > kRecentPolls) polls_.pop_back();
}

bool RaceReporter::MaySpin(const BufferAccess& first,
                           const BufferAccess& second) const {
  return std::ranges::any_of(polls_, [&](Epoch poll) {
    return chains_.HappensBefore(poll, first.operation->clock) &&
           !chains_.HappensBefore(poll, second.clock) &&
           !chains_.IsAwaited(poll);
  });
}

bool RaceReporter::Merge(const MissingWait& wait) {
  for (MissingWait& known : recent_) {
    const OperationId after = std::max(known.after, wait.after);
    const OperationId before = std::min(known.before, wait.before);
    if (after < before && AreOrdered(known.from.get(), wait.from.get()) &&
        AreOrdered(known.to.get(), wait.to.get())) {
      known.after = after;
      known.before = before;
      return true;
    }
  }
  recent_.push_front(wait);
  if (recent_.size() > kRecentWaits) recent_.pop_back();
  return false;
}

bool RaceReporter::AreOrdered(const TrackedOperation* a,
                              const TrackedOperation* b) const {
  if (a == nullptr || b == nullptr) return a == b;
  if (a->stream == b->stream) return true;
  if (b->id < a->id) std::swap(a, b);
  return a->has_started && b->has_started &&
         chains_.HappensBefore(a->clock.epoch(), b->clock);
}

}  // namespace mgpu::sim::order
