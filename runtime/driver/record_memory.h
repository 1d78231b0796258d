// Host memory for many small records, kept close together.

#ifndef MGPU_RUNTIME_DRIVER_RECORD_MEMORY_H_
#define MGPU_RUNTIME_DRIVER_RECORD_MEMORY_H_

#include <cstddef>
#include <memory_resource>
#include <mutex>

#include "runtime/driver/spin_lock.h"

namespace mgpu::driver {

// Thread-safe. libstdc++'s synchronized pool would never reuse what a thread
// that has ended once took.
class RecordMemory final : public std::pmr::memory_resource {
 private:
  void* do_allocate(size_t bytes, size_t alignment) override {
    const std::lock_guard lock(lock_);
    return pool_.allocate(bytes, alignment);
  }
  void do_deallocate(void* address, size_t bytes, size_t alignment) override {
    const std::lock_guard lock(lock_);
    pool_.deallocate(address, bytes, alignment);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }

  SpinLock lock_;
  // Not over the default resource, which is the program's and may go away.
  std::pmr::unsynchronized_pool_resource pool_{std::pmr::new_delete_resource()};
};

}  // namespace mgpu::driver

#endif  // MGPU_RUNTIME_DRIVER_RECORD_MEMORY_H_
