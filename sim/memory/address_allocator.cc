#include "sim/memory/address_allocator.h"

#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <iterator>
#include <utility>
#include <vector>

#include "runtime/report/output.h"
#include "support/probed_memory.h"

namespace mgpu::sim {
namespace {

constexpr uint64_t kReservationBytes = uint64_t{64} << 20;
constexpr uint64_t kMinGap = 32 << 10;
constexpr uint64_t kMinHeapGap = 512;
constexpr uint64_t kMaxGap = uint64_t{32} << 20;
constexpr uint64_t kHeapAlignment = 256;
constexpr uint64_t kBytesAlignment = 64;
constexpr size_t kMostEdges = 32768;

// Device buffers from this size on get pages of their own, which cost nothing
// until they are touched.
constexpr uint64_t kMappedFrom = 16 << 10;
// Their bytes start at one of these offsets in the page. Otherwise element i of
// every array would compete for the same cache set.
constexpr uint64_t kColours = 8;
constexpr uint64_t kColourBytes = 512;
// A kernel streams through such a buffer faster in huge pages.
constexpr uint64_t kHugePagesFrom = 4 << 20;

uint64_t PageBytes() { return getpagesize(); }

uint64_t RoundUp(uint64_t value, uint64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

std::byte* Map(uint64_t size, int protection, int sharing) {
  void* mapped = mmap(nullptr, size, protection,
                      sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return mapped == MAP_FAILED ? nullptr : static_cast<std::byte*>(mapped);
}

std::byte* NewDeviceBytes(uint64_t size, uint64_t colour) {
  if (size >= kMappedFrom) {
    const uint64_t offset = colour % kColours * kColourBytes;
    std::byte* pages = Map(offset + size, PROT_READ | PROT_WRITE, MAP_PRIVATE);
    if (pages == nullptr) return nullptr;
    if (size >= kHugePagesFrom) madvise(pages, offset + size, MADV_HUGEPAGE);
    return pages + offset;
  }
  const uint64_t padded = RoundUp(size + 1, kBytesAlignment);
  void* bytes = std::aligned_alloc(kBytesAlignment, padded);
  if (bytes != nullptr) std::memset(bytes, 0, padded);
  return static_cast<std::byte*>(bytes);
}

void DeleteDeviceBytes(std::byte* bytes, uint64_t size) {
  if (size < kMappedFrom) {
    std::free(bytes);
    return;
  }
  const uint64_t offset = reinterpret_cast<uintptr_t>(bytes) % PageBytes();
  munmap(bytes - offset, offset + size);
}

// What a buffer takes of its reservation: a gap, itself, and a gap.
uint64_t Extent(BufferKind kind, uint64_t size) {
  return RoundUp(size, PageBytes()) + 2 * AddressAllocator::Gap(kind, size);
}

}  // namespace

AddressAllocator::~AddressAllocator() {
  for (const auto& [address, reservation] : reservations_) Unmap(reservation);
}

uint64_t AddressAllocator::Gap(BufferKind kind, uint64_t size) {
  return kind == BufferKind::kDeviceHeap
             ? RoundUp(std::clamp(size, kMinHeapGap, kMaxGap), kHeapAlignment)
             : RoundUp(std::clamp(size, kMinGap, kMaxGap), PageBytes());
}

std::optional<AddressAllocator::Placement> AddressAllocator::Place(
    const Buffer::Description& buffer) {
  const BufferKind kind = buffer.kind;
  const uint64_t size = buffer.size;
  const bool host_shared = kind == BufferKind::kHostShared;
  const uint64_t slack =
      buffer.alignment > kHeapAlignment ? buffer.alignment : 0;
  const uint64_t extent = RoundUp(Extent(kind, size) + slack, PageBytes());
  Reservation*& current = host_shared ? host_shared_ : device_;
  if (current == nullptr || extent > current->size - current->used) {
    Reservation* next =
        Reserve(host_shared, std::max(extent, kReservationBytes));
    if (next == nullptr) return std::nullopt;
    if (Reservation* full = std::exchange(current, next)) {
      ReleaseIfUnused(*full);
    }
  }
  const uint64_t offset =
      RoundUp(current->address + current->used + Gap(kind, size),
              buffer.alignment) -
      current->address;
  std::byte* bytes =
      host_shared ? current->mirror + offset : NewDeviceBytes(size, ++placed_);
  if (bytes == nullptr) return std::nullopt;
  current->used += extent;
  ++current->buffers;
  return Placement{current->address + offset, bytes};
}

void AddressAllocator::Drop(const Buffer& buffer) {
  if (buffer.kind() != BufferKind::kHostShared) {
    DeleteDeviceBytes(buffer.bytes(), buffer.size());
    return;
  }
  // With the gaps, so that freed neighbours merge into one mapping.
  const uint64_t gap = Gap(buffer.kind(), buffer.size());
  const uint64_t extent = Extent(buffer.kind(), buffer.size());
  const uint64_t begin = buffer.address() - gap;
  const bool closes = edges_.size() < kMostEdges || edges_.contains(begin) ||
                      edges_.contains(begin + extent);
  if (!closes) {
    NoteUnchecked(
        "the host's use of some freed host-shared buffers, because more than "
        "16,384 separate ranges of them need protection");
  }
  mprotect(reinterpret_cast<void*>(begin), extent,
           closes ? PROT_NONE : PROT_READ | PROT_WRITE);
  for (const uint64_t edge : {begin, begin + extent}) {
    if (closes && edges_.erase(edge) == 0) edges_.insert(edge);
  }
  madvise(buffer.bytes() - gap, extent, MADV_REMOVE);
}

void AddressAllocator::Forget(const Buffer& buffer) {
  Reservation& reservation =
      std::prev(reservations_.upper_bound(buffer.address()))->second;
  --reservation.buffers;
  ReleaseIfUnused(reservation);
}

void AddressAllocator::CopyForChild(const Buffer& buffer) {
  Reservation& reservation =
      std::prev(reservations_.upper_bound(buffer.address()))->second;
  if (reservation.copy == nullptr) {
    reservation.copy =
        Map(reservation.size, PROT_READ | PROT_WRITE, MAP_PRIVATE);
  }
  if (reservation.copy == nullptr) return;
  // Reading a page would make it take memory. One that is not in memory was
  // never touched, and holds zeros, unless the system has swapped it out.
  std::vector<uint8_t> resident(RoundUp(buffer.size(), PageBytes()) /
                                PageBytes());
  struct sysinfo system = {};
  const bool is_known =
      mincore(buffer.bytes(), buffer.size(), resident.data()) == 0 &&
      sysinfo(&system) == 0 && system.freeswap == system.totalswap;
  std::byte* const to =
      reservation.copy + (buffer.address() - reservation.address);
  for (uint64_t page = 0; page < resident.size(); ++page) {
    if (is_known && (resident[page] & 1) == 0) continue;
    CopyUnwatched(buffer.bytes() + page * PageBytes(), PageBytes(),
                  to + page * PageBytes());
  }
}

void AddressAllocator::EndFork(bool in_child) {
  for (auto& [address, reservation] : reservations_) {
    std::byte* const copy = std::exchange(reservation.copy, nullptr);
    void* const view = reinterpret_cast<void*>(address);
    const uint64_t size = reservation.size;
    if (!in_child) {
      if (copy != nullptr) munmap(copy, size);
    } else if (reservation.mirror != nullptr &&
               (copy == nullptr ||
                mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, view) ==
                    MAP_FAILED)) {
      mprotect(view, size, PROT_NONE);
    }
  }
}

bool AddressAllocator::Holds(uint64_t address) const {
  return Find(address) != nullptr;
}

bool AddressAllocator::HandedOut(uint64_t address) const {
  const Reservation* reservation = Find(address);
  return reservation != nullptr &&
         address - reservation->address < reservation->used;
}

AddressAllocator::Reservation* AddressAllocator::Reserve(bool host_shared,
                                                         uint64_t size) {
  Reservation reservation{.size = size};
  std::byte* view = host_shared ? Map(size, PROT_READ | PROT_WRITE, MAP_SHARED)
                                : Map(size, PROT_NONE, MAP_PRIVATE);
  if (view == nullptr) return nullptr;
  if (host_shared) {
    // An old size of 0 maps the same pages again. The place comes from `mmap`,
    // since the sanitizers do not watch `mremap`.
    reservation.mirror = Map(size, PROT_NONE, MAP_PRIVATE);
    if (reservation.mirror == nullptr ||
        mremap(view, 0, size, MREMAP_MAYMOVE | MREMAP_FIXED,
               reservation.mirror) == MAP_FAILED) {
      reservation.address = reinterpret_cast<uintptr_t>(view);
      Unmap(reservation);
      return nullptr;
    }
  }
  reservation.address = reinterpret_cast<uintptr_t>(view);
  return &reservations_.emplace(reservation.address, reservation).first->second;
}

void AddressAllocator::ReleaseIfUnused(const Reservation& reservation) {
  if (reservation.buffers != 0 || &reservation == device_ ||
      &reservation == host_shared_) {
    return;
  }
  edges_.erase(edges_.lower_bound(reservation.address),
               edges_.lower_bound(reservation.address + reservation.size));
  Unmap(reservation);
  reservations_.erase(reservations_.find(reservation.address));
}

const AddressAllocator::Reservation* AddressAllocator::Find(
    uint64_t address) const {
  const auto after = reservations_.upper_bound(address);
  if (after == reservations_.begin()) return nullptr;
  const Reservation& reservation = std::prev(after)->second;
  return address - reservation.address < reservation.size ? &reservation
                                                          : nullptr;
}

void AddressAllocator::Unmap(const Reservation& reservation) {
  munmap(reinterpret_cast<void*>(reservation.address), reservation.size);
  if (reservation.mirror != nullptr) {
    munmap(reservation.mirror, reservation.size);
  }
}

}  // namespace mgpu::sim
