// One range of memory that kernels and copies may touch.

#ifndef MGPU_SIM_MEMORY_BUFFER_H_
#define MGPU_SIM_MEMORY_BUFFER_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "runtime/call.h"
#include "runtime/finding.h"

namespace mgpu::sim {

enum class BufferKind : uint8_t {
  kDevice,      // The host faults on its addresses.
  kHostShared,  // Whole pages of its own, which the host may touch too.
  kRegistered,  // The program's own memory: any range, never protected.
  kModuleData,  // A module's variables. As kDevice.
  kDeviceHeap,  // From a kernel's `malloc`. As kDevice.
};

// The base of what a checker keeps for each buffer.
class Attachment {
 public:
  virtual ~Attachment() = default;

 private:
  friend class Buffer;
  const void* type_ = nullptr;
  Attachment* next_ = nullptr;
};

// Made by `Memory`. A freed buffer is *reclaimed*, and loses its bytes and its
// attachments, once every operation queued before the free has ended. To
// describe it in a later message, keep `shared_from_this()`.
class Buffer : public std::enable_shared_from_this<Buffer> {
 public:
  struct Description {
    BufferKind kind = BufferKind::kDevice;
    uint64_t size = 0;
    int device = 0;
    Call made_by;
    std::string name;        // Of a module's variable.
    uint64_t alignment = 1;  // The same. A power of two.
  };

  Buffer(Description description, uint64_t number, uint64_t address,
         std::byte* bytes);
  ~Buffer() { DropAttachments(); }

  // Unique among all kinds, from 1.
  uint64_t number() const { return number_; }
  BufferKind kind() const { return description_.kind; }
  int device() const { return description_.device; }
  const Call& made_by() const { return description_.made_by; }
  BufferOrigin origin() const {
    return {made_by(), kind() == BufferKind::kRegistered};
  }
  const Call& freed_by() const { return freed_by_; }

  // The address that the program and its kernels use. The simulator itself
  // never dereferences it, but `bytes()`.
  uint64_t address() const { return address_; }
  uint64_t size() const { return description_.size; }
  // The contents, zero at first. They may be touched whatever the protection of
  // `address()`. Aligned to 64 bytes, unless the buffer is registered.
  std::byte* bytes() const { return bytes_; }

  bool host_visible() const {
    return kind() == BufferKind::kHostShared ||
           kind() == BufferKind::kRegistered;
  }

  bool Contains(uint64_t address, uint64_t bytes) const {
    const uint64_t offset = address - address_;  // Wraps if below.
    return offset < size() && bytes <= size() - offset;
  }

  // Such as `device buffer #2` or `module variable "table"`.
  std::string Describe() const;

  // The buffer's one `T`, an `Attachment` that is made as `T(buffer)` on first
  // use. Thread-safe. Not for a reclaimed buffer.
  template <typename T>
  T& Attached() const {
    if (T* found = FindAttached<T>()) return *found;
    const std::lock_guard lock(attach_mutex_);
    if (T* found = FindAttached<T>()) return *found;
    T* made = new T(*this);
    made->type_ = &type_tag<T>;
    made->next_ = attachments_.load(std::memory_order_relaxed);
    attachments_.store(made, std::memory_order_release);
    return *made;
  }

  // The same, but null if there is none.
  template <typename T>
  T* FindAttached() const {
    Attachment* next = attachments_.load(std::memory_order_acquire);
    while (next != nullptr && next->type_ != &type_tag<T>) next = next->next_;
    return static_cast<T*>(next);
  }

 private:
  friend class Memory;
  static constexpr uint64_t kNever = UINT64_MAX;

  template <typename T>
  static inline char type_tag = 0;

  void DropAttachments();

  const Description description_;
  const uint64_t number_;
  const uint64_t address_;
  std::byte* bytes_;
  Call freed_by_;
  uint64_t gone_from_ = kNever;  // The first moment whose views lack it.
  mutable std::mutex attach_mutex_;
  mutable std::atomic<Attachment*> attachments_ = nullptr;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MEMORY_BUFFER_H_
