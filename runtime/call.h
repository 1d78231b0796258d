// Which call of the C ABI a thread is in.

#ifndef MGPU_RUNTIME_CALL_H_
#define MGPU_RUNTIME_CALL_H_

#include <cstdint>

namespace mgpu {

// Cheap to copy and to keep. Its address becomes a source line only when a
// message needs one (runtime/report/place.h).
struct Call {
  // Rises from 1 with the process's calls, and so names an operation in traces
  // and findings. 0 means that this is no call.
  uint64_t number = 0;
  const char* function = "";  // Such as "mgpuMemcpy". Lives for ever.
  const void* return_address = nullptr;
  // The return addresses further up the stack, up to a null. Lives for ever.
  const void* const* callers = nullptr;
};

// The call of this thread's innermost `CallScope`, or a default `Call`. A call
// gets its number and its callers when this is first asked, so that one on a
// real GPU pays nothing for them.
const Call& CurrentCall();

// Makes a call the thread's current one while the scope lives.
class CallScope {
 public:
  CallScope(const char* function, const void* return_address)
      : call_{0, function, return_address}, outer_(innermost_) {
    innermost_ = &call_;
  }
  ~CallScope() { innermost_ = outer_; }
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;

  static bool ThreadIsInCall() { return innermost_ != nullptr; }

 private:
  friend const Call& CurrentCall();

  static inline constinit thread_local Call* innermost_ = nullptr;

  mutable Call call_;
  Call* const outer_;
};

}  // namespace mgpu

#endif  // MGPU_RUNTIME_CALL_H_
