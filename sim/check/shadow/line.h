// Shadow state describes memory in lines of 64 bytes, with one bit for a byte.

#ifndef MGPU_SIM_CHECK_SHADOW_LINE_H_
#define MGPU_SIM_CHECK_SHADOW_LINE_H_

#include <algorithm>
#include <bit>
#include <cstdint>

namespace mgpu::sim {

// The offsets [begin, end).
struct ByteRange {
  bool empty() const { return begin >= end; }
  uint64_t size() const { return end - begin; }
  bool Overlaps(ByteRange other) const {
    return std::max(begin, other.begin) < std::min(end, other.end);
  }
  // The least range that holds both.
  ByteRange Hull(ByteRange other) const {
    if (empty()) return other;
    if (other.empty()) return *this;
    return {std::min(begin, other.begin), std::max(end, other.end)};
  }
  bool operator==(const ByteRange&) const = default;

  uint64_t begin = 0;
  uint64_t end = 0;
};

// Bit i stands for byte i of a line.
using LineMask = uint64_t;

inline constexpr uint64_t kLineBytes = 64;
inline constexpr LineMask kWholeLine = ~LineMask{0};

// The first `count` bytes of a line, for a `count` from 1 to 64.
constexpr LineMask FirstBytes(uint64_t count) {
  return kWholeLine >> (kLineBytes - count);
}

// The first run of adjacent bytes in `mask`, which is not 0, as offsets.
constexpr ByteRange FirstRangeOf(uint64_t line, LineMask mask) {
  const int first = std::countr_zero(mask);
  const uint64_t begin = line * kLineBytes + first;
  return {begin, begin + std::countr_one(mask >> first)};
}

// Calls `visit(line, mask)` for each line of `range`, which is not empty.
template <typename Visit>
inline void ForEachLine(ByteRange range, Visit visit) {
  const uint64_t last = (range.end - 1) / kLineBytes;
  LineMask mask = kWholeLine << (range.begin % kLineBytes);
  for (uint64_t line = range.begin / kLineBytes; line <= last; ++line) {
    if (line == last) mask &= FirstBytes(range.end - last * kLineBytes);
    visit(line, mask);
    mask = kWholeLine;
  }
}

}  // namespace mgpu::sim

#endif  // MGPU_SIM_CHECK_SHADOW_LINE_H_
