#include "runtime/driver/handles.h"

#include <cstddef>
#include <deque>
#include <mutex>
#include <optional>

namespace mgpu::driver {

HandleInfo DriverHandles::Find(const void* handle) const {
  const std::lock_guard lock(mutex_);
  const auto entry = known_.find(handle);
  return entry == known_.end() ? HandleInfo() : entry->second;
}

void DriverHandles::Set(const void* handle, const HandleInfo& info) {
  if (handle == nullptr) return;
  const std::lock_guard lock(mutex_);
  known_[handle] = info;
}

void DriverHandles::Forget(const void* handle) {
  const std::lock_guard lock(mutex_);
  known_.erase(handle);
}

std::optional<DriverHandles::Pooled> DriverHandles::Put(void* handle,
                                                        HandleInfo info) {
  const bool is_stream = info.type == HandleType::kStream;
  std::deque<Pooled>& pool = PoolOf(info.type);
  info.pooled = true;
  const std::lock_guard lock(mutex_);
  pool.push_back({handle, info.context});
  known_[handle] = info;
  if (pool.size() <= (is_stream ? kMaxPooledStreams : kMaxPooledEvents))
    return std::nullopt;
  const Pooled oldest = pool.front();
  pool.pop_front();
  // After a reset, its address may stand for something newer.
  const auto entry = known_.find(oldest.handle);
  if (entry != known_.end() && entry->second.context == oldest.context)
    known_.erase(entry);
  return oldest;
}

std::optional<DriverHandles::Pooled> DriverHandles::Take(HandleType type,
                                                         int device,
                                                         size_t spared) {
  std::deque<Pooled>& pool = PoolOf(type);
  const std::lock_guard lock(mutex_);
  for (size_t i = 0; i + spared < pool.size(); ++i) {
    const Pooled oldest = pool[i];
    if (oldest.context.device != device) continue;
    pool.erase(pool.begin() + i);
    return oldest;
  }
  return std::nullopt;
}

void DriverHandles::PutBack(HandleType type, const Pooled& taken) {
  const std::lock_guard lock(mutex_);
  PoolOf(type).push_front(taken);
}

}  // namespace mgpu::driver
