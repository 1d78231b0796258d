// The blocks that start, run and end together. Without clusters, that is one.

#ifndef MGPU_SIM_MACHINE_CLUSTER_H_
#define MGPU_SIM_MACHINE_CLUSTER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/finding.h"
#include "sim/kernel/observer.h"
#include "sim/machine/block.h"
#include "sim/machine/launch_context.h"

namespace mgpu::sim {

// It serves one cluster of a grid after another, and one launch after another.
// Its worker writes it all the time, so it has its cache lines to itself.
class alignas(64) Cluster {
 public:
  enum class State { kFinished, kFaulted, kOutOfBudget, kSpinning };
  enum class Verdict { kMayGoOn, kStuckOnDevice, kStuckOnHost };

  // Makes it the cluster with linear index `index`, or the bundle of `bundled`
  // blocks that starts there. That number may change only with the launch.
  // Returns false if the host lacks the memory.
  [[nodiscard]] bool Start(const LaunchContext& launch, uint64_t index,
                           uint32_t bundled, LaunchObserver* observer,
                           uint32_t worker, std::optional<uint64_t> seed);
  // Runs about `budget` ops at most, and takes them from it. A barrier that
  // cannot fill is a fault.
  State Run(int64_t& budget);
  // Follows a run that left it in `state`, unfinished. It runs on to just
  // before its next attempt at a lock. Where a loop turns, a thread may hold
  // what a failed attempt took, and two that rest there would shut each other
  // out.
  State BackOff(State state);

  // Runs each loop for up to `turns` turns. The cluster is stuck if it comes
  // back to a state that it was in without having changed memory: it will then
  // go round until someone else does.
  Verdict Probe(uint32_t turns);

  // Grows whenever its threads do something that others may be waiting for.
  uint64_t progress() const {
    uint64_t sum = 0;
    for (const auto& block : blocks_) sum += block->flow().progress();
    return sum;
  }
  // Grows by the ops of loops that seem to wait.
  int64_t repeated_ops() const {
    int64_t sum = 0;
    for (const auto& block : blocks_) sum += block->flow().repeated_ops();
    return sum;
  }
  // Whether it has run for so long that it has been probed.
  bool is_old() const;
  uint32_t bundled() const { return blocks_.front()->bundled(); }
  // After kFaulted.
  Finding TakeFault();
  // Where it spins, after it was found stuck.
  Note DescribeSpin() const;
  std::string ExplainSpin() const;
  // Whether its loops read a flag or wait at an object, or else wait for
  // nothing.
  bool SpinPolls() const;

  // Threads of one block that stand at one op.
  struct Position {
    std::string_view activity;  // Such as "running".
    const Block* block;
    const Op* op;
    LaneMask lanes;
  };
  // Of all its live threads, while it is paused.
  std::vector<Position> Positions() const;

  // These only tell the observers.
  void Pause();
  void Resume(uint32_t worker);
  void End();
  // The number of the worker that ran it last.
  uint32_t worker() const { return worker_; }

 private:
  State RunInTurn(int64_t& budget);
  State FailAtBarriers();

  std::vector<std::unique_ptr<Block>> blocks_;
  uint64_t launch_number_ = 0;  // Of the launch that the blocks are bound to.
  // Not a local: building one for each block would wait for the last one's
  // stores.
  std::optional<uint64_t> block_seed_;
  uint64_t index_ = 0;
  Index3 place_;  // Among the clusters of the grid.
  uint32_t worker_ = 0;
  size_t next_ = 0;  // The block whose turn it is.
  int64_t age_ = 0;  // In ops.
  int64_t next_probe_ = 0;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_CLUSTER_H_
