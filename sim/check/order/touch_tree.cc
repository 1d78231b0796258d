#include "sim/check/order/touch_tree.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "support/random.h"

namespace mgpu::sim::order {

struct TouchTree::Node {
  using Key = std::pair<Epoch, uint64_t>;

  Epoch epoch() const { return key.first; }
  uint64_t priority() const { return Mix(key.second); }

  Touch touch;
  Key key;
  ByteRange own_hull;
  std::array<std::unique_ptr<Node>, 2> children;

  // Of the whole subtree.
  uint32_t first_chain = 0;
  ByteRange hull;
  std::optional<StreamClock> witness;  // All of it happens before this.
};

namespace {

using Node = TouchTree::Node;
using Tree = std::unique_ptr<Node>;

void Summarize(Node& node) {
  const auto& [left, right] = node.children;
  node.first_chain = left ? left->first_chain : node.epoch().chain;
  node.hull = node.own_hull;
  for (const Tree& child : node.children) {
    if (child) node.hull = node.hull.Hull(child->hull);
  }
}

// For a node whose subtree may have gained touches.
Tree Renewed(Tree node) {
  Summarize(*node);
  node->witness.reset();
  return node;
}

// The keys of `left` are all below those of `right`.
Tree Concatenate(Tree left, Tree right) {
  if (!left || !right) return left ? std::move(left) : std::move(right);
  if (left->priority() > right->priority()) {
    left->children[1] =
        Concatenate(std::move(left->children[1]), std::move(right));
    return Renewed(std::move(left));
  }
  right->children[0] =
      Concatenate(std::move(left), std::move(right->children[0]));
  return Renewed(std::move(right));
}

// The keys below `key`, and the others.
std::array<Tree, 2> Split(Tree tree, const Node::Key& key) {
  if (!tree) return {};
  const bool is_below = tree->key < key;
  std::array<Tree, 2> parts = Split(std::move(tree->children[is_below]), key);
  tree->children[is_below] = std::move(parts[!is_below]);
  Summarize(*tree);
  parts[!is_below] = std::move(tree);
  return parts;
}

Tree With(Tree tree, Tree node) {
  if (!tree || node->priority() > tree->priority()) {
    node->children = Split(std::move(tree), node->key);
    return Renewed(std::move(node));
  }
  Tree& child = tree->children[tree->key < node->key];
  child = With(std::move(child), std::move(node));
  return Renewed(std::move(tree));
}

void Remove(Tree& tree, const Node::Key& key) {
  if (tree->key == key) {
    tree =
        Concatenate(std::move(tree->children[0]), std::move(tree->children[1]));
    return;
  }
  Remove(tree->children[tree->key < key], key);
  Summarize(*tree);
}

struct Search {
  // Returns whether all of `tree` is known to happen before `past`.
  bool Visit(const Tree& tree) {
    if (!tree) return true;
    if (found.size() == limit) return false;
    Node& node = *tree;
    ++work;
    const bool is_past =
        (node.witness && chains.Follows(past, *node.witness)) ||
        (node.hull.Overlaps(hull) && VisitParts(node));
    if (is_past) node.witness = past;
    return is_past;
  }

  bool VisitParts(const Node& node) {
    bool is_past = Visit(node.children[1]);
    is_past &= chains.HappensBefore(node.epoch(), past);
    if (chains.HappensBefore(node.epoch(), clock)) {
      if (node.first_chain == node.epoch().chain) return is_past;
    } else if (found.size() < limit && Meets(node.touch.bytes())) {
      found.push_back(node.touch);
    }
    return Visit(node.children[0]) && is_past;
  }

  bool Meets(const ByteSet& other) {
    work += std::min(bytes.runs().size(), other.runs().size());
    return bytes.Intersects(other);
  }

  const Chains& chains;
  const ByteSet& bytes;
  ByteRange hull;
  const StreamClock& clock;
  // The branches of a fork share this, so it makes the better witness.
  StreamClock past;
  size_t limit;
  uint64_t& work;
  std::vector<Touch> found;
};

}  // namespace

TouchTree::TouchTree(const Chains& chains) : chains_(chains) {}
TouchTree::~TouchTree() = default;

void TouchTree::Insert(const Touch& touch, uint64_t serial) {
  root_ =
      With(std::move(root_),
           std::make_unique<Node>(Node{
               touch, {touch.access->epoch, serial}, touch.bytes().Hull()}));
}

void TouchTree::Erase(Epoch epoch, uint64_t serial) {
  Remove(root_, {epoch, serial});
}

std::vector<Touch> TouchTree::Unordered(const ByteSet& bytes,
                                        const StreamClock& clock, size_t limit,
                                        uint64_t& work) {
  Search search{chains_, bytes, bytes.Hull(), clock, clock.WithoutOwnChain(),
                limit,   work};
  search.Visit(root_);
  return std::move(search.found);
}

}  // namespace mgpu::sim::order
