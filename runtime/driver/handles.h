// What each of the vendor's handles stands for, since drivers do not check.

#ifndef MGPU_RUNTIME_DRIVER_HANDLES_H_
#define MGPU_RUNTIME_DRIVER_HANDLES_H_

#include <cstddef>
#include <deque>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "runtime/driver/driver.h"

namespace mgpu::driver {

enum class HandleType {
  kForeign,  // Null, or made by other code.
  kStream,
  kEvent,
  kModule,
};

struct HandleInfo {
  HandleType type = HandleType::kForeign;
  Context context;
  // The program has destroyed it, and the driver has not. Only then is a stale
  // handle certain to be stale: the driver may give the address of one that it
  // has destroyed to other code.
  bool pooled = false;
};

// Also holds the pools of streams and events. Thread-safe.
class DriverHandles {
 public:
  static constexpr size_t kMaxPooledStreams = 32;
  static constexpr size_t kMaxPooledEvents = 1024;

  struct Pooled {
    void* handle;
    Context context;
    bool renewed = false;
  };

  HandleInfo Find(const void* handle) const;
  // Null stays foreign.
  void Set(const void* handle, const HandleInfo& info);
  void Forget(const void* handle);

  // Pools a stream or an event. A full pool forgets its oldest, and gives that
  // to be destroyed.
  std::optional<Pooled> Put(void* handle, HandleInfo info);
  // Takes the oldest handle of `device` out of a pool, since it is the
  // likeliest to be idle. The `spared` newest stay, so that a use after their
  // destruction is seen.
  std::optional<Pooled> Take(HandleType type, int device, size_t spared);
  // Undoes `Take`.
  void PutBack(HandleType type, const Pooled& taken);

 private:
  std::deque<Pooled>& PoolOf(HandleType type) {
    return type == HandleType::kStream ? streams_ : events_;
  }

  mutable std::mutex mutex_;
  std::unordered_map<const void*, HandleInfo> known_;
  // Oldest first.
  std::deque<Pooled> streams_;
  std::deque<Pooled> events_;
};

}  // namespace mgpu::driver

#endif  // MGPU_RUNTIME_DRIVER_HANDLES_H_
