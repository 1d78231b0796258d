// The happens-before relation, as the threads of one block see it.

#ifndef MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_THREAD_ORDER_H_
#define MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_THREAD_ORDER_H_

#include <array>
#include <cstdint>
#include <vector>

#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/kernel/synchronization/thread_clock.h"
#include "sim/kernel/lanes.h"

namespace mgpu::sim::kernel {

// What threads leave at a barrier for those that get past it.
struct Message {
  void Join(const Message& other) {
    clock.Join(other.clock);
    fence = std::max(fence, other.fence);
  }

  ThreadClock clock;
  Time fence = 0;  // Of the latest fence that they know of; 0 for none.
};

// A vector clock for each thread, kept in layers so that the usual cases are
// cheap: a barrier of the block sets one number, and a wave's rendezvous one
// for the wave. Only fences, atomics and other barriers make a `ThreadClock`.
class ThreadOrder {
 public:
  // `now` is the time of the block's cluster, and outlives this.
  ThreadOrder(uint32_t threads, WaveWidth width, Time* now)
      : threads_(threads), width_(width), now_(now) {}

  // Forgets everything, to serve another block.
  void Begin(uint32_t block);

  uint32_t block() const { return block_; }
  WaveWidth width() const { return width_; }
  Time now() const { return *now_; }
  // Stands for the hardware that does the block's asynchronous copies.
  uint32_t copy_engine() const {
    return width_.FirstLane(width_.Count(threads_));
  }

  // Whether `event` happens before what any thread here does next, whichever of
  // its threads is meant. This may say no where `Before` says yes of every
  // pair.
  bool BeforeAll(const AccessRecord& event) const {
    if (event.block == block_ && event.time < barrier_) return true;
    if (common_.empty()) return false;
    const BlockTimes* times = common_.Find(event.block);
    return times != nullptr && event.time < times->all();
  }
  // If neither this nor `BeforeAll`, a thread is only after its own part.
  bool MayBeBefore(const AccessRecord& event) const {
    return (event.block == block_ && event.time < wave_rendezvous_) ||
           has_clocks_ || !common_.empty();
  }
  // Whether the part that the threads of `wave` had in `event` is before what
  // all of them do next.
  bool BeforeWave(const AccessRecord& event, uint32_t wave) const {
    return event.block == block_ && wave < kMaxWaves &&
           event.time < whole_wave_[wave];
  }
  // Whether the threads of each wave are after the same accesses of others.
  // Then two threads, the first and the last, can stand for any set.
  bool WavesAgree() const {
    return !has_clocks_ && partial_rendezvous_ <= barrier_;
  }
  // Whether the part that thread `actor` had in `event` is before what `thread`
  // does next.
  bool Before(const AccessRecord& event, uint32_t actor, uint32_t thread) const;

  // Whether `thread` is after a read of a flag that others may have written.
  bool AcquiredExternally(uint32_t thread) const {
    return common_.external() || (has_clocks_ && clocks_[thread].external());
  }

  void OnBarrier() {
    barrier_ = Tick();
    if (has_clocks_ || has_fences_) PoolAll();
  }
  void OnWaveSync(const LaneMask& lanes);
  void OnFence(const LaneMask& lanes);

  // All that the lanes have done, and all that is before that.
  Message Send(const LaneMask& lanes);
  // All that the copy engine has done.
  Message SendCopies();
  void Receive(const LaneMask& lanes, const Message& message);

  // Whether `SendFenced` can have anything to send.
  bool has_fenced() const { return has_fences_ || common_fence_ != 0; }
  // As `Send`, but only what came before each lane's latest fence.
  ThreadClock SendFenced(const LaneMask& lanes) const;

 private:
  // Returns a time that is above that of every access so far. At the end of its
  // range time stands still, and then orders more than it should.
  Time Tick() {
    const Time above = *now_ + 1;
    if (above != UINT32_MAX) *now_ = above;
    return above;
  }
  Time FenceOf(uint32_t thread) const {
    return has_fences_ ? std::max(common_fence_, fences_[thread])
                       : common_fence_;
  }
  // The time below which `thread` knows `mate`, of its wave, from rendezvous.
  Time MetAt(uint32_t thread, uint32_t mate) const;
  void MeetPartOfWave(uint32_t wave, uint64_t bits, Time time);
  // What the lanes hold in `clocks_` and `fences_`.
  Message Gather(const LaneMask& lanes) const;
  void PoolAll();
  void ClearThreads();
  // What the lanes know, with their own block cut off at `limit`.
  ThreadClock Snapshot(const LaneMask& lanes, Time limit) const;

  const uint32_t threads_;
  const WaveWidth width_;
  Time* const now_;
  uint32_t block_ = 0;

  // For all threads.
  Time barrier_ = 0;
  ThreadClock common_;
  Time common_fence_ = 0;

  // For a wave. Nothing here counts while `wave_rendezvous_` is 0.
  Time wave_rendezvous_ = 0;  // The latest of any.
  std::array<Time, kMaxWaves> whole_wave_ = {};
  Time partial_rendezvous_ = 0;  // The latest of part of a wave.
  // A row for each thread: when it met each lane of its wave.
  std::vector<Time> partial_;

  // For a thread.
  bool has_clocks_ = false;
  bool has_fences_ = false;
  LaneMask informed_;  // Those with a clock or a fence of their own.
  std::vector<ThreadClock> clocks_;
  std::vector<Time> fences_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_THREAD_ORDER_H_
