#include "sim/check/shadow/arena.h"

#include <sys/mman.h>

#include <algorithm>
#include <mutex>
#include <new>
#include <utility>

namespace mgpu::sim {
namespace {

// With their headers.
constexpr size_t kSmallSlab = size_t{64} << 10;
constexpr size_t kHugeSlab = size_t{2} << 20;
constexpr size_t kMostSmallSlabs = 16;  // In one arena.
constexpr size_t kMostPooledBytes = size_t{64} << 20;

std::align_val_t AlignmentOf(size_t size) {
  return std::align_val_t{size == kHugeSlab ? size : alignof(std::max_align_t)};
}

}  // namespace

// It is the start of its `size` bytes.
struct Arena::Slab {
  Slab* previous;
  size_t size;
};

class Arena::Pool {
 public:
  // Never destroyed: launches may run while the process exits.
  static Pool& Get() {
    static Pool* const pool = new Pool;
    return *pool;
  }

  Slab* Take(size_t size) {
    if (Slab** free = ListOf(size)) {
      const std::lock_guard lock(mutex_);
      if (*free != nullptr) {
        bytes_ -= size;
        return std::exchange(*free, (*free)->previous);
      }
    }
    void* bytes = ::operator new(size, AlignmentOf(size));
    if (size == kHugeSlab) madvise(bytes, size, MADV_HUGEPAGE);
    return new (bytes) Slab{nullptr, size};
  }

  void Give(Slab* slab) {
    if (Slab** free = ListOf(slab->size)) {
      const std::lock_guard lock(mutex_);
      if (bytes_ + slab->size <= kMostPooledBytes) {
        bytes_ += slab->size;
        slab->previous = std::exchange(*free, slab);
        return;
      }
    }
    ::operator delete(slab, AlignmentOf(slab->size));
  }

 private:
  Slab** ListOf(size_t size) {
    return size == kSmallSlab ? &small_ : size == kHugeSlab ? &huge_ : nullptr;
  }

  std::mutex mutex_;
  Slab* small_ = nullptr;
  Slab* huge_ = nullptr;
  size_t bytes_ = 0;
};

void Arena::Rewind() {
  if (first_ == nullptr) return;
  ReleaseUpTo(first_);
  Enter(first_);
  slabs_ = 1;
}

void Arena::AddSlab(size_t size) {
  const size_t usual = ++slabs_ > kMostSmallSlabs ? kHugeSlab : kSmallSlab;
  Slab* slab = Pool::Get().Take(std::max(usual, sizeof(Slab) + size));
  slab->previous = std::exchange(last_, slab);
  if (first_ == nullptr) first_ = slab;
  Enter(slab);
}

void Arena::Enter(Slab* slab) {
  next_ = reinterpret_cast<std::byte*>(slab + 1);
  end_ = next_ + (slab->size - sizeof(Slab));
}

void Arena::ReleaseUpTo(const Slab* kept) {
  while (last_ != kept) Pool::Get().Give(std::exchange(last_, last_->previous));
}

}  // namespace mgpu::sim
