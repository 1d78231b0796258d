// One worker's accesses to a buffer that are put aside unchecked, since nothing
// so far conflicts with them. Most are never looked at again.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_ACCESS_LOG_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_ACCESS_LOG_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "sim/check/kernel/history/pattern.h"
#include "sim/check/kernel/history/saved_access.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/shadow/arena.h"

namespace mgpu::sim::kernel {

// An instruction mostly comes back, in its next block or iteration, with the
// same pattern moved by the same step. Such a series takes one entry, however
// long it is. One thread appends, and others may call `ForEach` meanwhile.
class AccessLog {
 private:
  struct Series;

 public:
  // Accesses are numbered as they come.
  using Serial = uint64_t;

  // The series of an access that was appended.
  struct Bookmark {
    // Appends an access with the same pattern, moved to `begin`, if it goes on
    // with the series.
    bool Extend(const AccessRecord& event, uint64_t begin) const;

    AccessLog* log = nullptr;
    Series* series = nullptr;
  };

  // `taken` counts the bytes of all the buffer's logs, with a little delay.
  explicit AccessLog(std::atomic<size_t>& taken) : taken_(taken) {}

  // That of the next access.
  Serial next() const { return next_; }

  // Fails if that would take memory, and the logs have taken `capacity`.
  bool Append(const AccessRecord& event, const Pattern& pattern,
              size_t capacity, Arena& arena) {
    Series* series = open_[event.site() % kSlots];
    if (series == nullptr || !series->IsLike(pattern) ||
        !series->Extend(event, pattern.hull.begin, next_)) {
      if (taken_.load(std::memory_order_relaxed) >= capacity) return false;
      Open(event, pattern, arena);
    }
    ++next_;
    return true;
  }
  // For the last `Append`.
  Bookmark BookmarkOf(const AccessRecord& event) {
    return {this, open_[event.site() % kSlots]};
  }
  // Takes back the last `Append`, after which no other may come. Others that
  // are reading may still see it.
  void RemoveNewest(const AccessRecord& event) {
    --open_[event.site() % kSlots]->count;
  }

  // An access before `end` by the same threads to the same bytes, or null. It
  // looks only at each instruction's latest few series.
  const AccessRecord* FindPrecedent(const AccessRecord& event,
                                    const Pattern& pattern,
                                    Serial end = UINT64_MAX) const;

  // Newest first.
  void ForEach(const std::function<void(const AccessRecord&, const Pattern&,
                                        Serial)>& visit) const;

 private:
  static constexpr uint32_t kSlots = 64;

  struct Series {
    // What each access adds to the one before. Sums wrap.
    struct Step {
      bool operator==(const Step&) const = default;

      uint64_t offset = 0;
      Serial serial = 0;
      uint32_t block = 0;
      Time time = 0;
    };

    bool IsLike(const Pattern& pattern) const {
      const Pattern start = first.pattern();
      return pattern.IsMoved(start, pattern.hull.begin - start.hull.begin);
    }
    bool Extend(const AccessRecord& event, uint64_t begin, Serial now);
    // From the first access to that of this index.
    Step StepTo(uint32_t index) const;
    // Whether one of its accesses before `end` is by the same threads to the
    // same bytes, and perhaps more.
    bool Covers(uint32_t block, const Pattern& pattern, Serial end) const;

    const SavedAccess first;
    const Serial serial;
    const Series* const previous;   // In the log.
    const Series* const displaced;  // In its slot.
    Step step = {};                 // Set when `count` gets to 2.
    std::atomic<uint32_t> count = 1;
  };

  void Open(const AccessRecord& event, const Pattern& pattern, Arena& arena);

  std::atomic<size_t>& taken_;
  size_t uncounted_ = 0;
  Serial next_ = 0;
  std::atomic<const Series*> newest_ = nullptr;
  uint64_t used_slots_ = 0;
  std::array<Series*, kSlots> open_ = {};  // By site.
};

inline bool AccessLog::Bookmark::Extend(const AccessRecord& event,
                                        uint64_t begin) const {
  if (log->open_[event.site() % kSlots] != series ||
      !series->Extend(event, begin, log->next_)) {
    return false;
  }
  ++log->next_;
  return true;
}

inline bool AccessLog::Series::Extend(const AccessRecord& event, uint64_t begin,
                                      Serial now) {
  const uint32_t index = count.load(std::memory_order_relaxed);
  const Step moved{begin - first.pattern().hull.begin, now - serial,
                   event.block - first.event().block,
                   event.time - first.event().time};
  if ((index > 1 && moved != StepTo(index)) || index == UINT32_MAX ||
      !event.IsRepeatOf(first.event())) {
    return false;
  }
  if (index == 1) step = moved;
  count.store(index + 1, std::memory_order_release);
  return true;
}

inline AccessLog::Series::Step AccessLog::Series::StepTo(uint32_t index) const {
  if (index == 0) return {};
  return {index * step.offset, index * step.serial, index * step.block,
          index * step.time};
}

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HISTORY_ACCESS_LOG_H_
