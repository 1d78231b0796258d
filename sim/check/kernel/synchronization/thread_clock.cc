#include "sim/check/kernel/synchronization/thread_clock.h"

#include <algorithm>
#include <array>
#include <utility>

namespace mgpu::sim::kernel {
namespace {

constexpr uint32_t kFanOut = 4;

using SharedTimes = std::shared_ptr<const BlockTimes>;

const SharedTimes* JoinedTimes(const SharedTimes& a, const SharedTimes& b,
                               SharedTimes& made) {
  if (a == b || b == nullptr) return &a;
  // Of two that are equal the second wins, so that clocks come to share more.
  if (a == nullptr || b->Covers(*a)) return &b;
  if (a->Covers(*b)) return &a;
  auto joined = std::make_shared<BlockTimes>(*a);
  joined->Join(*b);
  made = std::move(joined);
  return &made;
}

}  // namespace

bool BlockTimes::Covers(const BlockTimes& other) const {
  if (other.all_ > all_) return false;
  if (other.latest_ <= all_) return true;
  for (uint32_t i = 0; i < other.times_.size(); ++i) {
    if (other.times_[i] > Of(other.first_ + i)) return false;
  }
  return true;
}

void BlockTimes::Raise(uint32_t thread, Time time) {
  if (time <= Of(thread)) return;
  if (times_.empty()) first_ = thread;
  if (thread < first_) {
    times_.insert(times_.begin(), first_ - thread, 0);
    first_ = thread;
  }
  if (thread - first_ == times_.size()) {
    times_.push_back(0);
  } else if (thread - first_ > times_.size()) {
    times_.resize(thread - first_ + 1);
  }
  times_[thread - first_] = time;
  latest_ = std::max(latest_, time);
}

void BlockTimes::Join(const BlockTimes& other) {
  all_ = std::max(all_, other.all_);
  if (latest_ <= all_) times_.clear();
  if (other.latest_ <= all_) return;
  for (uint32_t i = 0; i < other.times_.size(); ++i) {
    Raise(other.first_ + i, other.times_[i]);
  }
}

void BlockTimes::Cap(Time limit) {
  all_ = std::min(all_, limit);
  latest_ = std::min(latest_, limit);
  for (Time& time : times_) time = std::min(time, limit);
}

// Block 0 is at the root, and block n is block (n - 1) / kFanOut of child
// (n - 1) % kFanOut. So a block has the same place in every tree.
struct ThreadClock::Node {
  SharedTimes times;
  std::array<Tree, kFanOut> children;
};

const BlockTimes* ThreadClock::Find(uint32_t block) const {
  const Node* node = root_.get();
  for (; node != nullptr && block != 0; block = (block - 1) / kFanOut) {
    node = node->children[(block - 1) % kFanOut].get();
  }
  return node == nullptr ? nullptr : node->times.get();
}

void ThreadClock::Set(uint32_t block, BlockTimes times) {
  root_ = With(root_, block, times);
}

ThreadClock::Tree ThreadClock::With(const Tree& tree, uint32_t block,
                                    BlockTimes& times) {
  auto node = tree ? std::make_shared<Node>(*tree) : std::make_shared<Node>();
  if (block == 0) {
    node->times = std::make_shared<BlockTimes>(std::move(times));
  } else {
    Tree& child = node->children[(block - 1) % kFanOut];
    child = With(child, (block - 1) / kFanOut, times);
  }
  return node;
}

void ThreadClock::JoinTree(const Tree& other) {
  Tree made;
  const Tree* joined = Joined(root_, other, made);
  if (joined == &made) {
    root_ = std::move(made);
  } else if (joined == &other) {
    root_ = other;
  }
}

const ThreadClock::Tree* ThreadClock::Joined(const Tree& a, const Tree& b,
                                             Tree& made) {
  if (a == b || b == nullptr) return &a;
  if (a == nullptr) return &b;
  Node joined;
  const SharedTimes& times = *JoinedTimes(a->times, b->times, joined.times);
  bool is_a = times == a->times;
  bool is_b = times == b->times;
  std::array<const Tree*, kFanOut> children;
  for (uint32_t i = 0; i < kFanOut; ++i) {
    children[i] = Joined(a->children[i], b->children[i], joined.children[i]);
    is_a &= *children[i] == a->children[i];
    is_b &= *children[i] == b->children[i];
  }
  if (is_b) return &b;
  if (is_a) return &a;
  joined.times = times;
  for (uint32_t i = 0; i < kFanOut; ++i) joined.children[i] = *children[i];
  made = std::make_shared<Node>(std::move(joined));
  return &made;
}

}  // namespace mgpu::sim::kernel
