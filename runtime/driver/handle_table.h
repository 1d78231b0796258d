// What each of the vendor's handles stands for, since drivers do not check.

#ifndef MGPU_RUNTIME_DRIVER_HANDLE_TABLE_H_
#define MGPU_RUNTIME_DRIVER_HANDLE_TABLE_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace mgpu::driver {

// A handle is "pooled" between its destruction by the program and its reuse.
// Only then is a stale handle certain to be stale: the driver may give the
// address of one that it has destroyed to other code.
enum class HandleType : uint8_t {
  kForeign,  // Null, or made by other code.
  kStream,
  kEvent,
  kModule,
  kPooledStream,
  kPooledEvent,
  kPooledModule,
};

struct HandleInfo {
  HandleType type = HandleType::kForeign;
  uint8_t device = 0;
};

// Some driver calls take only 100 ns, so this takes no lock. Entries never
// move: one whose bucket is full goes to the next, larger level. Thread-safe,
// but for two `Set`s of the same handle.
class HandleTable {
 public:
  HandleTable() = default;
  ~HandleTable();

  HandleInfo Find(const void* handle) const {
    const auto key = reinterpret_cast<uint64_t>(handle);
    uint64_t word = WordAtHome(key);
    if ((word & kKeyMask) != key) [[unlikely]] {
      const Slot* slot = Search(key);
      word = slot == nullptr ? 0 : slot->load(kRelaxed);
    }
    return {static_cast<HandleType>(word >> kTypeShift),
            static_cast<uint8_t>(word >> kKeyBits)};
  }

  // Quicker than `Find`, but false for a few handles that are of `type` too.
  bool IsPlainly(const void* handle, HandleType type) const {
    const auto key = reinterpret_cast<uint64_t>(handle);
    const uint64_t word = WordAtHome(key);
    return (word & kKeyMask) == key &&
           static_cast<HandleType>(word >> kTypeShift) == type;
  }

  // The same, and of `info.device` too.
  bool IsPlainly(const void* handle, HandleInfo info) const {
    const auto key = reinterpret_cast<uint64_t>(handle);
    return key <= kKeyMask && WordAtHome(key) == Word(key, info);
  }

  // Forgets a handle of which that is true.
  void ForgetPlain(const void* handle) {
    const auto key = reinterpret_cast<uint64_t>(handle);
    first_level_[Index(key, 0)].slots[Home(key)].store(0, kRelaxed);
  }

  // Starts to fetch the handle's entry, for a `Set` that comes soon.
  void Prefetch(const void* handle) const {
    __builtin_prefetch(
        &first_level_[Index(reinterpret_cast<uint64_t>(handle), 0)]);
  }

  // kForeign forgets the handle. Null, and any value of more than 48 bits,
  // stays foreign.
  void Set(const void* handle, HandleInfo info);

 private:
  // 0, or a handle with its device and type in the top bytes.
  using Slot = std::atomic<uint64_t>;
  static constexpr int kKeyBits = 48;
  static constexpr int kTypeShift = 56;
  static constexpr uint64_t kKeyMask = (uint64_t{1} << kKeyBits) - 1;
  static constexpr auto kRelaxed = std::memory_order_relaxed;

  static constexpr size_t kSlots = 8;
  struct alignas(64) Bucket {
    std::array<Slot, kSlots> slots = {};
  };

  // Level n has 2^(kFirstBits + n * kMoreBits) buckets.
  static constexpr int kFirstBits = 12;
  static constexpr int kMoreBits = 2;
  static constexpr int kLevels = 5;

  // CUDA's events lie 512 bytes apart, and tend to be used in turn. So the
  // handles of a page share a bucket of the first level, and with it a cache
  // miss, and each has a slot where it is usually found.
  static size_t Index(uint64_t key, int level) {
    return ((level == 0 ? key >> 12 : key) * 0x9E3779B97F4A7C15) >>
           (64 - kFirstBits - level * kMoreBits);
  }
  static size_t Home(uint64_t key) { return (key >> 9) % kSlots; }

  static uint64_t Word(uint64_t key, HandleInfo info) {
    return key | uint64_t{info.device} << kKeyBits |
           static_cast<uint64_t>(info.type) << kTypeShift;
  }
  uint64_t WordAtHome(uint64_t key) const {
    return first_level_[Index(key, 0)].slots[Home(key)].load(kRelaxed);
  }

  Slot* Search(uint64_t key) const;
  Bucket* Level(int level);

  std::array<Bucket, size_t{1} << kFirstBits> first_level_;
  // Which of those buckets have ever been full. The other levels are too large
  // to stay in the cache, and are searched only for these.
  std::array<std::atomic<bool>, size_t{1} << kFirstBits> overflowed_ = {};
  std::array<std::atomic<Bucket*>, kLevels> levels_ = {first_level_.data()};
};

}  // namespace mgpu::driver

#endif  // MGPU_RUNTIME_DRIVER_HANDLE_TABLE_H_
