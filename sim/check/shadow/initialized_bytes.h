// Which bytes of a buffer have been written.

#ifndef MGPU_SIM_CHECK_SHADOW_INITIALIZED_BYTES_H_
#define MGPU_SIM_CHECK_SHADOW_INITIALIZED_BYTES_H_

#include <atomic>
#include <cstdint>

#include "sim/check/shadow/byte_set.h"
#include "sim/check/shadow/line.h"
#include "sim/memory/buffer.h"

namespace mgpu::sim {

// Get it as `buffer.Attached<InitializedBytes>()`. Only memory that is
// allocated on the device starts uninitialized. Any other kind is initialized
// for good, since the host's writes to it go unseen. Ranges lie within the
// buffer.
class InitializedBytes : public Attachment {
 public:
  explicit InitializedBytes(const Buffer& buffer);
  ~InitializedBytes() override;

  // For copies and fills: not while a kernel runs.

  void Mark(ByteRange range);
  // Gives the bytes from `offset` on the state that `range` has in `source`,
  // which may be this buffer.
  void CopyFrom(const InitializedBytes& source, ByteRange range,
                uint64_t offset);
  ByteSet Missing(ByteRange range) const;

  // For kernels: thread-safe.

  // Every byte below this is initialized.
  uint64_t prefix() const { return prefix_.load(std::memory_order_relaxed); }
  // Takes `prefix()` as far as it goes, in amortized constant time for a line.
  void ExtendPrefix();
  // The bytes of `mask` that are not initialized.
  LineMask MissingIn(uint64_t line, LineMask mask) const {
    const uint64_t known = prefix();
    const uint64_t begin = line * kLineBytes;
    if (known >= size_ || known >= begin + kLineBytes) return 0;
    if (known > begin) mask &= ~FirstBytes(known - begin);
    return mask & ~Line(line).load(std::memory_order_relaxed);
  }
  void MarkIn(uint64_t line, LineMask mask) {
    if (MissingIn(line, mask) == 0) return;
    if (mask == kWholeLine) {
      Line(line).store(mask, std::memory_order_relaxed);
    } else {
      Line(line).fetch_or(mask, std::memory_order_relaxed);
    }
  }

 private:
  std::atomic_ref<LineMask> Line(uint64_t line) const {
    return std::atomic_ref(lines_[line]);
  }
  void Unmark(ByteRange range);

  const uint64_t size_;  // 0 for a buffer that is initialized for good.
  // The bits below the prefix mean nothing, so a buffer that is filled from its
  // start never touches them.
  LineMask* const lines_;  // Null if the system had no room.
  std::atomic<uint64_t> prefix_;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_CHECK_SHADOW_INITIALIZED_BYTES_H_
