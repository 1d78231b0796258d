// What each of the vendor's handles stands for, since drivers do not check.

#ifndef MGPU_RUNTIME_DRIVER_HANDLE_TABLE_H_
#define MGPU_RUNTIME_DRIVER_HANDLE_TABLE_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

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

// Thread-safe. Some driver calls take only 100 ns, so `Find` takes no lock and
// reads one cache line.
class HandleTable {
 public:
  HandleTable();

  HandleInfo Find(const void* handle) const {
    const auto key = reinterpret_cast<uint64_t>(handle);
    const Table& table = *current_.load(std::memory_order_acquire);
    for (const std::atomic<uint64_t>& slot : table.BucketOf(key).slots) {
      const uint64_t word = slot.load(std::memory_order_relaxed);
      if ((word & kKeyMask) == key) {
        return {static_cast<HandleType>(word >> kTypeShift),
                static_cast<uint8_t>(word >> kKeyBits)};
      }
    }
    return {};
  }

  // kForeign forgets the handle. Null, and any value of more than 48 bits,
  // stays foreign.
  void Set(const void* handle, HandleInfo info);

 private:
  // A slot is 0, or a handle with its device and type in the top bytes.
  static constexpr int kKeyBits = 48;
  static constexpr int kTypeShift = 56;
  static constexpr uint64_t kKeyMask = (uint64_t{1} << kKeyBits) - 1;

  struct alignas(64) Bucket {
    std::array<std::atomic<uint64_t>, 8> slots = {};
  };

  struct Table {
    explicit Table(int size_bits)
        : bits(size_bits), buckets(new Bucket[size_t{1} << size_bits]) {}
    Bucket& BucketOf(uint64_t key) const {
      return buckets[(key * 0x9E3779B97F4A7C15) >> (64 - bits)];
    }
    // False if the key is new and its bucket is full.
    bool Store(uint64_t key, uint64_t word) const;

    int bits;
    std::unique_ptr<Bucket[]> buckets;
  };

  void Grow();

  std::atomic<const Table*> current_;
  std::mutex mutex_;
  // Outgrown tables stay, since a reader may still be in one.
  std::vector<std::unique_ptr<Table>> tables_;
};

}  // namespace mgpu::driver

#endif  // MGPU_RUNTIME_DRIVER_HANDLE_TABLE_H_
