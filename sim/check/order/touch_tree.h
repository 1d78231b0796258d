// Finds, among many touches, the few that do not happen before a clock.

#ifndef MGPU_SIM_CHECK_ORDER_TOUCH_TREE_H_
#define MGPU_SIM_CHECK_ORDER_TOUCH_TREE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "sim/check/order/access.h"
#include "sim/check/order/stream_clock.h"
#include "sim/check/shadow/byte_set.h"

namespace mgpu::sim::order {

// A treap in the order of epochs. A search passes over a subtree that lies
// beside its bytes, or that is known to happen before its clock. Searches leave
// that knowledge behind for later ones, so a wide join is searched only once.
class TouchTree {
 public:
  struct Node;

  explicit TouchTree(const Chains& chains);
  ~TouchTree();

  // Each touch has a `serial` of its own, which orders those of one epoch.
  void Insert(const Touch& touch, uint64_t serial);
  void Erase(Epoch epoch, uint64_t serial);

  // At most `limit` that have some of `bytes`, the highest epoch first. Adds to
  // `work` the number of nodes and runs that it has looked at.
  std::vector<Touch> Unordered(const ByteSet& bytes, const StreamClock& clock,
                               size_t limit, uint64_t& work);

 private:
  const Chains& chains_;
  std::unique_ptr<Node> root_;
};

}  // namespace mgpu::sim::order

#endif  // MGPU_SIM_CHECK_ORDER_TOUCH_TREE_H_
