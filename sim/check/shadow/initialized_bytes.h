// Which bytes of a buffer have been written.

#ifndef MGPU_SIM_CHECK_SHADOW_INITIALIZED_BYTES_H_
#define MGPU_SIM_CHECK_SHADOW_INITIALIZED_BYTES_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "sim/check/shadow/byte_set.h"
#include "sim/check/shadow/line.h"
#include "sim/memory/buffer.h"

namespace mgpu::sim {

// What unwritten memory holds where the host can see it. As a word, that is a
// NaN and a negative integer.
inline constexpr uint32_t kFillWord = 0xFFA5'C3E1;
constexpr std::byte FillAt(uint64_t offset) {
  return static_cast<std::byte>(kFillWord >> 8 * (offset % sizeof kFillWord));
}

// Get it as `buffer.Attached<InitializedBytes>()`. Memory that is allocated on
// the device starts uninitialized, and so does what `WatchHost` was told of.
// Ranges lie within the buffer.
class InitializedBytes : public Attachment {
 public:
  explicit InitializedBytes(const Buffer& buffer);
  ~InitializedBytes() override;

  // For new host-shared memory. The host's writes go unseen, so this fills it
  // with `kFillWord`, and a word that has changed counts as written.
  void WatchHost(const Buffer& buffer);

  // For copies and fills: not while a kernel runs.

  void Mark(ByteRange range);
  // Gives the bytes from `offset` on the state that `range` has in `source`,
  // which may be this buffer.
  void CopyFrom(InitializedBytes& source, ByteRange range, uint64_t offset);
  ByteSet Missing(ByteRange range);

  // For kernels: thread-safe.

  // Every byte below this is initialized.
  uint64_t prefix() const { return prefix_.load(std::memory_order_acquire); }
  // Takes `prefix()` as far as it goes, in amortized constant time for a line.
  void ExtendPrefix();
  // The bytes of `mask` that are not initialized.
  LineMask Check(uint64_t line, LineMask mask) {
    const LineMask missing = MissingIn(line, mask);
    return missing != 0 && watched_ != nullptr ? LookAt(line, missing)
                                               : missing;
  }
  // The same, but it may have some that the host has written.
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
  // Where a line's bits are, for a prefetch.
  const void* PlaceOf(uint64_t line) const { return lines_ + line; }
  void UnmarkIn(uint64_t line, LineMask mask);

 protected:
  InitializedBytes(uint64_t size, bool initialized);

 private:
  std::atomic_ref<LineMask> Line(uint64_t line) const {
    return std::atomic_ref(lines_[line]);
  }
  void Unmark(ByteRange range);
  void LowerPrefix(uint64_t end);
  LineMask LookAt(uint64_t line, LineMask missing);

  const uint64_t size_;
  // The bits below the prefix mean nothing, so a buffer that is filled from its
  // start never touches them.
  LineMask* const lines_;  // Null if the system had no room.
  std::atomic<uint64_t> prefix_;
  std::mutex prefix_mutex_;  // Kernels hold it to move the prefix.
  const uint32_t* watched_ = nullptr;
};

// Marks the bytes in which a kernel has ever stored an undefined value.
class CopiedBytes final : public InitializedBytes {
 public:
  explicit CopiedBytes(const Buffer& buffer)
      : InitializedBytes(buffer.size(), /*initialized=*/false) {}
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_CHECK_SHADOW_INITIALIZED_BYTES_H_
