// What the simulator tells those who check a program.

#ifndef MGPU_SIM_STREAM_OBSERVER_H_
#define MGPU_SIM_STREAM_OBSERVER_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "runtime/backend.h"
#include "runtime/call.h"
#include "sim/memory/buffer.h"
#include "sim/memory/memory.h"

namespace mgpu::sim {
namespace exec {
class LaunchObserver;
}  // namespace exec

// No id is ever used twice. Streams that the program makes count from 1. The
// null stream of device d is -d, and is announced before its first use.
using StreamId = int64_t;
using EventId = uint64_t;
using OperationId = uint64_t;  // From 1, in the order of the calls.

// "stream #2", "the null stream" or "the null stream of device 1".
std::string DescribeStream(StreamId stream);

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

struct MemoryRange {
  // Whether it is the program's own memory: pageable or registered.
  bool on_host() const {
    return buffer == nullptr || buffer->kind() == BufferKind::kRegistered;
  }

  // Where its contents are, which the simulator may touch.
  std::byte* bytes() const {
    return buffer == nullptr ? reinterpret_cast<std::byte*>(address)
                             : buffer->bytes() + (address - buffer->address());
  }

  Buffer* buffer = nullptr;  // Null for pageable memory.
  uint64_t address = 0;
  uint64_t size = 0;  // Not 0.
};

// It and all that it points to stay valid from `OnQueued` to `OnFinish`.
struct OperationInfo {
  // kFree occurs only where a free does not make the host wait. It counts as a
  // write of the whole buffer.
  enum class Kind : uint8_t { kKernel, kCopy, kFill, kFree };

  // Such as `kernel "scale"`, "a copy to the host" or "a fill".
  std::string Describe() const;

  OperationId id = 0;
  Kind kind = Kind::kKernel;
  StreamId stream = 0;
  Call call;
  std::string_view kernel_name;
  std::span<const std::byte> arguments;  // A kernel's, laid out as it has them.
  std::optional<MemoryRange> read;       // Neither is set for a kernel.
  std::optional<MemoryRange> written;
  // `read` is pageable memory that is read during the call, not in its turn.
  bool staged = false;
};

// Hooks that do nothing by default. All but `OnHostAccess` are called under the
// simulator's one lock, and never during a kernel's quantum. Calls that fail,
// and copies and fills of no bytes, are not told.
class Observer {
 public:
  virtual ~Observer() = default;

  // What the program asks for, in the order of its calls and whatever the
  // schedule. The profile is applied already: what it adds comes as waits.

  virtual void OnStreamCreated(StreamId /*stream*/, int /*device*/) {}
  virtual void OnStreamDestroyed(StreamId /*stream*/) {}
  virtual void OnEventDestroyed(EventId /*event*/) {}
  virtual void OnQueued(const OperationInfo& /*operation*/) {}
  virtual void OnRecord(EventId /*event*/, StreamId /*stream*/) {}
  // `scope` is before the stream's later work.
  virtual void OnStreamWait(StreamId /*stream*/, WaitScope /*scope*/) {}
  // The host waits for what `scope` holds at the beginning, and has it at the
  // end. Other threads' calls, and their waits, may come in between.
  virtual void OnHostWaitBegin(uint64_t /*wait*/, WaitScope /*scope*/) {}
  virtual void OnHostWaitEnd(uint64_t /*wait*/) {}
  // For what the host allocates or registers. Module data and the device heap
  // are not told.
  virtual void OnAllocated(Buffer& /*buffer*/) {}
  // Freed or unregistered by `CurrentCall()`, after the waits or the kFree that
  // this call makes. Operations queued earlier may still run and touch it.
  virtual void OnFreed(Buffer& /*buffer*/) {}

  // What happens, as the schedule has it.

  // Comes before any byte moves. For a kernel, returns who is to hear of its
  // accesses until `OnFinish`, or null.
  virtual exec::LaunchObserver* OnStart(const OperationInfo& /*operation*/) {
    return nullptr;
  }
  // After each of a kernel's quanta but its last.
  virtual void OnPause(const OperationInfo& /*operation*/) {}
  // Also for a kernel that was abandoned.
  virtual void OnFinish(const OperationInfo& /*operation*/) {}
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
