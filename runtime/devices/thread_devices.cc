#include "runtime/devices/thread_devices.h"

#include <pthread.h>
#include <unistd.h>

#include <bit>
#include <mutex>
#include <new>
#include <system_error>

namespace mgpu {

ThreadDevices::ThreadDevices() {
  if (const int error = pthread_key_create(&key_, nullptr)) {
    throw std::system_error(error, std::generic_category(),
                            "pthread_key_create");
  }
}

ThreadDevices::~ThreadDevices() { pthread_key_delete(key_); }

void ThreadDevices::Choose(int device) {
  const Role role = Self().role;
  SetSelf({role, device});
  const std::lock_guard lock(mutex_);
  if (role == leader_) inherited_ = device;
}

bool ThreadDevices::HasChosen() { return Self().chosen >= 0; }

int ThreadDevices::Current() {
  const Thread self = Self();
  return self.chosen >= 0 ? self.chosen : inherited_.load();
}

ThreadDevices::Thread ThreadDevices::Self() {
  auto self = std::bit_cast<Thread>(pthread_getspecific(key_));
  if (self.role != Role::kNew) return self;
  self = {Role::kWorker, -1};
  const std::lock_guard lock(mutex_);
  if (gettid() == getpid()) {
    self.role = leader_ = Role::kMain;
    inherited_ = 0;
  } else if (leader_ == Role::kNew) {
    self.role = leader_ = Role::kStandIn;
  }
  SetSelf(self);
  return self;
}

void ThreadDevices::SetSelf(Thread self) {
  if (pthread_setspecific(key_, std::bit_cast<void*>(self)) != 0)
    throw std::bad_alloc();
}

}  // namespace mgpu
