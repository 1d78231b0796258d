// Finds the ranges that overlap another.

#ifndef MGPU_SIM_CHECK_ORDER_RANGE_INDEX_H_
#define MGPU_SIM_CHECK_ORDER_RANGE_INDEX_H_

#include <algorithm>
#include <bit>
#include <compare>
#include <cstdint>
#include <iterator>
#include <map>
#include <utility>
#include <vector>

#include "sim/check/shadow/line.h"

namespace mgpu::sim::order {

// Ranges are sorted by their start among those of like size, so one that
// overlaps a query starts at most that size before it.
template <typename T>
class RangeIndex {
  struct Key {
    int size_bits = 0;
    uint64_t begin = 0;
    uint64_t group = 0;

    auto operator<=>(const Key&) const = default;
  };
  struct Entry {
    uint64_t end = 0;
    T value;
  };
  using Entries = std::multimap<Key, Entry>;

 public:
  // Valid until its entry is erased.
  using Handle = typename Entries::iterator;

  bool empty() const { return entries_.empty(); }

  // Ranges are visited in the order of this, then of group, then of insertion.
  static Key KeyOf(ByteRange range, uint64_t group) {
    return {static_cast<int>(std::bit_width(range.size() - 1)), range.begin,
            group};
  }

  // `range` is not empty, and ends at or below 2^63.
  Handle Insert(ByteRange range, uint64_t group, T value) {
    return entries_.emplace(KeyOf(range, group),
                            Entry{range.end, std::move(value)});
  }

  void Erase(Handle handle) { entries_.erase(handle); }

  // At most `count` entries from before `handle` that have its start, group and
  // order of size, the latest first.
  std::vector<T> EarlierAlike(Handle handle, size_t count) const {
    std::vector<T> found;
    for (auto entry = std::make_reverse_iterator(handle);
         found.size() < count && entry.base() != entries_.begin() &&
         entry->first == handle->first;
         ++entry) {
      found.push_back(entry->second.value);
    }
    return found;
  }

  // Goes on while `visit(value)`, which must not change the index, is true.
  template <typename Visit>
  void ForEachOverlap(ByteRange range, Visit visit) const {
    ForEachNear(range, [&](const Entry& entry) {
      return entry.end <= range.begin || visit(entry.value);
    });
  }

  // Whether `ForEachOverlap` would look at no more than `count` entries.
  bool IsNearAtMost(ByteRange range, size_t count) const {
    if (entries_.size() <= count) return true;
    size_t near = 0;
    ForEachNear(range, [&](const Entry&) { return ++near <= count; });
    return near <= count;
  }

  template <typename Visit>
  void ForEach(Visit visit) const {
    for (const auto& [key, entry] : entries_) visit(entry.value);
  }

 private:
  template <typename Visit>
  void ForEachNear(ByteRange range, Visit visit) const {
    for (auto next = entries_.begin(); next != entries_.end();) {
      const int size_bits = next->first.size_bits;
      const uint64_t reach = (uint64_t{1} << size_bits) - 1;
      const Key past{size_bits, range.end};
      next = entries_.lower_bound(
          {size_bits, range.begin - std::min(range.begin, reach)});
      for (; next != entries_.end() && next->first < past; ++next) {
        if (!visit(next->second)) return;
      }
      next = entries_.lower_bound({size_bits + 1});
    }
  }

  Entries entries_;
};

}  // namespace mgpu::sim::order

#endif  // MGPU_SIM_CHECK_ORDER_RANGE_INDEX_H_
