// The protection of the host's view of one host-shared buffer.

#ifndef MGPU_SIM_CHECK_HOST_PAGE_GUARD_H_
#define MGPU_SIM_CHECK_HOST_PAGE_GUARD_H_

#include <cstddef>
#include <cstdint>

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
  void Clear() { used_ = written_ = {}; }
  bool wants_faults() const { return !used_.pages.empty(); }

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
  // Sets of pages hold their numbers, counted from the buffer's first.
  struct Coverage {
    ByteSet bytes;
    ByteSet pages;  // Those that `bytes` fills.
  };

  void Extend(Coverage& coverage, const ByteSet& bytes) const;
  bool Protect(const ByteSet& pages, int protection) const;

  const Buffer& buffer_;
  const uint64_t page_count_;
  Coverage used_;
  Coverage written_;
  ByteSet read_only_;
  ByteSet inaccessible_;
  size_t ranges_ = 0;
};

}  // namespace mgpu::sim::host

#endif  // MGPU_SIM_CHECK_HOST_PAGE_GUARD_H_
