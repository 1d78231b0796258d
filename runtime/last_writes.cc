#include "runtime/last_writes.h"

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <cstddef>

namespace mgpu {
namespace {

// Three levels cover 48 bits. A page of one costs nothing until it is written.
template <typename T>
using Level = std::array<std::atomic<T>, size_t{1} << 16>;
using Leaf = Level<uint32_t>;
using Branch = Level<Leaf*>;
using Root = Level<Branch*>;

constinit std::atomic<Root*> root = nullptr;

// Null if there is no memory.
template <typename T>
[[gnu::noinline]] T* Make(std::atomic<T*>& link) {
  void* const made = mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (made == MAP_FAILED) return nullptr;
  T* none = nullptr;
  if (!link.compare_exchange_strong(none, static_cast<T*>(made))) {
    munmap(made, sizeof(T));
  }
  return link;
}

template <typename T>
T* Follow(std::atomic<T*>& link, bool makes) {
  T* const found = link;
  return found == nullptr && makes ? Make(link) : found;
}

std::atomic<uint32_t>* Find(const void* address, bool makes) {
  const auto index = [&](int shift) {
    return static_cast<uint16_t>(reinterpret_cast<uintptr_t>(address) >> shift);
  };
  Root* const top = Follow(root, makes);
  Branch* const branch = top ? Follow((*top)[index(32)], makes) : nullptr;
  Leaf* const leaf = branch ? Follow((*branch)[index(16)], makes) : nullptr;
  return leaf ? &(*leaf)[index(0)] : nullptr;
}

}  // namespace

bool MarkLastWrite(const void* address, uint32_t mark) {
  std::atomic<uint32_t>* const cell = Find(address, /*makes=*/true);
  if (cell != nullptr) cell->store(mark, std::memory_order_release);
  return cell != nullptr;
}

uint32_t MarkOfLastWrite(const void* address) {
  const std::atomic<uint32_t>* const cell = Find(address, /*makes=*/false);
  return cell != nullptr ? cell->load(std::memory_order_acquire) : 0;
}

}  // namespace mgpu
