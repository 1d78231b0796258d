// Which of a block's lanes run next.
//
// Lanes at the same op form a group, and the group at the lowest op runs. So
// lanes that diverge at a branch reconverge where their paths join. A group
// that spins is set aside until the others have had their turn. So, now and
// then, is one that writes while it polls.

#ifndef MGPU_SIM_MACHINE_FLOW_H_
#define MGPU_SIM_MACHINE_FLOW_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "sim/kernel/lanes.h"
#include "sim/machine/op.h"
#include "support/random.h"

namespace mgpu::sim {

class Flow {
 public:
  struct Group {
    Group(const Op* next, uint64_t chunks, const LaneMask& lanes)
        : next(next), chunks(chunks), lanes(lanes) {}

    const Op* next;
    uint64_t chunks;  // `lanes.Chunks()`
    LaneMask lanes;
  };

  // Why no lanes are running.
  enum class State : uint8_t {
    kRunning,
    kOutOfBudget,
    kSpinning,  // All that can run seem to wait for memory to change.
    kBlocked,   // All wait at barriers.
    kFinished,
    kFaulted,
  };

  // `end` is past every op. With a seed, waves run one at a time in a random
  // order.
  void Start(const Op* entry, const Op* end, const LaneMask& lanes,
             std::optional<uint64_t> seed);

  WaveWidth waves() const { return waves_; }
  void set_waves(WaveWidth waves) { waves_ = waves; }

  // For ops.

  const LaneMask& active() const { return active_; }
  uint64_t active_chunks() const { return active_chunks_; }
  const LaneMask& live() const { return live_; }  // Those that have not exited.
  // Whether every live lane is active.
  bool converged() const {
    return ready_.empty() && blocked_.empty() && set_aside_.empty();
  }
  // Whether every lane that the block started with is.
  bool complete() const { return converged() && !any_exited_; }
  // The `Register::keep_bit`s that live lanes which are not active need.
  uint64_t kept() const { return kept_; }

  // Those that return an op return the one to run next.

  // All active lanes go back to the start of a loop.
  const Op* Repeat(const Op* op) {
    budget_ -= op - op->target + 1;
    return budget_ < 0 || wants_review_ ? Review(op) : op->target;
  }
  // All active lanes go anywhere.
  const Op* Jump(const Op* target);
  // Splits the active lanes: `leaving` go to `later`, an op further on.
  void Split(const LaneMask& staying, uint64_t staying_chunks,
             const LaneMask& leaving, uint64_t leaving_chunks,
             const Op* later) {
    Add(ready_, later, leaving, leaving_chunks);
    active_ = staying;
    active_chunks_ = staying_chunks;
    kept_ |= later->live_bits;
    stop_ = ready_.back().next;
  }
  // `lanes`, some of the active ones, go anywhere. The rest stay active.
  void Send(const LaneMask& lanes, const Op* target);
  // All active lanes end.
  const Op* Exit();
  // `lanes`, of the active ones, wait before `next` until they are woken.
  const Op* Wait(const LaneMask& lanes, const Op* next);
  // The run ends as kOutOfBudget. The active lanes will go on at `next`.
  const Op* Pause(const Op* next);

  // Lets those of `lanes` that wait go on.
  void Wake(const LaneMask& lanes);
  // Counts work against the budget, in ops.
  void Charge(int64_t ops) { budget_ -= ops; }
  // Makes `MayRun` false, until `EndInterrupt`. The running op must not move
  // lanes afterwards.
  void Interrupt() { stop_ = nullptr; }
  void EndInterrupt() { Refresh(); }
  // Stops the block for good, once the running op returns.
  void Abort();

  // The active lanes read something that another thread may be about to change.
  // A loop that reads the same `what` again, with no progress, is set aside.
  void NotePoll(uint64_t what) {
    signature_ = signature_ * 31 + what;
    polled_ = wants_review_ = true;
  }
  // They changed something that another thread may be waiting for.
  void NoteProgress() { ++progress_; }
  // They read a clock, so their loop may end by itself.
  void NoteClockRead() {
    NotePoll(0);
    ++clock_reads_;
  }
  // While probing, only a real change may count as progress.
  bool probing() const { return probing_; }
  // While backing off, an op that polls by writing must `Pause` before itself.
  bool backing_off() const { return backing_off_; }

  // For the dispatch loop: it runs ops while it may, and then
  // calls `Next`, until that returns null.

  bool MayRun(const Op* op) const {
    return reinterpret_cast<uintptr_t>(op) < reinterpret_cast<uintptr_t>(stop_);
  }
  const Op* Resume(int64_t budget);
  const Op* Next(const Op* op);
  State state() const { return state_; }
  int64_t budget() const { return budget_; }
  uint64_t progress() const { return progress_; }
  uint64_t clock_reads() const { return clock_reads_; }
  // Counts the ops of turns that polled in vain, or just what the last one did.
  int64_t repeated_ops() const { return repeated_ops_; }
  void set_backing_off(bool backing_off) { backing_off_ = backing_off; }

  // While probing, every loop is set aside at each turn, and the order is not
  // random. So each `Resume` is one round, which depends only on the state.
  void set_probing(bool probing);
  // Whether a loop polled in the latest probe.
  bool probe_polled() const { return probe_polled_; }
  // After a run that ended as kOutOfBudget: where the active lanes go on, if
  // any.
  const Op* paused_at() const { return paused_at_; }
  // After a run that ended as kSpinning or kBlocked, these are all live lanes.
  std::span<const Group> ready() const { return ready_; }
  std::span<const Group> blocked() const { return blocked_; }
  std::span<const Group> set_aside() const { return set_aside_; }

 private:
  // What the turn of a loop that has just ended seems to be.
  enum class Turn : uint8_t {
    kWork,
    kBusyWait,  // It makes progress, and yet may be waiting.
    kSpin,
  };

  const Op* Review(const Op* branch);
  Turn JudgeTurn(int64_t ops);
  const Op* Leave(const LaneMask& lanes, const Op* next);
  static void Add(std::vector<Group>& list, const Op* next,
                  const LaneMask& lanes, uint64_t chunks) {
    auto place = list.end();
    while (place != list.begin() && (place - 1)->next < next) --place;
    if (place != list.begin() && (place - 1)->next == next) {
      (place - 1)->lanes |= lanes;
      (place - 1)->chunks |= chunks;
    } else if (place == list.end() && list.size() < list.capacity()) {
      list.emplace_back(next, chunks, lanes);
    } else {
      Insert(list, place, {next, chunks, lanes});
    }
  }
  static void Insert(std::vector<Group>& list,
                     std::vector<Group>::iterator place, const Group& group);
  static void Move(std::vector<Group>& from, std::vector<Group>& to,
                   const LaneMask& lanes);
  bool Refill();
  const Op* TakeLowest();
  void Refresh();
  bool shuffling() const { return random_.has_value() && !probing_; }

  alignas(64) LaneMask active_;
  LaneMask live_;
  uint64_t active_chunks_ = 0;
  uint64_t kept_ = 0;
  const Op* stop_ = nullptr;
  const Op* end_ = nullptr;
  const Op* paused_at_ = nullptr;  // Where the active lanes go on.
  int64_t budget_ = 0;
  uint64_t progress_ = 0;
  bool wants_review_ = false;
  bool any_exited_ = false;
  bool probing_ = false;
  bool backing_off_ = false;
  State state_ = State::kFinished;

  // Each has at most one group for an op, and the lowest op last.
  std::vector<Group> ready_;
  std::vector<Group> blocked_;
  std::vector<Group> set_aside_;

  bool polled_ = false;
  bool probe_polled_ = false;
  bool waited_busily_ = false;  // Since the block started.
  uint64_t signature_ = 0;
  uint64_t last_signature_ = 0;
  // Turns that polled: in a row without progress, in all with progress, and of
  // those in a row that read the same.
  uint32_t impatience_ = 0;
  uint32_t busy_turns_ = 0;
  uint32_t busy_repeats_ = 0;
  uint32_t busy_waits_ = 0;  // Since the block last gave way for them.
  uint64_t clock_reads_ = 0;
  int64_t repeated_ops_ = 0;
  uint64_t progress_at_turn_ = 0;
  uint64_t progress_at_round_ = 0;
  LaneMask spinning_;  // Set aside for spinning since the last progress.
  std::optional<Random> random_;
  WaveWidth waves_{kMaxWaveLanes};
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_FLOW_H_
