// One launch of a kernel, whatever it is written in.
//
//   auto launch = function->Prepare(config);
//   (*launch)->Start(view, observer, seed);
//   while ((*launch)->Run() == Launch::State::kRunnable) {}

#ifndef MGPU_SIM_KERNEL_LAUNCH_H_
#define MGPU_SIM_KERNEL_LAUNCH_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "runtime/finding.h"
#include "sim/kernel/observer.h"

namespace mgpu::sim {

class MemoryView;

// Of all the launches of a simulator, only one at a time may be started, run or
// destroyed.
class Launch {
 public:
  enum class State {
    kFinished,
    kFaulted,   // Abandoned; `finding()` says why.
    kRunnable,  // The quantum is over.
    // It seems to wait for a write by someone else, and yet it may end by
    // itself, as a loop with a timeout does. Let others go first.
    kPolling,
    // Proven to do nothing until someone else writes memory that it reads, of
    // which some is visible to the host. This quantum changed no memory.
    kParkedOnHost,
    // The same, with only device memory. `finding()` describes the deadlock
    // that this is if nobody will.
    kParkedOnDevice,
  };

  // An unfinished launch is abandoned.
  virtual ~Launch() = default;

  // The copied arguments, in whatever layout the kernel has.
  virtual std::span<const std::byte> arguments() const { return {}; }

  // Where workers report the findings that the launch goes on from, such as
  // divergence. Each has a note. Without a sink, they are dropped.
  virtual void ReportTo(FindingSink& /*sink*/) {}

  // Comes once, before `Run`. `view` and `observer`, which may be null, must
  // stay valid until the launch has finished, faulted or been destroyed. With a
  // seed, blocks and waves run in a random order.
  virtual void Start(const MemoryView& view, LaunchObserver* observer,
                     std::optional<uint64_t> seed) = 0;

  // Runs one quantum, counted in instructions: a few milliseconds. With one
  // worker, the same calls give the same results. Must not be called again
  // after kFinished or kFaulted.
  virtual State Run() = 0;

  // Whether a block ended in the last quantum.
  virtual bool ended_blocks() const { return true; }
  // Between two quanta: where the threads that have started stand.
  virtual std::vector<Note> DescribeThreads() const { return {}; }

  // Why it faulted or cannot go on. A fault has at least one note, and the
  // caller fills in the stream of the first note's actor.
  virtual const Finding& finding() const = 0;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_KERNEL_LAUNCH_H_
