// The protection of the host's view of one host-shared buffer.

#ifndef MGPU_SIM_CHECK_HOST_PAGE_GUARD_H_
#define MGPU_SIM_CHECK_HOST_PAGE_GUARD_H_

#include <cstddef>
#include <cstdint>

#include "sim/check/host/page_coverage.h"
#include "sim/check/shadow/byte_set.h"
#include "sim/check/shadow/footprint.h"
#include "sim/memory/buffer.h"

namespace mgpu::sim::host {

// A page cannot be read while unawaited work has written all of the buffer's
// bytes on it, and cannot be written while such work has read or written them
// all. So every access that faults is a race. Changes take effect with `Apply`.
class PageGuard {
 public:
  explicit PageGuard(const Buffer& buffer);

  const Buffer& buffer() const { return buffer_; }

  // Unawaited work has used `bytes` as `use`.
  void Add(const ByteSet& bytes, Use use);
  // Forgets all that `Add` was given.
  void Clear() {
    used_ = written_ = PageCoverage(buffer_.size());
    was_opened_ = false;
  }
  // No unawaited work has written `bytes` any longer, or used them at all.
  void RemoveWritten(const ByteSet& bytes) { written_.Remove(bytes); }
  void RemoveUsed(const ByteSet& bytes) { used_.Remove(bytes); }
  // Whether `Open` has dropped bytes since the last `Clear`.
  bool was_opened() const { return was_opened_; }
  bool wants_faults() const { return !used_.pages().empty(); }

  void Apply();
  // Clears it, and lets every access through at once.
  void Open();
  // Lets no access through, for a buffer that is being freed.
  void Close() const;

  // Whether `address` is on one of its pages.
  bool Covers(uintptr_t address) const;
  // Whether such an access to `addresses` would fault.
  bool Stops(ByteRange addresses, bool is_write) const;
  // How many separate ranges of pages are protected.
  size_t ranges() const { return ranges_; }

 private:
  bool Protect(const ByteSet& pages, int protection) const;

  const Buffer& buffer_;
  const uint64_t page_count_;
  PageCoverage used_;
  PageCoverage written_;
  // Sets of pages hold their numbers, counted from the buffer's first.
  ByteSet read_only_;
  ByteSet inaccessible_;
  size_t ranges_ = 0;
  bool was_opened_ = false;
};

}  // namespace mgpu::sim::host

#endif  // MGPU_SIM_CHECK_HOST_PAGE_GUARD_H_
