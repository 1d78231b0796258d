#include "sim/check/order/stream_clock.h"

#include <algorithm>
#include <array>
#include <utility>

namespace mgpu::sim::order {

// An immutable binary tree in which each chain has a fixed place: its bits,
// from the lowest up to but without its highest 1, are the path from the root.
struct StreamClock::Entries {
  Epoch epoch;  // Of step 0 in a node that only leads to others.
  std::array<std::shared_ptr<const Entries>, 2> children;
  // What walks found out about this whole subtree, which stays true for good.
  mutable std::optional<Epoch> witness;  // A step that comes after all of it.
  mutable bool has_no_last_step = false;
  mutable bool is_awaited = false;
};

namespace {

using Tree = std::shared_ptr<const StreamClock::Entries>;

uint64_t StepIn(const StreamClock::Entries* tree, uint32_t chain) {
  for (; tree != nullptr && chain > 1; chain >>= 1) {
    tree = tree->children[chain & 1].get();
  }
  return tree == nullptr ? 0 : tree->epoch.step;
}

Tree With(const Tree& tree, uint32_t path, Epoch epoch) {
  auto copy = std::make_shared<StreamClock::Entries>();
  if (tree) *copy = {tree->epoch, tree->children};
  if (path == 1) {
    copy->epoch = epoch;
  } else {
    copy->children[path & 1] = With(copy->children[path & 1], path >> 1, epoch);
  }
  return copy;
}

void SetWitness(const Tree& tree, Epoch witness) {
  if (!tree || tree->witness) return;
  tree->witness = witness;
  for (const Tree& child : tree->children) SetWitness(child, witness);
}

// `a` and `b` are at the same place in the trees of two clocks. A clock that
// knows the witness of the other's subtree has nothing to learn from it.
template <typename Knows>
Tree Merge(const Tree& a, const Tree& b, const Knows& a_knows,
           const Knows& b_knows) {
  if (!a || a == b) return b;
  if (!b || (b->witness && a_knows(*b->witness))) return a;
  if (a->witness && b_knows(*a->witness)) return b;
  StreamClock::Entries merged{
      std::max(a->epoch, b->epoch),
      {Merge(a->children[0], b->children[0], a_knows, b_knows),
       Merge(a->children[1], b->children[1], a_knows, b_knows)}};
  const auto equals = [&](const Tree& tree) {
    return tree->epoch == merged.epoch && tree->children == merged.children;
  };
  if (equals(a)) return a;
  if (equals(b)) return b;
  return std::make_shared<const StreamClock::Entries>(std::move(merged));
}

// Whether the clock that `a` belongs to knows all of `b`, at the same place.
template <typename Knows>
bool Covers(const StreamClock::Entries* a, const StreamClock::Entries* b,
            const Knows& knows) {
  if (b == nullptr || a == b || (b->witness && knows(*b->witness))) return true;
  const auto covers_child = [&](int i) {
    return Covers(a == nullptr ? nullptr : a->children[i].get(),
                  b->children[i].get(), knows);
  };
  return knows(b->epoch) && covers_child(0) && covers_child(1);
}

}  // namespace

StreamClock Chains::Start(StreamClock before) {
  const uint32_t chain = ChainAfter(before);
  const Epoch previous =
      std::exchange(before.own_, {chain, ++chains_[chain].last_step});
  Add(before, previous);
  SetWitness(before.others_, before.own_);
  return before;
}

uint32_t Chains::ChainAfter(const StreamClock& before) {
  if (IsLast(before.own_)) return before.own_.chain;
  if (const auto chain = FindLast(before.others_.get())) return *chain;
  while (!spare_.empty()) {
    const Epoch last{spare_.front(), chains_[spare_.front()].last_step};
    const bool fits = HostKnew(last, before.host_time_);
    if (!fits && IsAwaited(last)) break;  // It will fit later operations.
    chains_[last.chain].is_spare = false;
    spare_.pop_front();
    if (fits) return last.chain;
  }
  chains_.emplace_back();
  return chains_.size() - 1;
}

std::optional<uint32_t> Chains::FindLast(
    const StreamClock::Entries* entries) const {
  if (entries == nullptr || entries->has_no_last_step) return std::nullopt;
  if (IsLast(entries->epoch)) return entries->epoch.chain;
  for (const Tree& child : entries->children) {
    if (const auto chain = FindLast(child.get())) return chain;
  }
  entries->has_no_last_step = true;
  return std::nullopt;
}

bool Chains::IsLast(Epoch epoch) const {
  return epoch.chain != Epoch::kHostChain &&
         epoch.step == chains_[epoch.chain].last_step;
}

void Chains::Step(StreamClock& running) {
  running.own_.step = ++chains_[running.own_.chain].last_step;
}

void Chains::Join(StreamClock& clock, const StreamClock& other) const {
  const auto knowledge = [this](const StreamClock& of) {
    return [this, &of](Epoch epoch) { return HappensBefore(epoch, of); };
  };
  clock.others_ =
      Merge(clock.others_, other.others_, knowledge(clock), knowledge(other));
  clock.FollowHost(other.host_time_);
  Add(clock, other.own_);
}

void Chains::Add(StreamClock& clock, Epoch epoch) const {
  if (HappensBefore(epoch, clock)) return;
  clock.others_ = With(clock.others_, epoch.chain, epoch);
}

void Chains::Await(const StreamClock& clock) {
  ++now_;
  Await(clock.own_);
  Await(clock.others_.get());
}

void Chains::Await(const StreamClock::Entries* entries) {
  if (entries == nullptr || std::exchange(entries->is_awaited, true)) return;
  Await(entries->epoch);
  for (const Tree& child : entries->children) Await(child.get());
}

void Chains::Await(Epoch epoch) {
  if (IsAwaited(epoch)) return;
  Chain& chain = chains_[epoch.chain];
  chain.awaited.emplace_hint(chain.awaited.end(), epoch.step, now_);
  unsettled_.push_back({epoch, now_});
  if (IsLast(epoch) && !std::exchange(chain.is_spare, true)) {
    spare_.push_back(epoch.chain);
  }
  if (listener_) listener_(epoch);
}

bool Chains::HostKnew(Epoch epoch, HostTime time) const {
  if (epoch.chain == Epoch::kHostChain) return epoch.step <= time;
  const Chain& chain = chains_[epoch.chain];
  if (epoch.step <= chain.settled_step) return true;
  const auto wait = chain.awaited.lower_bound(epoch.step);
  return wait != chain.awaited.end() && wait->second <= time;
}

bool Chains::HappensBefore(Epoch epoch, const StreamClock& clock) const {
  return (epoch.chain == clock.own_.chain && epoch.step <= clock.own_.step) ||
         HostKnew(epoch, clock.host_time_) ||
         (epoch.chain != Epoch::kHostChain &&
          epoch.step <= StepIn(clock.others_.get(), epoch.chain));
}

bool Chains::Follows(const StreamClock& clock, const StreamClock& other) const {
  const auto knows = [&](Epoch epoch) { return HappensBefore(epoch, clock); };
  return other.host_time_ <= clock.host_time_ && knows(other.own_) &&
         Covers(clock.others_.get(), other.others_.get(), knows);
}

std::optional<Epoch> Chains::Settle(HostTime horizon) {
  if (unsettled_.empty() || unsettled_.front().time > horizon) {
    return std::nullopt;
  }
  const Epoch epoch = unsettled_.front().epoch;
  unsettled_.pop_front();
  Chain& chain = chains_[epoch.chain];
  chain.settled_step = epoch.step;
  chain.awaited.erase(chain.awaited.begin());
  return epoch;
}

}  // namespace mgpu::sim::order
