#include "sim/check/kernel/synchronization/thread_order.h"

#include <algorithm>
#include <utility>

namespace mgpu::sim::kernel {

using exec::kWarpLanes;
using exec::LaneMask;
using exec::SetBits;

void ThreadOrder::Begin(uint32_t block) {
  block_ = block;
  barrier_ = 0;
  common_ = {};
  common_fence_ = 0;
  if (std::exchange(warp_meeting_, 0) != 0) whole_warp_ = {};
  partial_meeting_ = 0;
  if (has_clocks_ || has_fences_) ClearThreads();
}

bool ThreadOrder::Before(const AccessRecord& event, uint32_t actor,
                         uint32_t thread) const {
  if (event.block == block_) {
    if (actor == thread || event.time < barrier_) return true;
    if (actor / kWarpLanes == thread / kWarpLanes &&
        event.time < MetAt(thread, actor)) {
      return true;
    }
  }
  return (has_clocks_ && clocks_[thread].Knows(event, actor)) ||
         common_.Knows(event, actor);
}

void ThreadOrder::OnWarpSync(const LaneMask& lanes) {
  const Time time = warp_meeting_ = Tick();
  for (uint32_t warp = 0; warp < warps(); ++warp) {
    const uint32_t bits = lanes.warp(warp);
    if (bits == 0) continue;
    const uint32_t size = std::min(kWarpLanes, threads_ - warp * kWarpLanes);
    if (bits == exec::kWholeWarp >> (kWarpLanes - size)) {
      whole_warp_[warp] = time;
    } else {
      MeetPartOfWarp(warp, bits, time);
    }
    if ((bits & informed_.warp(warp)) != 0) {
      const LaneMask met = LaneMask::OfWarp(warp, bits);
      Receive(met, Gather(met));
    }
  }
}

void ThreadOrder::OnFence(const LaneMask& lanes) {
  Receive(lanes, {.fence = Tick()});
}

Message ThreadOrder::Send(const LaneMask& lanes) {
  Message message{Snapshot(lanes, Tick()), common_fence_};
  if (has_fences_) {
    lanes.ForEach([&](uint32_t lane) {
      message.fence = std::max(message.fence, fences_[lane]);
    });
  }
  return message;
}

Message ThreadOrder::SendCopies() {
  BlockTimes times;
  times.Raise(copy_engine(), Tick());
  Message message;
  message.clock.Set(block_, std::move(times));
  return message;
}

void ThreadOrder::Receive(const LaneMask& lanes, const Message& message) {
  if (message.clock.empty() && message.fence <= common_fence_) return;
  if (lanes.Count() == threads_) {
    common_.Join(message.clock);
    common_fence_ = std::max(common_fence_, message.fence);
    return;
  }
  informed_ |= lanes;
  if (message.fence > common_fence_) {
    if (!std::exchange(has_fences_, true)) fences_.assign(threads_, 0);
    lanes.ForEach([&](uint32_t lane) {
      fences_[lane] = std::max(fences_[lane], message.fence);
    });
  }
  if (message.clock.empty()) return;
  if (!std::exchange(has_clocks_, true)) clocks_.resize(threads_);
  // Neighbours mostly hold the same clock, and so share one join.
  ThreadClock before;
  ThreadClock after = message.clock;
  lanes.ForEach([&](uint32_t lane) {
    ThreadClock& clock = clocks_[lane];
    if (!clock.SameAs(before)) {
      before = after = clock;
      after.Join(message.clock);
    }
    if (!clock.SameAs(after)) clock = after;
  });
}

ThreadClock ThreadOrder::SendFenced(const LaneMask& lanes) const {
  ThreadClock sent;
  LaneMask alike;
  Time fence = 0;
  const auto send = [&] {
    if (fence != 0) sent.Join(Snapshot(alike, fence));
  };
  lanes.ForEach([&](uint32_t lane) {
    if (FenceOf(lane) != fence) {
      send();
      alike = {};
      fence = FenceOf(lane);
    }
    alike.Add(lane);
  });
  send();
  return sent;
}

Time ThreadOrder::MetAt(uint32_t thread, uint32_t mate) const {
  const Time whole = whole_warp_[thread / kWarpLanes];
  if (partial_meeting_ == 0) return whole;
  return std::max(whole, partial_[thread][mate % kWarpLanes]);
}

void ThreadOrder::MeetPartOfWarp(uint32_t warp, uint32_t bits, Time time) {
  if (std::exchange(partial_meeting_, time) == 0) partial_.assign(threads_, {});
  WarpTimes* const known = &partial_[warp * kWarpLanes];
  WarpTimes pooled = {};
  for (uint32_t lane : SetBits(bits)) {
    for (uint32_t mate = 0; mate < kWarpLanes; ++mate) {
      pooled[mate] = std::max(pooled[mate], known[lane][mate]);
    }
  }
  for (uint32_t lane : SetBits(bits)) pooled[lane] = time;
  for (uint32_t lane : SetBits(bits)) known[lane] = pooled;
}

Message ThreadOrder::Gather(const LaneMask& lanes) const {
  Message gathered;
  const ThreadClock* previous = &gathered.clock;
  (lanes & informed_).ForEach([&](uint32_t lane) {
    if (has_fences_) gathered.fence = std::max(gathered.fence, fences_[lane]);
    if (has_clocks_ && !clocks_[lane].SameAs(*previous)) {
      previous = &clocks_[lane];
      gathered.clock.Join(*previous);
    }
  });
  return gathered;
}

void ThreadOrder::PoolAll() {
  const Message pooled = Gather(informed_);
  common_.Join(pooled.clock);
  common_fence_ = std::max(common_fence_, pooled.fence);
  ClearThreads();
}

void ThreadOrder::ClearThreads() {
  if (has_clocks_)
    informed_.ForEach([&](uint32_t lane) { clocks_[lane] = {}; });
  informed_ = {};
  has_clocks_ = false;
  has_fences_ = false;
}

ThreadClock ThreadOrder::Snapshot(const LaneMask& lanes, Time limit) const {
  ThreadClock clock = common_;
  if (has_clocks_) clock.Join(Gather(lanes).clock);
  BlockTimes times(lanes.Count() == threads_ ? limit : barrier_);
  if (const BlockTimes* known = clock.Find(block_)) times.Join(*known);
  for (uint32_t warp : SetBits(times.all() < limit ? lanes.Warps() : 0)) {
    const uint32_t first = warp * kWarpLanes;
    const uint32_t end = std::min(threads_, first + kWarpLanes);
    bool mates_known = warp_meeting_ <= barrier_;
    for (uint32_t lane : SetBits(lanes.warp(warp))) {
      for (uint32_t mate = first; !mates_known && mate < end; ++mate) {
        times.Raise(mate, MetAt(first + lane, mate));
      }
      // Without partial meetings, all of a warp know the same of their mates.
      mates_known |= partial_meeting_ <= barrier_;
      times.Raise(first + lane, limit);
    }
  }
  times.Cap(limit);
  clock.Set(block_, std::move(times));
  return clock;
}

}  // namespace mgpu::sim::kernel
