#include "runtime/driver/handle_pool.h"

#include <deque>
#include <iterator>
#include <mutex>

namespace mgpu::driver {

void HandlePool::Put(int device, void* handle) {
  const std::lock_guard lock(lock_);
  QueuesOf(device).unchecked.push_back(handle);
  Count(1);
  puts_.store(puts() + 1, kRelaxed);
  unprepared_device_.store(device, kRelaxed);
}

void* HandlePool::Take(int device) {
  if (size_.load(kRelaxed) == 0) return nullptr;
  std::unique_lock lock(lock_);
  if (device >= std::ssize(devices_)) return nullptr;
  Queues& queues = devices_[device];
  if (!queues.ready.empty()) {
    void* handle = queues.ready.front();
    queues.ready.pop_front();
    Count(-1);
    return handle;
  }
  // A lone handle is left to `Prepare`. A program that uses one at a time then
  // takes turns with two, and never waits for the question.
  return queues.unchecked.size() < 2 ? nullptr : RenewOldest(device, lock);
}

HandlePool::Queues& HandlePool::QueuesOf(int device) {
  if (device >= std::ssize(devices_)) devices_.resize(device + 1);
  return devices_[device];
}

void HandlePool::PrepareOne() {
  std::unique_lock lock(lock_);
  const int device = unprepared_device_.load(kRelaxed);
  unprepared_device_.store(kNone, kRelaxed);
  if (device == kNone || devices_[device].unchecked.empty()) return;
  if (void* handle = RenewOldest(device, lock)) {
    lock.lock();
    devices_[device].ready.push_back(handle);
    Count(1);
  }
}

void* HandlePool::RenewOldest(int device, std::unique_lock<SpinLock>& lock) {
  void* handle = devices_[device].unchecked.front();
  devices_[device].unchecked.pop_front();
  Count(-1);
  lock.unlock();
  if (renew_(handle, device)) return handle;
  lock.lock();
  devices_[device].unchecked.push_back(handle);
  Count(1);
  return nullptr;
}

}  // namespace mgpu::driver
