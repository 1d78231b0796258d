#include "sim/check/shadow/byte_set.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace mgpu::sim {
namespace {

using Run = ByteSet::Run;
using Runs = std::span<const Run>;

// Reads a set's lines in order, as stretches of one mask, which may be 0.
class Cursor {
 public:
  explicit Cursor(Runs runs) : runs_(runs) {}

  bool done() const { return runs_.empty(); }
  Run StretchFrom(uint64_t line) const {
    if (done()) return {line, UINT64_MAX, 0};
    const Run& next = runs_.front();
    return line < next.begin ? Run{line, next.begin, 0}
                             : Run{line, next.end, next.mask};
  }
  void MoveTo(uint64_t line) {
    if (!done() && runs_.front().end == line) runs_ = runs_.subspan(1);
  }

 private:
  Runs runs_;
};

// Calls `visit(run)` with `combine` of both masks, for each stretch where that
// is not 0, until it returns false. Returns whether it never did.
template <typename Combine, typename Visit>
bool Zip(Runs left_runs, Runs right_runs, Combine combine, Visit visit) {
  Cursor left(left_runs);
  Cursor right(right_runs);
  for (uint64_t line = 0; !left.done() || !right.done();) {
    const Run a = left.StretchFrom(line);
    const Run b = right.StretchFrom(line);
    const Run run{line, std::min(a.end, b.end), combine(a.mask, b.mask)};
    if (run.mask != 0 && !visit(run)) return false;
    line = run.end;
    left.MoveTo(line);
    right.MoveTo(line);
  }
  return true;
}

// Drops the runs that end by `line`, in time logarithmic in their number.
Runs RunsFrom(Runs runs, uint64_t line) {
  size_t reach = 1;
  while (reach < runs.size() && runs[reach].end <= line) reach *= 2;
  const Runs candidates =
      runs.first(std::min(reach, runs.size())).subspan(reach / 2);
  return {std::ranges::partition_point(
              candidates, [&](const Run& run) { return run.end <= line; }),
          runs.end()};
}

LineMask Both(LineMask a, LineMask b) { return a & b; }
LineMask Either(LineMask a, LineMask b) { return a | b; }
LineMask OnlyFirst(LineMask a, LineMask b) { return a & ~b; }
bool Stop(const Run& /*run*/) { return false; }

// Calls `visit(range)` for the longest ranges in `runs`, until it returns
// false.
template <typename Visit>
void VisitRanges(Runs runs, Visit visit) {
  ByteRange open;
  const auto add = [&](ByteRange piece) {
    if (piece.begin != open.end) {
      if (!open.empty() && !visit(open)) return false;
      open.begin = piece.begin;
    }
    open.end = piece.end;
    return true;
  };
  for (const Run& run : runs) {
    if (run.mask == kWholeLine) {
      if (!add({run.begin * kLineBytes, run.end * kLineBytes})) return;
      continue;
    }
    for (uint64_t line = run.begin; line < run.end; ++line) {
      for (LineMask rest = run.mask; rest != 0;) {
        const ByteRange piece = FirstRangeOf(line, rest);
        if (!add(piece)) return;
        rest &= ~FirstBytes(piece.end - line * kLineBytes);
      }
    }
  }
  if (!open.empty()) visit(open);
}

}  // namespace

ByteSet::ByteSet(ByteRange range) {
  if (range.empty()) return;
  const uint64_t first = range.begin / kLineBytes;
  const uint64_t last = (range.end - 1) / kLineBytes;
  const LineMask head = kWholeLine << (range.begin % kLineBytes);
  const LineMask tail = FirstBytes(range.end - last * kLineBytes);
  if (first == last) {
    Append({first, first + 1, head & tail});
    return;
  }
  Append({first, first + 1, head});
  Append({first + 1, last, kWholeLine});
  Append({last, last + 1, tail});
}

uint64_t ByteSet::size() const {
  uint64_t bytes = 0;
  for (const Run& run : runs_) {
    bytes += (run.end - run.begin) * std::popcount(run.mask);
  }
  return bytes;
}

ByteRange ByteSet::Hull() const {
  if (empty()) return {};
  const Run& first = runs_.front();
  const Run& last = runs_.back();
  return {first.begin * kLineBytes + std::countr_zero(first.mask),
          last.end * kLineBytes - std::countl_zero(last.mask)};
}

bool ByteSet::Contains(const ByteSet& other) const {
  return Zip(other.runs_, RunsAt(other), OnlyFirst, Stop);
}

bool ByteSet::Intersects(const ByteSet& other) const {
  Runs left = runs_;
  Runs right = other.runs_;
  while (!left.empty() && !right.empty()) {
    if (left.front().end > right.front().end) std::swap(left, right);
    if (left.front().end <= right.front().begin) {
      left = RunsFrom(left, right.front().begin);
    } else if ((left.front().mask & right.front().mask) == 0) {
      left = left.subspan(1);
    } else {
      return true;
    }
  }
  return false;
}

std::optional<ByteRange> ByteSet::FirstRange() const {
  std::optional<ByteRange> first;
  VisitRanges(runs_, [&](ByteRange range) {
    first = range;
    return false;
  });
  return first;
}

ByteSet ByteSet::Intersection(const ByteSet& other) const {
  ByteSet common;
  Zip(RunsAt(other), other.RunsAt(*this), Both, [&](const Run& run) {
    common.Append(run);
    return true;
  });
  return common;
}

void ByteSet::ForEachRange(const std::function<void(ByteRange)>& visit) const {
  VisitRanges(runs_, [&](ByteRange range) {
    visit(range);
    return true;
  });
}

void ByteSet::Add(const ByteSet& other) { Rewrite(other, Either); }

void ByteSet::Remove(const ByteSet& other) { Rewrite(other, OnlyFirst); }

Runs ByteSet::RunsAt(uint64_t begin, uint64_t end) const {
  const auto first = std::ranges::partition_point(
      runs_, [&](const Run& run) { return run.end <= begin; });
  const auto last = std::partition_point(
      first, runs_.end(), [&](const Run& run) { return run.begin < end; });
  return {first, last};
}

Runs ByteSet::RunsAt(const ByteSet& other) const {
  if (other.empty()) return {};
  return RunsAt(other.runs_.front().begin, other.runs_.back().end);
}

void ByteSet::Rewrite(const ByteSet& other,
                      LineMask (*combine)(LineMask, LineMask)) {
  if (other.empty()) return;
  // One line more on each side takes in the neighbours that may have to merge.
  const Runs old = RunsAt(std::max<uint64_t>(other.runs_.front().begin, 1) - 1,
                          other.runs_.back().end + 1);
  ByteSet fresh;
  Zip(old, other.runs_, combine, [&](const Run& run) {
    fresh.Append(run);
    return true;
  });
  if (old.size() == runs_.size()) {
    runs_ = std::move(fresh.runs_);
    return;
  }
  const auto at = runs_.begin() + (old.data() - runs_.data());
  const size_t kept = std::min(old.size(), fresh.runs_.size());
  const auto rest = std::copy_n(fresh.runs_.begin(), kept, at);
  runs_.insert(runs_.erase(rest, at + old.size()), fresh.runs_.begin() + kept,
               fresh.runs_.end());
}

}  // namespace mgpu::sim
