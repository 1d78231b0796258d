// The simulated devices' memory: buffers, and the look-up of addresses.

#ifndef MGPU_SIM_MEMORY_MEMORY_H_
#define MGPU_SIM_MEMORY_MEMORY_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <shared_mutex>
#include <span>
#include <vector>

#include "runtime/call.h"
#include "runtime/finding.h"
#include "runtime/options.h"
#include "runtime/result.h"
#include "sim/memory/address_allocator.h"
#include "sim/memory/buffer.h"

namespace mgpu::sim {

// What an address range turned out to be.
struct Lookup {
  enum class Outcome : uint8_t {
    kHit,           // All of it lies in `buffer`.
    kFreed,         // It starts in `buffer`, which is null if freed long ago.
    kNearMiss,      // It crosses an end of `buffer`, or lies just outside.
    kUnregistered,  // It starts in `buffer`, now plain host memory again.
    kHost,          // None of ours: plain host memory, or a wild address.
    kWild,          // In the simulator's address space, far from any buffer.
  };

  Outcome outcome = Outcome::kHost;
  std::shared_ptr<Buffer> buffer;
};

// Thread-safe. It outlives its views. A forked child gets a copy of the
// host-shared buffers of the latest `Memory`, as of all ordinary memory.
class Memory {
 public:
  // Takes the number of devices and the size of each from `options`.
  explicit Memory(const Options& options);
  ~Memory();

  // Makes a buffer of any kind but kRegistered, at an address that is a
  // multiple of 256. Fails with kOutOfMemory.
  Result<Buffer*> Allocate(Buffer::Description description);
  // Fails with kInvalidArgument if the range overlaps a registered one or the
  // simulator's own addresses. The caller vouches that it is mapped.
  Result<Buffer*> Register(void* address, uint64_t size, int device,
                           const Call& call);

  // Frees or unregisters a live buffer. Views made before this still find it,
  // so what an operation sees does not depend on when it runs. The exception is
  // a kDeviceHeap buffer, which kernels free as they run: it is gone at once.
  void Free(Buffer& buffer, const Call& call);

  // Looks `size` bytes up as a view made now would. `size` is not 0.
  Lookup Find(uint64_t address, uint64_t size) const;

  // The live buffers, by number.
  std::vector<std::shared_ptr<Buffer>> LiveBuffers() const;

  // Calls `work()` while the `bytes()` of registered buffers are private
  // copies. For the end of the process, when the originals may be gone.
  void WithHostMemoryCopied(const std::function<void()>& work);

 private:
  friend class MemoryView;
  using BufferMap = std::map<uint64_t, std::shared_ptr<Buffer>>;  // By address.

  // The time between two frees.
  struct Moment {
    uint64_t views = 0;
    std::shared_ptr<Buffer> freed;  // At its end; null for the present.
  };

  static void BeginFork();
  static void EndFork(bool in_child);
  uint64_t Pin();
  void Unpin(uint64_t moment);
  Lookup FindAt(uint64_t moment, uint64_t address, uint64_t size) const;
  Lookup FindAllocated(uint64_t moment, uint64_t address, uint64_t size) const;
  Lookup FindRegistered(uint64_t moment, uint64_t address, uint64_t size) const;
  uint64_t Now() const { return first_moment_ + moments_.size() - 1; }
  void Reclaim();
  void ForgetOldest();

  const uint64_t device_bytes_;
  mutable std::shared_mutex mutex_;
  AddressAllocator addresses_;
  std::vector<uint64_t> used_bytes_;  // For each device.
  uint64_t buffers_made_ = 0;
  BufferMap allocated_;   // Live, or freed and not yet forgotten.
  BufferMap registered_;  // Live.
  std::deque<std::shared_ptr<Buffer>> unregistered_;  // The latest last.
  std::deque<Moment> moments_;  // From the oldest that has a view.
  uint64_t first_moment_ = 0;
  std::deque<Buffer*> quarantine_;  // Reclaimed; their addresses stay taken.
  uint64_t quarantined_bytes_ = 0;
  std::vector<std::vector<std::byte>> host_copies_;
};

// Memory as one operation sees it: with the buffers that were freed after the
// view was made. No buffer that it finds is reclaimed while it lives, so
// pointers to them and to their bytes may be cached. Thread-safe.
class MemoryView {
 public:
  // A kernel's `arguments` tell an array that it was given from the overrun of
  // a registered one just before. They stay valid for every `Find`.
  explicit MemoryView(Memory& memory, std::span<const std::byte> arguments = {})
      : memory_(memory), moment_(memory.Pin()), arguments_(arguments) {}
  ~MemoryView() { memory_.Unpin(moment_); }
  MemoryView(const MemoryView&) = delete;
  MemoryView& operator=(const MemoryView&) = delete;

  Memory& memory() const { return memory_; }

  // `size` is not 0. Takes a lock and logarithmic time.
  Lookup Find(uint64_t address, uint64_t size) const;
  // The finding for an address that is no hit, if a signed 32-bit offset into a
  // buffer among the arguments has wrapped to give it. Else as `ExplainMiss`.
  Finding Explain(const Lookup& lookup, uint64_t address, uint64_t size,
                  Note access) const;
  // Whether it has found one of the copies that `WithHostMemoryCopied` makes.
  bool found_copy() const { return found_copy_; }

 private:
  Memory& memory_;
  const uint64_t moment_;
  const std::span<const std::byte> arguments_;
  mutable std::atomic<bool> found_copy_ = false;
};

// Whether an aligned word of `arguments` is an address in the range.
bool PointsInto(std::span<const std::byte> arguments, uint64_t address,
                uint64_t size);

// The finding for a `lookup` of `size` bytes at `address` that was no hit. Its
// first note is `access`, such as `written by kernel "scale" on stream #1`.
Finding ExplainMiss(const Lookup& lookup, uint64_t address, uint64_t size,
                    std::optional<Note> access);

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MEMORY_MEMORY_H_
