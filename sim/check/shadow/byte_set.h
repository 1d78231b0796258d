// An exact set of byte offsets.

#ifndef MGPU_SIM_CHECK_SHADOW_BYTE_SET_H_
#define MGPU_SIM_CHECK_SHADOW_BYTE_SET_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "sim/check/shadow/line.h"

namespace mgpu::sim {

// Kept as runs of lines that have the same mask. So a range of any length takes
// constant space, as does every other element of one, and no set takes more
// than 3/8 of the bytes that it spans. Offsets are below 2^63.
class ByteSet {
 public:
  // The lines [begin, end) each hold `mask`.
  struct Run {
    bool operator==(const Run&) const = default;

    uint64_t begin;
    uint64_t end;
    LineMask mask;
  };

  ByteSet() = default;
  explicit ByteSet(ByteRange range);

  bool empty() const { return runs_.empty(); }
  // The number of bytes.
  uint64_t size() const;
  // The least range that holds the set.
  ByteRange Hull() const;

  bool Contains(uint64_t byte) const {
    return Intersects(ByteRange{byte, byte + 1});
  }
  bool Contains(const ByteSet& other) const;
  bool Intersects(ByteRange range) const { return Intersects(ByteSet(range)); }
  bool Intersects(const ByteSet& other) const;
  // The lowest range in the set, as far as it reaches.
  std::optional<ByteRange> FirstRange() const;
  ByteSet Intersection(const ByteSet& other) const;

  // Visits the longest ranges that make up the set, lowest first.
  void ForEachRange(const std::function<void(ByteRange)>& visit) const;
  std::span<const Run> runs() const { return runs_; }

  // These rewrite only the runs within the hull of the argument.
  void Add(const ByteSet& other);
  void Add(ByteRange range) { Add(ByteSet(range)); }
  void Remove(const ByteSet& other);
  void Remove(ByteRange range) { Remove(ByteSet(range)); }

  // Adds lines that lie after all of those in the set, in constant time.
  void Append(Run run) {
    if (run.mask == 0 || run.begin == run.end) return;
    if (!runs_.empty() && runs_.back().end == run.begin &&
        runs_.back().mask == run.mask) {
      runs_.back().end = run.end;
    } else {
      runs_.push_back(run);
    }
  }

  bool operator==(const ByteSet&) const = default;

 private:
  // The runs that have a line in [begin, end).
  std::span<const Run> RunsAt(uint64_t begin, uint64_t end) const;
  // The runs that may share a line with `other`.
  std::span<const Run> RunsAt(const ByteSet& other) const;
  void Rewrite(const ByteSet& other, LineMask (*combine)(LineMask, LineMask));

  // In order, disjoint, never empty, and as long as they can be.
  std::vector<Run> runs_;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_CHECK_SHADOW_BYTE_SET_H_
