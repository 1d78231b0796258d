#include "sim/check/kernel/synchronization/thread_order.h"

#include <algorithm>
#include <utility>

namespace mgpu::sim::kernel {

void ThreadOrder::Begin(uint32_t block) {
  block_ = block;
  barrier_ = 0;
  common_ = {};
  common_fence_ = 0;
  if (std::exchange(wave_rendezvous_, 0) != 0) whole_wave_ = {};
  partial_rendezvous_ = 0;
  if (has_clocks_ || has_fences_) ClearThreads();
}

bool ThreadOrder::Before(const AccessRecord& event, uint32_t actor,
                         uint32_t thread) const {
  if (event.block == block_) {
    if (actor == thread || event.time < barrier_) return true;
    if (width_.WaveOf(actor) == width_.WaveOf(thread) &&
        event.time < MetAt(thread, actor)) {
      return true;
    }
  }
  return (has_clocks_ && clocks_[thread].Knows(event, actor)) ||
         common_.Knows(event, actor);
}

void ThreadOrder::OnWaveSync(const LaneMask& lanes) {
  const Time time = wave_rendezvous_ = Tick();
  for (uint32_t wave = 0; wave < width_.Count(threads_); ++wave) {
    const uint64_t bits = width_.Get(lanes, wave);
    if (bits == 0) continue;
    const uint32_t size =
        std::min(width_.lanes(), threads_ - width_.FirstLane(wave));
    if (bits == ~uint64_t{0} >> (64 - size)) {
      whole_wave_[wave] = time;
    } else {
      MeetPartOfWave(wave, bits, time);
    }
    if ((bits & width_.Get(informed_, wave)) != 0) {
      const LaneMask met = width_.Mask(wave, bits);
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
  const Time whole = whole_wave_[width_.WaveOf(thread)];
  if (partial_rendezvous_ == 0) return whole;
  return std::max(whole,
                  partial_[thread * width_.lanes() + width_.IndexOf(mate)]);
}

void ThreadOrder::MeetPartOfWave(uint32_t wave, uint64_t bits, Time time) {
  const uint32_t lanes = width_.lanes();
  if (std::exchange(partial_rendezvous_, time) == 0) {
    partial_.assign(threads_ * lanes, 0);
  }
  Time* const rows = &partial_[width_.FirstLane(wave) * lanes];
  std::array<Time, kMaxWaveLanes> pooled = {};
  for (uint32_t lane : SetBits(bits)) {
    const Time* const row = rows + lane * lanes;
    for (uint32_t mate = 0; mate < lanes; ++mate) {
      pooled[mate] = std::max(pooled[mate], row[mate]);
    }
  }
  for (uint32_t lane : SetBits(bits)) pooled[lane] = time;
  for (uint32_t lane : SetBits(bits)) {
    std::copy_n(pooled.begin(), lanes, rows + lane * lanes);
  }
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
  for (uint32_t wave :
       SetBits(times.all() < limit ? width_.WavesIn(lanes) : 0)) {
    const uint32_t first = width_.FirstLane(wave);
    const uint32_t end = std::min(threads_, first + width_.lanes());
    bool mates_known = wave_rendezvous_ <= barrier_;
    for (uint32_t lane : SetBits(width_.Get(lanes, wave))) {
      for (uint32_t mate = first; !mates_known && mate < end; ++mate) {
        times.Raise(mate, MetAt(first + lane, mate));
      }
      // Without partial rendezvous, all of a wave know the same of their mates.
      mates_known |= partial_rendezvous_ <= barrier_;
      times.Raise(first + lane, limit);
    }
  }
  times.Cap(limit);
  clock.Set(block_, std::move(times));
  return clock;
}

}  // namespace mgpu::sim::kernel
