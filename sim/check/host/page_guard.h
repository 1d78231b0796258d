// The protection of the host's view of one host-shared buffer.

#ifndef MGPU_SIM_CHECK_HOST_PAGE_GUARD_H_
#define MGPU_SIM_CHECK_HOST_PAGE_GUARD_H_

#include <cstdint>

#include "sim/check/shadow/byte_set.h"
#include "sim/check/shadow/footprint.h"
#include "sim/memory/buffer.h"

namespace mgpu::sim::host {

// Makes those of the host's accesses fault that may race with work, or that may
// read a flag from it, and as few others as pages allow. Changes take effect
// with `Apply`.
class PageGuard {
 public:
  explicit PageGuard(const Buffer& buffer);

  // Guards against work that used `bytes` as `use`.
  void Add(const ByteSet& bytes, Use use);
  // Forgets all that `Add` was given.
  void Clear() { touched_ = {}; }
  bool has_touches() const { return !touched_.unwritable.empty(); }

  // Unfinished work may yet touch any byte. Each `Hold` needs its `Release`.
  void Hold() { ++holds_; }
  void Release() { --holds_; }

  // While it is suspended nothing faults.
  void set_suspended(bool is_suspended) { is_suspended_ = is_suspended; }
  bool wants_faults() const {
    return !is_suspended_ && (holds_ > 0 || has_touches());
  }

  // Returns false if the system refused.
  bool Apply();

  // Opens the page that holds `address` for a moment, and closes it again.
  void Open(uintptr_t address) const;
  void Close(uintptr_t address) const;

  // Whether `address` is on one of its pages.
  bool Covers(uintptr_t address) const;

 private:
  // Sets of page numbers, counted from the buffer's first.
  struct Pages {
    bool operator==(const Pages&) const = default;

    ByteSet unwritable;
    ByteSet unreadable;  // A subset of the former.
  };

  Pages Wanted() const;
  uint64_t PageOf(uintptr_t address) const;
  bool Protect(const ByteSet& pages, int protection) const;

  const uintptr_t address_;
  const uint64_t page_count_;
  Pages touched_;
  Pages applied_;
  uint64_t holds_ = 0;
  bool is_suspended_ = false;
};

}  // namespace mgpu::sim::host

#endif  // MGPU_SIM_CHECK_HOST_PAGE_GUARD_H_
