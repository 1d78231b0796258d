#include "sim/machine/flow.h"

#include <bit>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "sim/kernel/lanes.h"
#include "sim/machine/op.h"

namespace mgpu::sim {
namespace {

// A polling loop is set aside after this many turns without progress, or as
// soon as a turn reads just what the one before it did.
constexpr uint32_t kPatience = 1024;
// One that makes progress may be waiting all the same, and counting its tries.
// It lets the block's other threads run after so many turns, or so many in a
// row that read the same.
struct BusyPatience {
  uint32_t turns;
  uint32_t repeats;
};
// The first time takes long, because most such loops wait for nothing: their
// waves must stay together, and their seeds keep the order that a token names.
constexpr BusyPatience kFirstBusyPatience = {1 << 17, 1 << 14};
constexpr BusyPatience kBusyPatience = {1024, 16};
// After this many such waits, the block lets other blocks run.
constexpr uint32_t kBusyWaitsPerBlock = 64;
// What a call or a computed jump costs, for the code that it leads to.
constexpr int64_t kJumpOps = 16;
// In a random order, a wave gives way at one loop turn in this many.
constexpr uint64_t kTurnsPerSwitch = 4;

}  // namespace

void Flow::Start(const Op* entry, const Op* end, const LaneMask& lanes,
                 std::optional<uint64_t> seed) {
  ready_.clear();
  blocked_.clear();
  set_aside_.clear();
  live_ = active_ = lanes;
  active_chunks_ = lanes.Chunks();
  kept_ = 0;
  stop_ = end_ = end;
  paused_at_ = entry;
  any_exited_ = probing_ = polled_ = waited_busily_ = false;
  signature_ = last_signature_ = impatience_ = 0;
  busy_turns_ = busy_repeats_ = busy_waits_ = 0;
  if (!spinning_.empty()) spinning_ = {};  // Clearing costs more than testing.
  state_ = State::kOutOfBudget;
  random_.reset();
  wants_review_ = seed.has_value();
  if (seed) {
    random_.emplace(*seed);
    Add(set_aside_, entry, lanes, active_chunks_);
    paused_at_ = nullptr;
  }
}

void Flow::Insert(std::vector<Group>& list, std::vector<Group>::iterator place,
                  const Group& group) {
  list.insert(place, group);
}

void Flow::Move(std::vector<Group>& from, std::vector<Group>& to,
                const LaneMask& lanes) {
  for (Group& group : from) {
    const LaneMask moving = group.lanes & lanes;
    if (moving.empty()) continue;
    Add(to, group.next, moving, moving.Chunks());
    group.lanes -= moving;
    group.chunks = group.lanes.Chunks();
  }
  std::erase_if(from, [](const Group& group) { return group.chunks == 0; });
}

void Flow::Refresh() {
  uint64_t kept = 0;
  for (const Group& group : ready_) kept |= group.next->live_bits;
  for (const Group& group : blocked_) kept |= group.next->live_bits;
  for (const Group& group : set_aside_) kept |= group.next->live_bits;
  kept_ = kept;
  if (state_ != State::kFaulted) {
    stop_ = ready_.empty() ? end_ : ready_.back().next;
  }
}

void Flow::Send(const LaneMask& lanes, const Op* target) {
  Add(ready_, target, lanes, lanes.Chunks());
  Leave(lanes, nullptr);
}

const Op* Flow::Jump(const Op* target) {
  budget_ -= kJumpOps;
  return budget_ < 0 ? Pause(target) : target;
}

const Op* Flow::Leave(const LaneMask& lanes, const Op* next) {
  active_ -= lanes;
  active_chunks_ = active_.Chunks();
  Refresh();
  return active_chunks_ != 0 ? next : end_;
}

const Op* Flow::Exit() {
  live_ -= active_;
  active_chunks_ = 0;
  any_exited_ = true;
  NoteProgress();
  return end_;
}

const Op* Flow::Wait(const LaneMask& lanes, const Op* next) {
  Add(blocked_, next, lanes, lanes.Chunks());
  return Leave(lanes, next);
}

void Flow::Wake(const LaneMask& lanes) {
  if (shuffling()) {
    // Other waves wait for their turn. The running one goes on as a whole,
    // since its next op may need all its lanes.
    LaneMask others = lanes;
    for (uint32_t wave : SetBits(waves_.WavesIn(active_))) {
      waves_.Set(others, wave, 0);
    }
    Move(blocked_, set_aside_, others);
  }
  Move(blocked_, ready_, lanes);
  Refresh();
}

void Flow::Abort() {
  state_ = State::kFaulted;
  stop_ = nullptr;
}

const Op* Flow::Pause(const Op* next) {
  if (state_ == State::kRunning) state_ = State::kOutOfBudget;
  paused_at_ = next;
  return end_;
}

Flow::Turn Flow::JudgeTurn(int64_t ops) {
  if (!std::exchange(polled_, false)) return Turn::kWork;
  probe_polled_ |= probing_;
  const bool same = signature_ == last_signature_;
  last_signature_ = std::exchange(signature_, 0);
  if (same || progress_at_turn_ == progress_) repeated_ops_ += ops;
  if (std::exchange(progress_at_turn_, progress_) != progress_) {
    impatience_ = 0;
    busy_repeats_ = same ? busy_repeats_ + 1 : 0;
    const BusyPatience& patience =
        waited_busily_ ? kBusyPatience : kFirstBusyPatience;
    if (++busy_turns_ < patience.turns && busy_repeats_ < patience.repeats) {
      return Turn::kWork;
    }
    waited_busily_ = true;
    busy_turns_ = busy_repeats_ = 0;
    return Turn::kBusyWait;
  }
  if (!same && ++impatience_ < kPatience) return Turn::kWork;
  impatience_ = 0;
  return Turn::kSpin;
}

const Op* Flow::Review(const Op* branch) {
  const Op* next = branch->target;
  wants_review_ = probing_ || random_.has_value();
  const Turn turn = JudgeTurn(branch - next + 1);
  if (turn == Turn::kSpin || probing_) {
    spinning_ |= active_;
  } else if (turn == Turn::kBusyWait) {
    ++busy_waits_;
  } else if (budget_ < 0) {
    return Pause(next);
  } else if (shuffling() && random_->Below(kTurnsPerSwitch) == 0) {
    Move(ready_, set_aside_, live_);
  } else {
    return next;
  }
  Add(set_aside_, next, active_, active_chunks_);
  return Leave(active_, next);
}

bool Flow::Refill() {
  if (set_aside_.empty()) {
    state_ = blocked_.empty() ? State::kFinished : State::kBlocked;
    return false;
  }
  if (std::exchange(progress_at_round_, progress_) != progress_ && !probing_) {
    spinning_ = {};
  }
  LaneMask chosen;
  for (const Group& group : set_aside_) chosen |= group.lanes;
  chosen -= spinning_;
  if (chosen.empty() || (busy_waits_ >= kBusyWaitsPerBlock && !probing_)) {
    spinning_ = {};
    busy_waits_ = 0;
    state_ = State::kSpinning;
    return false;
  }
  if (budget_ < 0) {
    state_ = State::kOutOfBudget;
    return false;
  }
  if (shuffling()) {
    uint32_t waves = waves_.WavesIn(chosen);
    for (uint64_t n = random_->Below(std::popcount(waves)); n != 0; --n) {
      waves &= waves - 1;
    }
    chosen &= waves_.Mask(std::countr_zero(waves));
  }
  Move(set_aside_, ready_, chosen);
  return true;
}

const Op* Flow::TakeLowest() {
  if (ready_.empty() && !Refill()) return nullptr;
  const Op* next = ready_.back().next;
  active_ = ready_.back().lanes;
  active_chunks_ = ready_.back().chunks;
  ready_.pop_back();
  Refresh();
  return next;
}

const Op* Flow::Next(const Op* op) {
  if (state_ != State::kRunning) return nullptr;
  if (active_chunks_ == 0) return TakeLowest();
  if (ready_.back().next != op) {
    Add(ready_, op, active_, active_chunks_);
    return TakeLowest();
  }
  active_ |= ready_.back().lanes;
  active_chunks_ |= ready_.back().chunks;
  ready_.pop_back();
  Refresh();
  return op;
}

const Op* Flow::Resume(int64_t budget) {
  budget_ = budget;
  if (state_ == State::kFinished || state_ == State::kFaulted) return nullptr;
  state_ = State::kRunning;
  if (paused_at_ != nullptr) return std::exchange(paused_at_, nullptr);
  return TakeLowest();
}

void Flow::set_probing(bool probing) {
  probing_ = probing;
  if (probing) probe_polled_ = false;
  wants_review_ = true;
  spinning_ = {};
}

}  // namespace mgpu::sim
