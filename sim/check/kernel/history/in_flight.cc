#include "sim/check/kernel/history/in_flight.h"

#include <algorithm>

#include "runtime/report/output.h"

namespace mgpu::sim::kernel {
namespace {

// A kernel that never waits must not grow the list without end.
constexpr size_t kMostTransfers = size_t{1} << 16;

}  // namespace

void InFlight::Add(const AsyncAccess& transfer) {
  if (transfers_.size() == kMostTransfers) {
    return NoteUnchecked(
        "races with some asynchronous accesses to shared memory, because a "
        "block began too many without a wait");
  }
  marks_.resize(lines_);
  transfers_.push_back(transfer);
  Mark(transfer);
}

void InFlight::RemoveIf(const std::function<bool(const AsyncAccess&)>& ended) {
  if (std::erase_if(transfers_, ended) == 0) return;
  std::ranges::fill(marks_, Line{});
  for (const AsyncAccess& transfer : transfers_) Mark(transfer);
}

void InFlight::Clear() {
  transfers_.clear();
  marks_.clear();
}

void InFlight::Check(const AccessRecord& event, const Pattern& pattern,
                     std::vector<Conflict>& conflicts) const {
  const bool writes = Writes(event.mode());
  pattern.ForEachTouch([&](uint64_t line, LineMask mask, Owners owners) {
    mask &= writes ? marks_[line].touched : marks_[line].written;
    ForEachShare(
        mask, owners, owners,
        [&](LineMask share, uint32_t thread, uint32_t /*same*/) {
          const ByteRange bytes = FirstRangeOf(line, share);
          const auto other =
              std::ranges::find_if(transfers_, [&](const AsyncAccess& t) {
                return t.bytes.Overlaps(bytes) &&
                       Conflicts(t.event.mode(), event.mode());
              });
          if (other == transfers_.end()) return;
          ForEachLine({std::max(bytes.begin, other->bytes.begin),
                       std::min(bytes.end, other->bytes.end)},
                      [&](uint64_t /*same*/, LineMask common) {
                        conflicts.push_back({line,
                                             common,
                                             {other->event, other->thread},
                                             {event, thread},
                                             /*in_flight=*/true});
                      });
        });
  });
}

void InFlight::Mark(const AsyncAccess& transfer) {
  ForEachLine(transfer.bytes, [&](uint64_t line, LineMask mask) {
    marks_[line].touched |= mask;
    if (Writes(transfer.event.mode())) marks_[line].written |= mask;
  });
}

}  // namespace mgpu::sim::kernel
