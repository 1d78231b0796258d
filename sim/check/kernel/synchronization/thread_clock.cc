#include "sim/check/kernel/synchronization/thread_clock.h"

#include <algorithm>
#include <array>
#include <bit>

namespace mgpu::sim::kernel {
namespace {

constexpr uint32_t kDigitBits = 2;
constexpr uint32_t kFanOut = 1 << kDigitBits;

// Which child of a branch at `level` has the key.
uint32_t DigitOf(uint64_t key, uint32_t level) {
  return (key >> (level - 1) * kDigitBits) % kFanOut;
}

// A place in a series of branches, each of which covers the one before.
struct Version {
  bool Covers(const Version& other) const {
    return series == other.series && number >= other.number;
  }

  uint64_t series = 0;
  uint64_t number = 0;
};

std::atomic<uint64_t> last_series = 0;

}  // namespace

struct ThreadClock::Leaf : Node {
  const BlockTimes times;
};

struct ThreadClock::Branch : Node {
  // If so it covers `other`, which saves a look at their children.
  bool DescendsFrom(const Branch& other) const {
    return version.Covers(other.version) || origin.Covers(other.version);
  }
  // Goes on with the series of a branch that it covers, if no other has.
  bool Succeed(Branch* parent) {
    if (parent == nullptr) return false;
    if (parent->succeeded.exchange(true, std::memory_order_relaxed)) {
      origin = parent->version;
      return false;
    }
    version = {parent->version.series, parent->version.number + 1};
    origin = parent->origin;
    return true;
  }

  std::array<ThreadClock, kFanOut> children = {};
  Version version = {};
  Version origin = {};  // What its series has forked from.
  std::atomic<bool> succeeded = false;
};

ThreadClock::ThreadClock(uint32_t block, BlockTimes times)
    : root_(new Leaf{{block, 0}, std::move(times)}) {}

ThreadClock ThreadClock::External() {
  return ThreadClock(new Leaf{{kExternalKey, 0}, BlockTimes(0)});
}

void ThreadClock::Drop(Node* node) {
  if (node->owners.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  if (node->level == 0) {
    delete static_cast<Leaf*>(node);
  } else {
    delete static_cast<Branch*>(node);
  }
}

const BlockTimes* ThreadClock::FindKey(uint64_t key) const {
  const Node* node = root_;
  while (node != nullptr && node->level != 0) {
    const auto* branch = static_cast<const Branch*>(node);
    node = branch->children[DigitOf(key, node->level)].root_;
  }
  return node != nullptr && node->key == key
             ? &static_cast<const Leaf*>(node)->times
             : nullptr;
}

void ThreadClock::JoinTree(const ThreadClock& other) {
  ThreadClock made;
  const ThreadClock* joined = empty() ? &other : Joined(*this, other, made);
  if (joined == &made) {
    *this = std::move(made);
  } else if (joined == &other) {
    *this = other;
  }
}

// Of two that are equal the second wins, so that clocks come to share more.
const ThreadClock* ThreadClock::Joined(const ThreadClock& a,
                                       const ThreadClock& b,
                                       ThreadClock& made) {
  const uint64_t key = a.root_->key;
  const uint32_t apart = std::bit_width(key ^ b.root_->key);
  const uint32_t level = std::max<uint32_t>(
      {a.root_->level, b.root_->level, (apart + kDigitBits - 1) / kDigitBits});
  if (level == 0) {
    const BlockTimes& of_a = static_cast<const Leaf*>(a.root_)->times;
    const BlockTimes& of_b = static_cast<const Leaf*>(b.root_)->times;
    if (of_b.Covers(of_a)) return &b;
    if (of_a.Covers(of_b)) return &a;
    made.root_ = new Leaf{{key, 0}, of_a.JoinedWith(of_b)};
    return &made;
  }
  // A tree that is lower is like a branch of which it is the only child.
  const auto branch_of = [&](const ThreadClock& tree) {
    return tree.root_->level == level ? static_cast<Branch*>(tree.root_)
                                      : nullptr;
  };
  Branch* const top_a = branch_of(a);
  Branch* const top_b = branch_of(b);
  if (top_a != nullptr && top_b != nullptr) {
    if (top_b->DescendsFrom(*top_a)) return &b;
    if (top_a->DescendsFrom(*top_b)) return &a;
  }
  const ThreadClock none;
  const auto child_of = [&](const ThreadClock& tree, const Branch* top,
                            uint32_t digit) {
    if (top != nullptr) return &top->children[digit];
    return DigitOf(tree.root_->key, level) == digit ? &tree : &none;
  };
  std::array<ThreadClock, kFanOut> fresh;
  std::array<const ThreadClock*, kFanOut> children;
  bool is_a = true;
  bool is_b = true;
  for (uint32_t i = 0; i < kFanOut; ++i) {
    const ThreadClock* of_a = child_of(a, top_a, i);
    const ThreadClock* of_b = child_of(b, top_b, i);
    children[i] = of_b->empty() || of_a->SameAs(*of_b) ? of_a
                  : of_a->empty() ? of_b
                                  : Joined(*of_a, *of_b, fresh[i]);
    is_a &= children[i]->SameAs(*of_a);
    is_b &= children[i]->SameAs(*of_b);
  }
  if (is_b) return &b;
  if (is_a) return &a;
  auto* const branch = new Branch{{key, static_cast<uint16_t>(level)}};
  made.root_ = branch;
  for (uint32_t i = 0; i < kFanOut; ++i) {
    if (fresh[i].empty()) fresh[i] = *children[i];
  }
  branch->children = std::move(fresh);
  if (!branch->Succeed(top_a) && !branch->Succeed(top_b)) {
    branch->version.series = ++last_series;
  }
  return &made;
}

void ClockSum::Add(const ThreadClock& clock) {
  ThreadClock::Node* const node = clock.root_;
  if (node == nullptr || std::exchange(node->summed, true)) return;
  if (node->level == 0) return leaves_[node->key].Join(clock);
  for (const ThreadClock& child :
       static_cast<ThreadClock::Branch*>(node)->children) {
    Add(child);
  }
}

}  // namespace mgpu::sim::kernel
