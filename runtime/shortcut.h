// A second, quicker way into a backend, for its cheapest calls.

#ifndef MGPU_RUNTIME_SHORTCUT_H_
#define MGPU_RUNTIME_SHORTCUT_H_

#include "mgpu/mgpu.h"

namespace mgpu {

// A vendor's driver answers these calls in 5 to 500 ns, to which a `CallScope`
// and a `Result` would add 25. A `Backend` may also derive from
// this class, and the C ABI then tries it first, unless calls are logged,
// traced or made to fail.
//
// A method does what the `Backend` method of that name does and returns kDone,
// or returns anything else, with no effect that a program can see. The call is
// then made again through `Backend`, which handles what is unusual and explains
// errors. The result is an `int` so that a method can end in a jump to the
// driver. Thread-safe. It reports no finding and throws nothing.
class Shortcut {
 public:
  static constexpr int kDone = 0;
  static constexpr int kDeclined = -1;

  virtual int TrySetDevice(int device) = 0;
  // `name` is not null.
  virtual int TryGetFunction(MgpuFunction* function, MgpuModule module,
                             const char* name) = 0;
  virtual int TrySynchronizeStream(MgpuStream stream) = 0;
  virtual int TryWaitEvent(MgpuStream stream, MgpuEvent event) = 0;
  virtual int TryCreateEvent(MgpuEvent* event) = 0;
  virtual int TryDestroyEvent(MgpuEvent event) = 0;
  virtual int TrySynchronizeEvent(MgpuEvent event) = 0;
  virtual int TryRecordEvent(MgpuEvent event, MgpuStream stream) = 0;

 protected:
  ~Shortcut() = default;
};

}  // namespace mgpu

#endif  // MGPU_RUNTIME_SHORTCUT_H_
