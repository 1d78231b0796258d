// Which device each thread works on.

#ifndef MGPU_RUNTIME_DEVICES_THREAD_DEVICES_H_
#define MGPU_RUNTIME_DEVICES_THREAD_DEVICES_H_

#include <pthread.h>

#include <atomic>
#include <cstdint>
#include <mutex>

namespace mgpu {

// A thread uses the device that it chose, else the main thread's, which is 0
// until that chooses: the workers of `async.execute` choose none. Until the
// process's main thread has been here, the first thread that was stands in for
// it, since a program may run wholly on another. Thread-safe.
class ThreadDevices {
 public:
  ThreadDevices();
  ~ThreadDevices();
  ThreadDevices(const ThreadDevices&) = delete;
  ThreadDevices& operator=(const ThreadDevices&) = delete;

  // Each is about the calling thread. `device` is not negative.
  void Choose(int device);
  bool HasChosen();
  int Current();

 private:
  enum class Role : uint32_t { kNew, kWorker, kStandIn, kMain };
  // Fits the value of a key, so a thread's end leaves nothing to free.
  struct Thread {
    Role role;
    int32_t chosen;  // Negative if it chose none.
  };

  Thread Self();
  void SetSelf(Thread self);

  pthread_key_t key_ = 0;
  std::mutex mutex_;
  Role leader_ = Role::kNew;  // Whose choice `inherited_` is.
  std::atomic<int> inherited_ = 0;
};

}  // namespace mgpu

#endif  // MGPU_RUNTIME_DEVICES_THREAD_DEVICES_H_
