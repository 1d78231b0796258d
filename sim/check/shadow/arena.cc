#include "sim/check/shadow/arena.h"

#include <algorithm>
#include <mutex>
#include <new>
#include <utility>

namespace mgpu::sim {
namespace {

constexpr size_t kSlabBytes = size_t{64} << 10;
constexpr size_t kMostPooledSlabs = 1024;

}  // namespace

// Its `size` bytes follow it.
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
    if (size <= kSlabBytes) {
      const std::lock_guard lock(mutex_);
      if (free_ != nullptr) {
        --count_;
        return std::exchange(free_, free_->previous);
      }
    }
    size = std::max(size, kSlabBytes);
    return new (::operator new(sizeof(Slab) + size)) Slab{nullptr, size};
  }

  void Give(Slab* slab) {
    if (slab->size == kSlabBytes) {
      const std::lock_guard lock(mutex_);
      if (count_ < kMostPooledSlabs) {
        ++count_;
        slab->previous = std::exchange(free_, slab);
        return;
      }
    }
    ::operator delete(slab);
  }

 private:
  std::mutex mutex_;
  Slab* free_ = nullptr;
  size_t count_ = 0;
};

void Arena::Rewind() {
  if (first_ == nullptr) return;
  ReleaseUpTo(first_);
  Enter(first_);
}

void Arena::AddSlab(size_t size) {
  Slab* slab = Pool::Get().Take(size);
  slab->previous = std::exchange(last_, slab);
  if (first_ == nullptr) first_ = slab;
  Enter(slab);
}

void Arena::Enter(Slab* slab) {
  next_ = reinterpret_cast<std::byte*>(slab + 1);
  end_ = next_ + slab->size;
}

void Arena::ReleaseUpTo(const Slab* kept) {
  while (last_ != kept) Pool::Get().Give(std::exchange(last_, last_->previous));
}

}  // namespace mgpu::sim
