// The happens-before relation, as the threads of one block see it.

#ifndef MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_THREAD_ORDER_H_
#define MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_THREAD_ORDER_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/kernel/synchronization/lane_groups.h"
#include "sim/check/kernel/synchronization/message.h"
#include "sim/check/kernel/synchronization/thread_clock.h"
#include "sim/check/kernel/synchronization/wave_meetings.h"
#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"

namespace mgpu::sim::kernel {

// A vector clock for each thread, kept in layers so that the usual cases are
// cheap: a barrier of the block sets one number, and a wave's rendezvous one
// for the wave. Only fences, atomics and other barriers make a `ThreadClock`.
class ThreadOrder {
 public:
  // `now` is the time of the block's cluster, and outlives this.
  ThreadOrder(uint32_t threads, WaveWidth width, Time* now)
      : threads_(threads),
        all_(LaneMask::First(threads)),
        width_(width),
        now_(now),
        ordering_meetings_(threads, width),
        meetings_(threads, width),
        own_(threads) {}

  // The orders of all the cluster's blocks, this one among them.
  const std::vector<const ThreadOrder*>& peers() const { return peers_; }
  void set_peers(std::vector<const ThreadOrder*> peers) {
    peers_ = std::move(peers);
  }
  Reach DistanceTo(uint32_t block) const;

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
    if (common_.clock.empty()) return false;
    const BlockTimes* times = common_.clock.Find(event.block);
    return times != nullptr && event.time < times->all();
  }
  // Likewise for the part that `actor` had in it.
  bool BeforeAll(const AccessRecord& event, uint32_t actor) const {
    return BeforeAll(event) || common_.clock.Knows(event, actor);
  }
  // If neither this nor `BeforeAll`, a thread is only after its own part.
  bool MayBeBefore(const AccessRecord& event) const {
    return (event.block == block_ &&
            event.time < ordering_meetings_.latest()) ||
           has_clocks_ || !common_.clock.empty();
  }
  // Whether the part that the threads of `wave` had in `event` is before what
  // all of them do next.
  bool BeforeWave(const AccessRecord& event, uint32_t wave) const {
    return event.block == block_ && wave < kMaxWaves &&
           event.time < ordering_meetings_.OfWhole(wave);
  }
  const WaveMeetings& ordering_meetings() const { return ordering_meetings_; }
  // If not, all order comes from barriers of the block and of waves.
  bool has_received() const { return has_received_; }
  // Whether the threads of each wave are after the same accesses of others.
  // Then two threads, the first and the last, can stand for any set.
  bool WavesAgree() const {
    return !has_clocks_ && ordering_meetings_.latest_partial() <= barrier_;
  }
  // Whether the part that thread `actor` had in `event` is before what `thread`
  // does next.
  bool Before(const AccessRecord& event, uint32_t actor, uint32_t thread) const;
  // A time below which `thread` is after all of `wave`, leaving out what it has
  // from meetings. It is the same for those `SharingClock`.
  Time ClockTimeOf(uint32_t wave, uint32_t thread) const;
  // `thread`, and some or all of those that have its clock.
  LaneMask SharingClock(uint32_t thread) const {
    return has_clocks_ ? own_.LanesLike(thread) : all_;
  }

  // Whether `thread` is after a read of a flag that others may have written.
  bool AcquiredExternally(uint32_t thread) const {
    return common_.clock.external() || own_.Of(thread).clock.external();
  }

  // Whether the two threads have met since, if only in a shuffle or the like.
  bool InStep(const AccessRecord& event, uint32_t actor,
              uint32_t thread) const {
    return event.block == block_ && event.time < meetings_.MetAt(thread, actor);
  }
  Unacquired UnacquiredBy(uint32_t thread) const;

  void OnBarrier();
  void OnWaveSync(const LaneMask& lanes);
  // Orders nothing between the lanes. But hardware runs them in step, so what
  // one of them releases or has acquired goes for the others too.
  void OnWaveExchange(const LaneMask& lanes);
  void OnFence(const LaneMask& lanes, Ordering ordering);

  // All that the lanes have done, and all that is before that.
  Message Send(const LaneMask& lanes);
  // Only the clock of that.
  ThreadClock Past(const LaneMask& lanes);
  // All that the copy engine has done.
  Message SendCopies();
  void Receive(const LaneMask& lanes, const Message& message);

  // Whether a relaxed write can have anything to release.
  bool has_fenced() const {
    return has_fences_ || common_.fences.at[Reach::kBlock] != 0 ||
           !common_.fences.known[Reach::kBlock].empty();
  }
  // The two sides of a flag: a write, and a read that finds `met` there.
  Released Release(const LaneMask& lanes, Ordering ordering);
  void Acquire(const LaneMask& lanes, Unacquired met, Ordering ordering);
  // The two sides of a barrier, whose waiting threads are at `distance`.
  Message Arrive(const LaneMask& lanes, Ordering ordering, Reach distance);
  void Wait(const LaneMask& lanes, Message message, Ordering ordering);

 private:
  // Returns a time that is above that of every access so far. At the end of its
  // range time stands still, and then orders more than it should.
  Time Tick() {
    const Time above = *now_ + 1;
    if (above != UINT32_MAX) {
      *now_ = above;
    } else {
      NoteEndOfTime();
    }
    return above;
  }
  static void NoteEndOfTime();
  // What came before each lane's latest fence that reaches so far.
  ThreadClock SendFenced(const LaneMask& lanes, Reach reach) const;
  // The same for every reach, in a form that may pass to other threads.
  Fences Sealed(const LaneMask& lanes) const;
  // What the lanes hold of their own, but for their fences.
  Message Gather(const LaneMask& lanes) const;
  void ClearThreads();
  // The lanes' own past, and what barriers and meetings have told them of this
  // block, cut off at `limit`.
  ThreadClock OwnBlock(const LaneMask& lanes, Time limit) const;

  const uint32_t threads_;
  const LaneMask all_;
  const WaveWidth width_;
  Time* const now_;
  uint32_t block_ = 0;

  std::vector<const ThreadOrder*> peers_;

  // Until then, all is empty but for `barrier_` and the meetings.
  bool has_received_ = false;

  // For all threads.
  Time barrier_ = 0;
  Message common_;
  bool has_narrow_fences_ = false;  // Of less than the device's scope.

  // For a wave.
  WaveMeetings ordering_meetings_;
  WaveMeetings meetings_;  // Those, and the exchanges.

  // For a thread.
  bool has_clocks_ = false;
  bool has_fences_ = false;
  LaneGroups own_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_THREAD_ORDER_H_
