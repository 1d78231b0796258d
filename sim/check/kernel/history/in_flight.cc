#include "sim/check/kernel/history/in_flight.h"

#include <algorithm>

#include "runtime/report/output.h"

namespace mgpu::sim::kernel {
namespace {

// A kernel that never waits must not grow the list without end.
constexpr size_t kMostTransfers = size_t{1} << 16;

}  // namespace

AsyncAccess AsyncAccess::Part(uint32_t index) const {
  AsyncAccess part = *this;
  part.bytes.begin += index * bytes_per_thread();
  part.bytes.end = part.bytes.begin + bytes_per_thread();
  part.thread += index;
  part.threads = 1;
  return part;
}

void InFlight::Add(const AsyncAccess& transfer) {
  if (transfers_.size() >= kMostTransfers) {
    return NoteUnchecked(
        "races with some asynchronous accesses to shared memory, because a "
        "block began too many without a wait");
  }
  marks_.resize(lines_);
  transfers_.push_back(transfer);
  Mark(transfer.bytes, transfer.event.mode());
}

void InFlight::MarkAgain() {
  std::ranges::fill(marks_, Line{});
  hull_ = {};
  for (const AsyncAccess& transfer : transfers_) {
    Mark(transfer.bytes, transfer.event.mode());
  }
}

void InFlight::Clear() {
  transfers_.clear();
  marks_.clear();
  hull_ = {};
}

void InFlight::Check(const AccessRecord& event, const Pattern& pattern,
                     std::vector<Conflict>& conflicts) const {
  if (!pattern.hull.Overlaps(hull_)) return;
  const bool writes = Writes(event.mode());
  pattern.ForEachTouch([&](uint64_t line, LineMask mask, Owners owners) {
    mask &= writes ? marks_[line].touched : marks_[line].written;
    ForEachShare(
        mask, owners, owners,
        [&](LineMask share, uint32_t thread, uint32_t /*same*/) {
          const ByteRange bytes = FirstRangeOf(line, share);
          const auto run =
              std::ranges::find_if(transfers_, [&](const AsyncAccess& t) {
                return t.bytes.Overlaps(bytes) &&
                       Conflicts(t.event.mode(), event.mode());
              });
          if (run == transfers_.end()) return;
          const AsyncAccess other = run->Part(
              (std::max(bytes.begin, run->bytes.begin) - run->bytes.begin) /
              run->bytes_per_thread());
          ForEachLine({std::max(bytes.begin, other.bytes.begin),
                       std::min(bytes.end, other.bytes.end)},
                      [&](uint64_t /*same*/, LineMask common) {
                        conflicts.push_back({line,
                                             common,
                                             {other.event, other.thread},
                                             {event, thread},
                                             /*in_flight=*/true});
                      });
        });
  });
}

inline void InFlight::Mark(ByteRange bytes, Mode mode) {
  hull_ = hull_.Hull(bytes);
  ForEachLine(bytes, [&](uint64_t line, LineMask mask) {
    marks_[line].touched |= mask;
    if (Writes(mode)) marks_[line].written |= mask;
  });
}

}  // namespace mgpu::sim::kernel
