// What the simulator tells those who check a program.

#ifndef MGPU_SIM_STREAM_OBSERVER_H_
#define MGPU_SIM_STREAM_OBSERVER_H_

#include <cstdint>
#include <functional>
#include <memory>

#include "runtime/backend.h"
#include "sim/memory/buffer.h"
#include "sim/memory/memory.h"
#include "sim/stream/operation.h"

namespace mgpu::sim {

class LaunchObserver;

// All the work that has been queued on something so far, with all that this
// work waits for. It may have finished long ago.
struct WaitScope {
  enum class Of : uint8_t {
    kStream,
    kEvent,   // What it holds: nothing, if it was never recorded.
    kDevice,  // Its streams, the destroyed ones too.
    kAllDevices,
  };
  Of of = Of::kStream;
  int64_t id = 0;  // Of the stream, event or device.
};

// Hooks that do nothing by default; sim/check/checker.h has the real ones. All
// but `OnHostAccess` are called under the simulator's one lock, and never
// during a kernel's quantum. Calls that fail, and copies and fills of no bytes,
// are not told.
class Observer {
 public:
  virtual ~Observer() = default;

  // What the program asks for, in the order of its calls and whatever the
  // schedule. The profile is applied already: what it adds comes as waits.

  virtual void OnStreamCreated(StreamId /*stream*/, int /*device*/) {}
  virtual void OnStreamDestroyed(StreamId /*stream*/) {}
  virtual void OnEventDestroyed(EventId /*event*/) {}
  virtual void OnQueued(const Operation& /*operation*/) {}
  virtual void OnRecord(EventId /*event*/, StreamId /*stream*/) {}
  // `scope` happens before the stream's later work.
  virtual void OnStreamWait(StreamId /*stream*/, WaitScope /*scope*/) {}
  // The host waits for what `scope` holds at the beginning, and has it at the
  // end. Other threads' calls, and their waits, may come in between.
  virtual void OnHostWaitBegin(uint64_t /*wait*/, WaitScope /*scope*/) {}
  virtual void OnHostWaitEnd(uint64_t /*wait*/) {}
  // For what the host allocates or registers. Module data and the device heap
  // are not told.
  virtual void OnAllocated(Buffer& /*buffer*/) {}
  // Freed or unregistered by `CurrentCall()`, after the waits or the operation
  // that this call adds. Operations queued earlier may still run and touch it.
  virtual void OnFreed(Buffer& /*buffer*/) {}

  // What happens, as the schedule has it.

  // Comes before any byte moves. For a kernel, returns who is to hear of its
  // accesses until `OnFinish`, or null.
  virtual LaunchObserver* OnStart(const Operation& /*operation*/) {
    return nullptr;
  }
  // After each of a kernel's quanta but its last.
  virtual void OnPause(const Operation& /*operation*/) {}
  // Also for a kernel that was abandoned.
  virtual void OnFinish(const Operation& /*operation*/) {}
  // The lock is about to be dropped, so host code may run next.
  virtual void OnIdle() {}
  // As `Backend::CheckHostAccess`: from any thread, and WITHOUT the lock.
  virtual void OnHostAccess(const HostAccess& /*access*/) {}
  // The process is ending, and pageable and registered memory may be gone. What
  // can run now does, on copies of registered memory; pageable memory is left
  // alone. Then comes `OnExit`. More calls may follow.
  virtual void OnExitBegin() {}
  virtual void OnExit() {}
};

// What an observer may ask of the simulator.
class Simulation {
 public:
  // Calls `work` under the lock, and then `OnIdle`. Returns false, and calls
  // neither, if this thread has the lock already. Fit for the handler of a
  // fault in the program's code. It is no call, so it does not put off the
  // background thread.
  virtual bool Locked(const std::function<void()>& work) = 0;
  virtual Memory& memory() = 0;

 protected:
  ~Simulation() = default;
};

// Called once, whatever `Options::check` is. May return null. Both arguments
// outlive the observer, which may use the simulation once it is made.
using ObserverFactory = std::function<std::unique_ptr<Observer>(
    const BackendContext& context, Simulation& simulation)>;

}  // namespace mgpu::sim

#endif  // MGPU_SIM_STREAM_OBSERVER_H_
