#include "sim/check/shadow/byte_set.h"

#include <algorithm>
#include <bit>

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

LineMask Both(LineMask a, LineMask b) { return a & b; }
LineMask Either(LineMask a, LineMask b) { return a | b; }
LineMask OnlyFirst(LineMask a, LineMask b) { return a & ~b; }
bool Stop(const Run& /*run*/) { return false; }

// Calls `visit(range)` for the pieces of `run`, until it returns false. Returns
// whether it never did.
template <typename Visit>
bool ForEachPiece(const Run& run, Visit visit) {
  if (run.mask == kWholeLine) {
    return visit(ByteRange{run.begin * kLineBytes, run.end * kLineBytes});
  }
  for (uint64_t line = run.begin; line < run.end; ++line) {
    for (LineMask rest = run.mask; rest != 0;) {
      const ByteRange piece = FirstRangeOf(line, rest);
      if (!visit(piece)) return false;
      rest &= ~FirstBytes(piece.end - line * kLineBytes);
    }
  }
  return true;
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

bool ByteSet::Contains(uint64_t byte) const {
  return Intersects(ByteRange{byte, byte + 1});
}

bool ByteSet::Contains(const ByteSet& other) const {
  return Zip(other.runs_, RunsAt(other), OnlyFirst, Stop);
}

bool ByteSet::Intersects(ByteRange range) const {
  if (range.empty()) return false;
  const uint64_t first = range.begin / kLineBytes;
  const uint64_t last = (range.end - 1) / kLineBytes;
  // Only the first and the last line can miss, so few runs are looked at.
  return std::ranges::any_of(RunsAt(first, last + 1), [&](const Run& run) {
    const uint64_t begin = std::max(run.begin, first);
    const uint64_t end = std::min({run.end, last + 1, begin + 2});
    bool found = false;
    ForEachLine({std::max(range.begin, begin * kLineBytes),
                 std::min(range.end, end * kLineBytes)},
                [&](uint64_t, LineMask mask) { found |= !!(mask & run.mask); });
    return found;
  });
}

bool ByteSet::Intersects(const ByteSet& other) const {
  return !Zip(RunsAt(other), other.RunsAt(*this), Both, Stop);
}

std::optional<ByteRange> ByteSet::FirstRange() const {
  std::optional<ByteRange> first;
  const auto extend = [&](ByteRange piece) {
    if (first && first->end != piece.begin) return false;
    first = ByteRange{first ? first->begin : piece.begin, piece.end};
    return true;
  };
  for (const Run& run : runs_) {
    if (!ForEachPiece(run, extend)) break;
  }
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
  ByteRange open;
  for (const Run& run : runs_) {
    ForEachPiece(run, [&](ByteRange piece) {
      if (piece.begin != open.end) {
        if (!open.empty()) visit(open);
        open.begin = piece.begin;
      }
      open.end = piece.end;
      return true;
    });
  }
  if (!open.empty()) visit(open);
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
