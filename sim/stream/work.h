// What a stream runs.

#ifndef MGPU_SIM_STREAM_WORK_H_
#define MGPU_SIM_STREAM_WORK_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/finding.h"
#include "sim/stream/observer.h"

namespace mgpu::sim {

// How a quantum of work ended.
enum class Progress : uint8_t {
  kFinished,  // Or was abandoned after a fault.
  kBusy,
  kLooping,  // Busy, but none of its blocks ended, so it may never end.
  kPolling,  // Busy, but perhaps only to wait for others.
  // *Parked*: these two changed nothing, and will not until someone else writes
  // memory.
  kParkedOnDevice,
  kParkedOnHost,  // Among that memory is some that the host can write.
};

// The code that carries an `Operation` out. It runs in *quanta*: short steps,
// between which other work and the host may go. Its destructor is its slot's
// post action, which releases what the operation held, such as a staging buffer
// or a view of freed memory.
class Work {
 public:
  virtual ~Work() = default;

  // Comes once, before the first quantum. `observer` may be null. With a
  // `seed`, a kernel runs its blocks and warps in a random order.
  virtual void Start(LaunchObserver* /*observer*/,
                     std::optional<uint64_t> /*seed*/) {}
  // Runs one quantum, whose length does not depend on the clock.
  virtual Progress Run() = 0;
  // The call that queued it is about to return, and it has not run.
  virtual void OutliveCall() {}
  // A kernel that has started will not run again.
  virtual void Abandon() {}
  // Where a parked kernel spins.
  virtual KernelLocation SpinLocation() const { return {}; }
  // Advice for it, if the kernel itself shows why.
  virtual std::string ExplainSpin() const { return ""; }
  // What the threads of a kernel that has paused are doing.
  virtual std::vector<Note> DescribeThreads() const { return {}; }

  Operation operation;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_STREAM_WORK_H_
