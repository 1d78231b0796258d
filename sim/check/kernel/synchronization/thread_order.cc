#include "sim/check/kernel/synchronization/thread_order.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "runtime/report/output.h"

namespace mgpu::sim::kernel {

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
  return (has_clocks_ && own_.Of(thread).clock.Knows(event, actor)) ||
         common_.clock.Knows(event, actor);
}

Time ThreadOrder::ClockTimeOf(uint32_t wave, uint32_t thread) const {
  const uint32_t first = width_.FirstLane(wave);
  const uint32_t end = first == copy_engine()
                           ? first + 1
                           : std::min(threads_, first + width_.lanes());
  const auto least = [&](const ThreadClock& clock) -> Time {
    const BlockTimes* times = clock.Find(block_);
    return times == nullptr ? 0 : times->Least(first, end);
  };
  return std::max(
      {barrier_, least(common_.clock), least(own_.Of(thread).clock)});
}

Unacquired ThreadOrder::UnacquiredBy(uint32_t thread) const {
  Unacquired all = common_.unacquired;
  all.Join(own_.Of(thread).unacquired);
  return all;
}

void ThreadOrder::OnBarrier() {
  if (!has_received_) {
    barrier_ = Tick();
    return;
  }
  if (common_.fences.at[Reach::kBlock] != 0) {
    common_.fences = Sealed(all_);
  } else if (has_fences_) {
    common_.fences = Sealed(own_.informed());
  }
  barrier_ = Tick();
  if (!own_.empty()) {
    common_.Join(Gather(all_));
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
  // The waves whose lanes have something to pass on.
  uint32_t waves = 0;
  own_.ForEach(lanes, [&](const LaneMask& part, const Message& own) {
    const bool unsealed =
        has_fences_ && (own.fences.at[Reach::kBlock] != 0 ||
                        common_.fences.at[Reach::kBlock] != 0);
    waves |=
        width_.WavesIn(part) & (unsealed ? ~0U : width_.WavesIn(lanes - part));
  });
  for (uint32_t wave : SetBits(waves)) {
    const LaneMask met = width_.Mask(wave, width_.Get(lanes, wave));
    Message shared = Gather(met);
    if (has_fences_) shared.fences = Sealed(met);
    own_.Update(met, [&](Message& own) { own = shared; });
  }
  meetings_.Meet(lanes, Tick());
}

void ThreadOrder::OnFence(const LaneMask& lanes, Ordering ordering) {
  const Reach limit = ReachOf(ordering.scope);
  const auto fence = [&](Fences& fences, Time time, const ThreadClock& known) {
    Fences made;
    for (const Reach reach : kReaches) {
      if (reach > limit) break;
      made.at[reach] = time;
      made.known[reach] = known;
    }
    fences.Join(made);
  };
  if (ordering.acquire) Receive(lanes, {common_.unacquired.Within(limit)});
  if (ordering.release) {
    Message message;
    fence(message.fences, Tick(), common_.clock);
    Receive(lanes, message);
  }
  if (own_.empty()) return;
  own_.Update(lanes & own_.informed(), [&](Message& own) {
    if (ordering.acquire) own.clock.Join(own.unacquired.Within(limit));
    if (own.clock.empty()) return;
    has_clocks_ = true;
    if (!ordering.release) return;
    has_fences_ = true;
    fence(own.fences, 0, own.clock);
  });
}

Message ThreadOrder::Send(const LaneMask& lanes) {
  Message message{Past(lanes), Sealed(lanes), common_.unacquired};
  own_.ForEach(lanes, [&](const LaneMask& /*part*/, const Message& own) {
    message.unacquired.Join(own.unacquired);
  });
  return message;
}

ThreadClock ThreadOrder::Past(const LaneMask& lanes) {
  ThreadClock clock = common_.clock;
  own_.ForEach(lanes, [&](const LaneMask& /*part*/, const Message& own) {
    clock.Join(own.clock);
  });
  clock.Join(OwnBlock(lanes, Tick()));
  return clock;
}

Message ThreadOrder::SendCopies() {
  BlockTimes times(0);
  times.Append(copy_engine(), copy_engine() + 1, Tick());
  return {{block_, std::move(times)}};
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
  has_fences_ |= has_fences;
  has_clocks_ |= !message.clock.empty();
  own_.Update(lanes, [&](Message& own) {
    own.clock.Join(message.clock);
    if (has_fences) own.fences.Join(message.fences);
    own.unacquired.Join(message.unacquired);
  });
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
  const Time common = common_.fences.at[reach];
  if (has_fences_) {
    own_.ForEach(lanes, [&](const LaneMask& part, const Message& own) {
      sent.Join(own.fences.known[reach]);
      const Time fence = own.fences.at[reach];
      if (fence > common) sent.Join(OwnBlock(part, fence));
    });
  }
  if (common != 0 && !lanes.empty()) sent.Join(OwnBlock(lanes, common));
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
  own_.ForEach(lanes, [&](const LaneMask& /*part*/, const Message& own) {
    gathered.clock.Join(own.clock);
    gathered.unacquired.Join(own.unacquired);
  });
  return gathered;
}

void ThreadOrder::ClearThreads() {
  has_clocks_ = has_fences_ = false;
  own_.Clear();
}

ThreadClock ThreadOrder::OwnBlock(const LaneMask& lanes, Time limit) const {
  BlockTimes times(lanes == all_ ? limit : std::min(barrier_, limit));
  for (uint32_t wave :
       SetBits(times.all() < limit ? width_.WavesIn(lanes) : 0)) {
    const uint32_t first = width_.FirstLane(wave);
    const uint32_t size = std::min(threads_ - first, width_.lanes());
    const uint64_t bits = width_.Get(lanes, wave);
    // Without partial meetings, all of a wave know the same of their mates.
    const bool alike = meetings_.latest_partial() <= barrier_;
    for (uint32_t mate = 0, end; mate < size; mate = end) {
      const uint64_t rest = bits >> mate;
      Time time = limit;
      if (rest % 2 != 0) {
        end = mate + std::countr_one(rest);
      } else if (alike) {
        end = std::min(size, mate + std::countr_zero(rest));
        time = meetings_.OfWhole(wave);
      } else {
        end = mate + 1;
        time = 0;
        for (uint32_t lane : SetBits(bits)) {
          time = std::max(time, meetings_.MetAt(first + lane, first + mate));
        }
      }
      times.Append(first + mate, first + end, std::min(time, limit));
    }
  }
  return {block_, std::move(times)};
}

}  // namespace mgpu::sim::kernel
