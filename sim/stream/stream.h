// A stream as a list of slots, after LLVM's AMDGPU offload plugin.

#ifndef MGPU_SIM_STREAM_STREAM_H_
#define MGPU_SIM_STREAM_STREAM_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "sim/stream/observer.h"
#include "sim/stream/work.h"

namespace mgpu::sim {

class Stream;
struct Slot;

// A stream's work up to one slot: what an event holds. It keeps the stream's
// record alive, so it outlives the stream's handle.
struct Marker {
  // The slot, or null once it is complete.
  Slot* Pending() const;

  std::shared_ptr<Stream> stream;  // Null if there was no work.
  uint64_t cycle = 0;
  uint64_t index = 0;  // Means something only in its own cycle.
};

// A place in a stream. It is ready once the slot before it and `awaited` are
// complete, and complete once its work has run.
struct Slot {
  Stream* stream = nullptr;
  uint64_t index = 0;
  std::unique_ptr<Work> work;  // Null in a slot that only waits for `awaited`.
  Marker awaited;

  // The scheduler's notes.
  int signals_missing = 0;     // Of the slot before it, and of `awaited`.
  std::vector<Slot*> waiters;  // Those of other streams that await this one.
  uint32_t delay = 0;          // How many more turns it lets pass: see `Plan`.
  uint64_t queued_at = 0;      // In `Scheduler::host_steps`.
  int fuel = 0;                // How long it may still run without a break.
  bool is_computing = false;   // Its last quantum did not wait for anyone.
  bool needed = false;  // The host waits for it, or for something after it.
};

// Only holds slots: the scheduler runs them. Not thread-safe.
class Stream : public std::enable_shared_from_this<Stream> {
 public:
  Stream(StreamId id, int device) : id_(id), device_(device) {}

  StreamId id() const { return id_; }
  int device() const { return device_; }
  uint64_t cycle() const { return cycle_; }
  bool idle() const { return front_ == slots_.size(); }

  Slot& Append();
  // The slot with that index in this cycle, or null if it is complete or not
  // yet taken.
  Slot* At(uint64_t index) const;
  // The work so far.
  Marker Mark();

  // Completes the oldest slot, and runs its post action.
  void CompleteFront();
  // For after the host has waited. If every slot is complete, the next cycle
  // begins and indices are used again.
  void EndCycleIfIdle();

  // Its place among the scheduler's busy streams.
  size_t busy_index = 0;
  // How much of the null stream's work it is known to come after.
  uint64_t null_work_seen = 0;

 private:
  const StreamId id_;
  const int device_;
  uint64_t cycle_ = 0;
  // slots_[i] has the index `dropped_ + i`. Those before `front_` are complete.
  std::vector<std::unique_ptr<Slot>> slots_;
  uint64_t dropped_ = 0;
  size_t front_ = 0;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_STREAM_STREAM_H_
