// Where allocated buffers get their addresses and their bytes.

#ifndef MGPU_SIM_MEMORY_ADDRESS_ALLOCATOR_H_
#define MGPU_SIM_MEMORY_ADDRESS_ALLOCATOR_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>

#include "sim/memory/buffer.h"

namespace mgpu::sim {

// Hands out addresses in rising order from large reservations, with a gap on
// both sides of each buffer. A reservation goes back to the system once all its
// buffers are forgotten, so the number of mappings stays small. Not for
// registered buffers, and not thread-safe.
class AddressAllocator {
 public:
  struct Placement {
    uint64_t address = 0;
    std::byte* bytes = nullptr;
  };

  AddressAllocator() = default;
  ~AddressAllocator();
  AddressAllocator(const AddressAllocator&) = delete;
  AddressAllocator& operator=(const AddressAllocator&) = delete;

  // The least number of bytes on each side of a buffer that no other has.
  static uint64_t Gap(BufferKind kind, uint64_t size);

  // Returns nothing if the system refuses.
  std::optional<Placement> Place(const Buffer::Description& buffer);
  // Gives the buffer's bytes back. Its addresses stay taken, and now fault,
  // unless that would take too many of the process's mappings.
  void Drop(const Buffer& buffer);
  // Lets the addresses of a dropped buffer go.
  void Forget(const Buffer& buffer);

  // Host-shared pages would stay shared between a parent and its forked child.
  // So the parent copies each live buffer, and afterwards drops the copies,
  // while the child puts them in the originals' place.
  void CopyForChild(const Buffer& buffer);
  void EndFork(bool in_child);

  // Whether `address` lies in a reservation.
  bool Holds(uint64_t address) const;
  // Whether it lies in the part that has been handed out, gaps included.
  bool HandedOut(uint64_t address) const;

 private:
  struct Reservation {
    uint64_t address = 0;
    uint64_t size = 0;
    uint64_t used = 0;
    uint64_t buffers = 0;
    std::byte* mirror = nullptr;  // The second mapping of host-shared memory.
    std::byte* copy = nullptr;    // During a fork.
  };

  Reservation* Reserve(bool host_shared, uint64_t size);
  void ReleaseIfUnused(const Reservation& reservation);
  const Reservation* Find(uint64_t address) const;
  static void Unmap(const Reservation& reservation);

  std::map<uint64_t, Reservation> reservations_;  // By address.
  Reservation* device_ = nullptr;  // Those that are being filled.
  Reservation* host_shared_ = nullptr;
  uint64_t placed_ = 0;
  // Where ranges of freed host-shared memory begin and end. Each takes one of
  // the 65,530 mappings that Linux allows a process.
  std::set<uint64_t> edges_;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MEMORY_ADDRESS_ALLOCATOR_H_
