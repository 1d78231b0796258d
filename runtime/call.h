// Which call of the C ABI a thread is in.

#ifndef MGPU_RUNTIME_CALL_H_
#define MGPU_RUNTIME_CALL_H_

#include <cstdint>

namespace mgpu {

// Cheap to copy and to keep. Its address becomes a source line only when a
// message needs one (runtime/report/place.h).
struct Call {
  // Counts the process's calls from 1, and so names an operation in traces and
  // findings. 0 means that this is no call.
  uint64_t number = 0;
  const char* function = "";  // Such as "mgpuMemcpy". Lives for ever.
  const void* return_address = nullptr;
};

// The innermost `CallScope` of this thread, or a default `Call`.
const Call& CurrentCall();

// Numbers a call and makes it the thread's current one while the scope lives.
class CallScope {
 public:
  CallScope(const char* function, const void* return_address);
  ~CallScope();
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;

 private:
  Call outer_;
};

}  // namespace mgpu

#endif  // MGPU_RUNTIME_CALL_H_
