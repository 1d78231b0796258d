#include "sim/check/kernel/synchronization/thread_order.h"

#include <algorithm>
#include <utility>

#include "runtime/report/output.h"

namespace mgpu::sim::kernel {
namespace {

// Joins `more` to each lane's element. Neighbours mostly hold the same, and so
// share one join.
template <typename Clocks>
void JoinEach(std::vector<Clocks>& all, const LaneMask& lanes,
              const Clocks& more) {
  // The first of a run is joined last, since the others are compared with it.
  Clocks* first = nullptr;
  const Clocks* joined = nullptr;
  const auto finish = [&] {
    if (joined != nullptr) {
      *first = *std::exchange(joined, nullptr);
    } else if (first != nullptr) {
      first->Join(more);
    }
  };
  lanes.ForEach([&](uint32_t lane) {
    Clocks& own = all[lane];
    if (first == nullptr || !own.SameAs(*first)) {
      finish();
      first = &own;
    } else if (joined == nullptr) {
      own.Join(more);
      joined = &own;
    } else {
      own = *joined;
    }
  });
  finish();
}

template <typename Clocks>
void JoinAll(Clocks& joined, const std::vector<Clocks>& all,
             const LaneMask& lanes) {
  const Clocks* previous = nullptr;
  lanes.ForEach([&](uint32_t lane) {
    if (previous != nullptr && all[lane].SameAs(*previous)) return;
    previous = &all[lane];
    joined.Join(*previous);
  });
}

// Calls `visit(run)` for each run of `lanes` that are `alike(first, other)`.
template <typename Alike, typename Visit>
void ForEachRun(const LaneMask& lanes, Alike alike, Visit visit) {
  LaneMask run;
  uint32_t first = kMaxLanes;
  lanes.ForEach([&](uint32_t lane) {
    if (first != kMaxLanes && !alike(first, lane)) {
      visit(std::exchange(run, {}));
      first = kMaxLanes;
    }
    first = std::min(first, lane);
    run.Add(lane);
  });
  if (first != kMaxLanes) visit(run);
}

}  // namespace

void ThreadOrder::Begin(uint32_t block) {
  block_ = block;
  barrier_ = 0;
  has_narrow_fences_ = false;
  ordering_meetings_.Clear();
  meetings_.Clear();
  if (!std::exchange(has_received_, false)) return;
  common_ = {};
  ClearThreads();
}

void ThreadOrder::NoteEndOfTime() {
  NoteUnchecked(
      "races in a block after its first 4 billion barriers, shuffles and "
      "fences");
}

Reach ThreadOrder::DistanceTo(uint32_t block) const {
  if (block == block_) return Reach::kBlock;
  return std::ranges::count(peers_, block, &ThreadOrder::block) != 0
             ? Reach::kCluster
             : Reach::kDevice;
}

bool ThreadOrder::Before(const AccessRecord& event, uint32_t actor,
                         uint32_t thread) const {
  if (event.block == block_ &&
      (actor == thread || event.time < barrier_ ||
       event.time < ordering_meetings_.MetAt(thread, actor))) {
    return true;
  }
  return (has_clocks_ && clocks_[thread].Knows(event, actor)) ||
         common_.clock.Knows(event, actor);
}

Time ThreadOrder::ClockTimeOf(uint32_t wave, uint32_t thread) const {
  const uint32_t first = width_.FirstLane(wave);
  const uint32_t end = first == copy_engine()
                           ? first + 1
                           : std::min(threads_, first + width_.lanes());
  const auto least = [&](const ThreadClock& clock) -> Time {
    const BlockTimes* times = clock.Find(block_);
    if (times == nullptr) return 0;
    Time time = times->latest();
    for (uint32_t actor = first; actor < end && time > times->all(); ++actor) {
      time = std::min(time, times->Of(actor));
    }
    return time;
  };
  return std::max({barrier_, least(common_.clock),
                   has_clocks_ ? least(clocks_[thread]) : 0});
}

Unacquired ThreadOrder::UnacquiredBy(uint32_t thread) const {
  Unacquired all = common_.unacquired;
  if (has_unacquired_ && thread < threads_) all.Join(unacquired_[thread]);
  return all;
}

void ThreadOrder::OnBarrier() {
  if (!has_received_) {
    barrier_ = Tick();
    return;
  }
  if (common_.fences.at[Reach::kBlock] != 0) {
    common_.fences = Sealed(LaneMask::First(threads_));
  } else if (has_fences_) {
    common_.fences = Sealed(informed_);
  }
  barrier_ = Tick();
  if (has_clocks_ || has_fences_ || has_unacquired_) {
    common_.Join(Gather(informed_));
    ClearThreads();
  }
  // NVIDIA's threadFenceReduction has a barrier in place of the acquire.
  Unacquired& met = common_.unacquired;
  for (const Reach reach : kReaches) {
    if (!met.from[reach].empty()) met.in_effect.Join(met.from[reach]);
  }
}

void ThreadOrder::OnWaveSync(const LaneMask& lanes) {
  OnWaveExchange(lanes);
  ordering_meetings_.Meet(lanes, meetings_.latest());
}

void ThreadOrder::OnWaveExchange(const LaneMask& lanes) {
  if (has_clocks_ || has_fences_ || has_unacquired_) {
    for (uint32_t wave : SetBits(width_.WavesIn(lanes & informed_))) {
      const LaneMask met = width_.Mask(wave, width_.Get(lanes, wave));
      if (has_fences_) {
        const Fences sealed = Sealed(met);
        met.ForEach([&](uint32_t lane) { fences_[lane] = sealed; });
        informed_ |= met;
      }
      Receive(met, Gather(met));
    }
  }
  meetings_.Meet(lanes, Tick());
}

void ThreadOrder::OnFence(const LaneMask& lanes, Ordering ordering) {
  const Reach limit = ReachOf(ordering.scope);
  if (ordering.acquire) {
    Receive(lanes, {common_.unacquired.Within(limit)});
    if (has_unacquired_) {
      ForEachRun(
          lanes & informed_,
          [&](uint32_t a, uint32_t b) {
            return unacquired_[a].SameAs(unacquired_[b]);
          },
          [&](const LaneMask& run) {
            Receive(run, {unacquired_[run.Lowest()].Within(limit)});
          });
    }
  }
  if (!ordering.release) return;
  const auto fence = [&](const LaneMask& run, Time time,
                         const ThreadClock& known) {
    Message message;
    for (const Reach reach : kReaches) {
      if (reach > limit) break;
      message.fences.at[reach] = time;
      message.fences.known[reach] = known;
    }
    Receive(run, message);
  };
  fence(lanes, Tick(), common_.clock);
  if (!has_clocks_) return;
  ForEachRun(
      lanes & informed_,
      [&](uint32_t a, uint32_t b) { return clocks_[a].SameAs(clocks_[b]); },
      [&](const LaneMask& run) { fence(run, 0, clocks_[run.Lowest()]); });
}

Message ThreadOrder::Send(const LaneMask& lanes) {
  Message message{Past(lanes), Sealed(lanes), common_.unacquired};
  if (has_unacquired_) {
    JoinAll(message.unacquired, unacquired_, lanes & informed_);
  }
  return message;
}

ThreadClock ThreadOrder::Past(const LaneMask& lanes) {
  ThreadClock clock = common_.clock;
  if (has_clocks_) JoinAll(clock, clocks_, lanes & informed_);
  AddOwnBlock(clock, lanes, Tick());
  return clock;
}

Message ThreadOrder::SendCopies() {
  BlockTimes times;
  times.Raise(copy_engine(), Tick());
  Message message;
  message.clock.Set(block_, std::move(times));
  return message;
}

void ThreadOrder::Receive(const LaneMask& lanes, const Message& message) {
  const bool has_fences = !common_.fences.Covers(message.fences);
  const bool has_unacquired = !message.unacquired.empty();
  if (message.clock.empty() && !has_fences && !has_unacquired) return;
  has_received_ = true;
  has_narrow_fences_ |= message.fences.narrow();
  if (lanes == all_) {
    common_.Join(message);
    return;
  }
  informed_ |= lanes;
  if (has_fences) {
    if (!std::exchange(has_fences_, true)) fences_.resize(threads_);
    JoinEach(fences_, lanes, message.fences);
  }
  if (has_unacquired) {
    if (!std::exchange(has_unacquired_, true)) unacquired_.resize(threads_);
    JoinEach(unacquired_, lanes, message.unacquired);
  }
  if (!message.clock.empty()) {
    if (!std::exchange(has_clocks_, true)) clocks_.resize(threads_);
    JoinEach(clocks_, lanes, message.clock);
  }
}

Released ThreadOrder::Release(const LaneMask& lanes, Ordering ordering) {
  Released released;
  const ThreadClock all = ordering.release ? Past(lanes) : ThreadClock();
  for (const Reach reach : kReaches) {
    if (ordering.release && reach <= ReachOf(ordering.scope)) {
      released[reach] = all;
    } else if (ordering.release || has_narrow_fences_ ||
               reach == Reach::kBlock) {
      released[reach] = SendFenced(lanes, reach);
    } else {
      released[reach] = released[Reach::kBlock];
    }
  }
  return released;
}

void ThreadOrder::Acquire(const LaneMask& lanes, Unacquired met,
                          Ordering ordering) {
  Message message;
  for (const Reach reach : kReaches) {
    if (ordering.acquire && reach <= ReachOf(ordering.scope)) {
      message.clock.Join(std::exchange(met.from[reach], {}));
    }
  }
  message.unacquired = std::move(met);
  Receive(lanes, message);
}

Message ThreadOrder::Arrive(const LaneMask& lanes, Ordering ordering,
                            Reach distance) {
  if (ordering.release && distance <= ReachOf(ordering.scope)) {
    return Send(lanes);
  }
  const Released released = Release(lanes, ordering);
  Message message{released[distance]};
  message.unacquired.unreached = Past(lanes);
  // CUTLASS arrives in other blocks with the default scope, which is a block.
  message.unacquired.in_effect = released[Reach::kBlock];
  return message;
}

void ThreadOrder::Wait(const LaneMask& lanes, Message message,
                       Ordering ordering) {
  Unacquired met = std::exchange(message.unacquired, {});
  if (!ordering.acquire) {
    met.from[Reach::kBlock].Join(std::exchange(message.clock, {}));
  }
  Receive(lanes, message);
  if (!met.empty()) Acquire(lanes, std::move(met), ordering);
}

ThreadClock ThreadOrder::SendFenced(const LaneMask& lanes, Reach reach) const {
  ThreadClock sent = common_.fences.known[reach];
  if (!has_fences_ && common_.fences.at[reach] == 0) return sent;
  ForEachRun(
      lanes,
      [&](uint32_t a, uint32_t b) {
        return !has_fences_ || fences_[a].SameAs(fences_[b]);
      },
      [&](const LaneMask& run) {
        if (has_fences_) sent.Join(fences_[run.Lowest()].known[reach]);
        const Time fence = FenceOf(run.Lowest(), reach);
        if (fence == 0) return;
        ThreadClock own;
        AddOwnBlock(own, run, fence);
        sent.Join(own);
      });
  return sent;
}

Fences ThreadOrder::Sealed(const LaneMask& lanes) const {
  Fences sealed;
  if (!has_fenced()) return sealed;
  for (const Reach reach : kReaches) {
    sealed.known[reach] = has_narrow_fences_ || reach == Reach::kBlock
                              ? SendFenced(lanes, reach)
                              : sealed.known[Reach::kBlock];
  }
  return sealed;
}

Message ThreadOrder::Gather(const LaneMask& lanes) const {
  Message gathered;
  const LaneMask informed = lanes & informed_;
  if (has_clocks_) JoinAll(gathered.clock, clocks_, informed);
  if (has_unacquired_) JoinAll(gathered.unacquired, unacquired_, informed);
  return gathered;
}

void ThreadOrder::ClearThreads() {
  if (std::exchange(has_clocks_, false)) {
    informed_.ForEach([&](uint32_t lane) { clocks_[lane] = {}; });
  }
  if (std::exchange(has_unacquired_, false)) {
    informed_.ForEach([&](uint32_t lane) { unacquired_[lane] = {}; });
  }
  if (std::exchange(has_fences_, false)) {
    informed_.ForEach([&](uint32_t lane) { fences_[lane] = {}; });
  }
  informed_ = {};
}

void ThreadOrder::AddOwnBlock(ThreadClock& clock, const LaneMask& lanes,
                              Time limit) const {
  BlockTimes times(lanes == all_ ? limit : barrier_);
  if (const BlockTimes* known = clock.Find(block_)) times.Join(*known);
  for (uint32_t wave :
       SetBits(times.all() < limit ? width_.WavesIn(lanes) : 0)) {
    const uint32_t first = width_.FirstLane(wave);
    const uint32_t end = std::min(threads_, first + width_.lanes());
    bool mates_known = meetings_.latest() <= barrier_;
    for (uint32_t lane : SetBits(width_.Get(lanes, wave))) {
      for (uint32_t mate = first; !mates_known && mate < end; ++mate) {
        times.Raise(mate, meetings_.MetAt(first + lane, mate));
      }
      // Without partial meetings, all of a wave know the same of their mates.
      mates_known |= meetings_.latest_partial() <= barrier_;
      times.Raise(first + lane, limit);
    }
  }
  times.Cap(limit);
  clock.Set(block_, std::move(times));
}

}  // namespace mgpu::sim::kernel
