// Vector clocks whose entries belong to chains of operations.

#ifndef MGPU_SIM_CHECK_ORDER_STREAM_CLOCK_H_
#define MGPU_SIM_CHECK_ORDER_STREAM_CLOCK_H_

#include <compare>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

namespace mgpu::sim::order {

// Counts what the host does. All its threads count as one here, and
// `ThreadOrder` tells them apart.
using HostTime = uint64_t;

// A step on a chain. A chain is a run of operations, of any streams, of which
// each happens before the next. Chain 0 is the host, and its steps are
// `HostTime`s.
struct Epoch {
  static constexpr uint32_t kHostChain = 0;

  uint32_t chain = kHostChain;
  uint64_t step = 0;

  auto operator<=>(const Epoch&) const = default;
};

// A vector clock: for each chain, the latest step that happens before some
// moment. What the host had waited for by `host_time` is implied. Clocks share
// their entries, so a copy takes constant time, and a join only as long as the
// two differ.
class StreamClock {
 public:
  struct Entries;

  // For an operation's clock: its own latest step.
  Epoch epoch() const { return own_; }
  HostTime host_time() const { return host_time_; }

  // Puts all that the host did and waited for up to `time` before this moment.
  void FollowHost(HostTime time) {
    if (time > host_time_) host_time_ = time;
  }

  // What this moment has from other chains and from the host.
  StreamClock WithoutOwnChain() const {
    StreamClock past = *this;
    past.own_ = {};
    return past;
  }

 private:
  friend class Chains;

  Epoch own_;
  HostTime host_time_ = 0;
  std::shared_ptr<const Entries> others_;
};

// Makes and compares clocks. Chains are used again, so there are about as many
// as the most operations that were ever unordered at once.
class Chains {
 public:
  // `listener` hears of each epoch up to which the host newly awaits a chain.
  void OnAwaited(std::function<void(Epoch)> listener) {
    listener_ = std::move(listener);
  }

  HostTime now() const { return now_; }
  // The epoch of something that the host does now.
  Epoch HostStep() { return {Epoch::kHostChain, ++now_}; }

  // The clock of an operation that starts after `before`.
  StreamClock Start(StreamClock before);
  // Begins the next step of a running operation. Whoever hands out its clock
  // calls this next, or another operation could take over its chain.
  void Step(StreamClock& running);
  // Makes `other` happen before `clock`, which keeps its own epoch.
  void Join(StreamClock& clock, const StreamClock& other) const;
  // Makes `clock` happen before all that the host does from now on.
  void Await(const StreamClock& clock);

  bool HappensBefore(Epoch epoch, const StreamClock& clock) const;
  // True only if all that happens before `other` happens before `clock`.
  bool Follows(const StreamClock& clock, const StreamClock& other) const;
  bool IsAwaited(Epoch epoch) const { return HostKnew(epoch, now_); }

  // Takes the next epoch up to which a chain is *settled*: the host had waited
  // for it by `horizon`, so it happens before all work queued since. The caller
  // promises that no work queued before `horizon` is unfinished.
  std::optional<Epoch> Settle(HostTime horizon);

  size_t count() const { return chains_.size() - 1; }

 private:
  struct Chain {
    uint64_t last_step = 0;
    uint64_t settled_step = 0;
    // When the host waited for each later step that it has waited for.
    std::map<uint64_t, HostTime> awaited;
    bool is_spare = false;  // Listed in `spare_`.
  };

  struct Wait {
    Epoch epoch;
    HostTime time = 0;
  };

  bool HostKnew(Epoch epoch, HostTime time) const;
  bool IsLast(Epoch epoch) const;
  void Add(StreamClock& clock, Epoch epoch) const;
  uint32_t ChainAfter(const StreamClock& before);
  std::optional<uint32_t> FindLast(const StreamClock::Entries* entries) const;
  void Await(const StreamClock::Entries* entries);
  void Await(Epoch epoch);

  std::function<void(Epoch)> listener_;
  HostTime now_ = 0;
  std::vector<Chain> chains_ = std::vector<Chain>(1);
  std::deque<uint32_t> spare_;  // Chains once awaited to their ends.
  std::deque<Wait> unsettled_;
};

}  // namespace mgpu::sim::order

#endif  // MGPU_SIM_CHECK_ORDER_STREAM_CLOCK_H_
