// Memory for shadow state that is all given up at once.

#ifndef MGPU_SIM_CHECK_SHADOW_ARENA_H_
#define MGPU_SIM_CHECK_SHADOW_ARENA_H_

#include <cstddef>
#include <memory>
#include <type_traits>

namespace mgpu::sim {

// Its slabs come from a bounded pool of the process, so that a launch does not
// pay again for the page faults of the one before. A large arena has huge
// pages, if the system gives them. For one thread at a time.
class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() { ReleaseUpTo(nullptr); }

  // Uninitialized, and aligned to 8 bytes.
  void* Allocate(size_t size) {
    size = (size + 7) & ~size_t{7};
    if (size > static_cast<size_t>(end_ - next_)) AddSlab(size);
    void* allocated = next_;
    next_ += size;
    return allocated;
  }

  // `count` value-initialized objects, which are never destroyed.
  template <typename T>
  T* New(size_t count = 1) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= 8);
    T* objects = static_cast<T*>(Allocate(count * sizeof(T)));
    std::uninitialized_value_construct_n(objects, count);
    return objects;
  }

  // Likewise, in cache lines of their own, for what other threads often read.
  template <typename T>
  T* NewApart(size_t count) {
    constexpr size_t kGap = 64 / sizeof(T);
    return New<T>(kGap + count + kGap) + kGap;
  }

  // Frees everything, but keeps one slab at hand.
  void Rewind();

 private:
  struct Slab;
  class Pool;

  void AddSlab(size_t size);
  void Enter(Slab* slab);
  void ReleaseUpTo(const Slab* kept);

  Slab* first_ = nullptr;
  Slab* last_ = nullptr;
  size_t slabs_ = 0;
  std::byte* next_ = nullptr;
  std::byte* end_ = nullptr;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_CHECK_SHADOW_ARENA_H_
