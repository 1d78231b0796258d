// Runs the clusters of one launch on the workers.

#ifndef MGPU_SIM_MACHINE_GRID_H_
#define MGPU_SIM_MACHINE_GRID_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "runtime/finding.h"
#include "sim/kernel/launch.h"
#include "sim/machine/cluster.h"
#include "sim/machine/help_policy.h"
#include "sim/machine/launch_context.h"
#include "sim/machine/worker_pool.h"

namespace mgpu::sim {

// How many of the launch's clusters its chip holds at once, at most.
uint64_t ResidentClusters(const LaunchContext& launch);

// What a thread keeps for the next cluster, and for the next bundle. Either may
// be null.
struct Spares {
  std::unique_ptr<Cluster>& For(uint32_t bundled) {
    return bundled == 1 ? cluster : bundle;
  }

  std::unique_ptr<Cluster> cluster;
  std::unique_ptr<Cluster> bundle;
};

// What launches take turns to use.
struct MachineState {
  explicit MachineState(uint32_t workers) : pool(workers), spares(workers) {}

  WorkerPool pool;
  DeviceState device;
  std::vector<Spares> spares;  // By thread.
  std::unordered_map<const Code*, HelpPolicy> policies;
  uint64_t launches = 0;
};

// A cluster normally runs from its start to its end on one worker. One that
// spins is put aside, and another starts, up to what a GPU holds at once.
//
// A quantum is made of rounds, in each of which the caller works alone or with
// helpers.
class Grid final : public Launch, private WorkerPool::Job {
 public:
  // `context` lacks what is known only at `Start`.
  Grid(MachineState& machine, LaunchContext context,
       std::vector<std::byte> arguments, bool cooperative);
  ~Grid() override;

  std::span<const std::byte> arguments() const override { return arguments_; }
  void Start(const MemoryView& view, LaunchObserver* observer,
             std::optional<uint64_t> seed) override;
  State Run() override;
  bool ended_blocks() const override { return ended_blocks_; }
  std::vector<Note> DescribeThreads() const override;
  void ReportTo(FindingSink& sink) override { log_.sink = &sink; }
  const Finding& finding() const override { return finding_; }

 private:
  // Positions in the order in which clusters start.
  struct Batch {
    bool empty() const { return begin == end; }
    uint64_t begin = 0;
    uint64_t end = 0;
  };
  struct Worker {
    bool is_caller;
    // Kept here while it works, since the machine's spares share a cache line.
    Spares spare;
    // What observers know it by. A paused cluster takes the number with it, so
    // that they see the cluster run on one worker, whichever thread goes on.
    std::optional<uint32_t> number;
    // In ops.
    int64_t spent = 0;
    int64_t limit = 0;      // Of `spent`, at which it ends the round.
    int64_t useful = 0;     // In this round, and not on waiting.
    uint64_t finished = 0;  // Clusters, in this round.
    Batch batch;
    size_t idle_runs = 0;   // In a row, of clusters that only spun.
    size_t retries = 0;     // That come before it starts another cluster.
    bool retrying = false;  // Whether the cluster at hand was spinning.
    bool progressed = false;
  };
  using Clusters = std::list<std::unique_ptr<Cluster>>;

  void RunRounds(Worker& caller);
  // These return false if the worker has run out of clusters.
  bool RunRound(Worker& caller, int64_t ops, uint32_t helpers = 0);
  bool RunClusters(Worker& worker);
  void Work(uint32_t thread) override;
  uint32_t NumberOf(Worker& worker);
  std::unique_ptr<Cluster> NextCluster(Worker& worker);
  std::unique_ptr<Cluster> TakeWaiting(Clusters& list, Worker& worker);
  bool Claim(Batch& batch);
  uint32_t BlocksPerBundle() const;
  std::unique_ptr<Cluster> StartCluster(Worker& worker);
  void RunCluster(std::unique_ptr<Cluster> cluster, Worker& worker);
  bool IsOver(const Worker& worker) const;
  uint64_t Shuffled(uint64_t position) const;
  void Fault(Finding finding);
  bool CanStartMore() const;
  std::optional<State> ProveStuck();
  void Release();

  MachineState& machine_;
  const std::vector<std::byte> arguments_;
  LaunchContext context_;
  const bool cooperative_;
  const uint64_t clusters_;
  const uint64_t max_resident_;
  LaunchObserver* observer_ = nullptr;
  std::optional<uint64_t> seed_;
  Buffer* workspace_ = nullptr;
  FindingLog log_;

  uint32_t bundled_ = 1;  // Blocks that start as one, where a batch has them.
  // Blocks may be waiting for those in their own bundle, which is slow.
  std::atomic<bool> avoids_bundles_ = false;
  bool found_stuck_ = false;  // By the last quantum.
  uint64_t probes_ = 0;

  // Of the round.
  int64_t round_ops_ = 0;
  size_t most_waiting_ = 0;
  std::atomic<bool> over_ = false;
  // How many clusters have been put aside. It spares workers the mutex.
  std::atomic<size_t> waiting_ = 0;

  // Keeps what workers poll off the mutex's cache line. An alignment would make
  // each launch an over-aligned allocation, and those fragment the heap.
  [[maybe_unused]] std::array<std::byte, 64> padding_;
  std::mutex mutex_;  // For the rest, while helpers work.
  uint64_t claimed_ = 0;
  uint64_t finished_ = 0;
  int64_t useful_ = 0;   // In ops.
  bool waited_ = false;  // Whether any cluster has been found spinning.
  std::vector<Batch> returned_;
  uint32_t numbers_ = 0;  // Of workers, that have been given out.
  std::vector<uint32_t> free_numbers_;
  Clusters paused_;
  Clusters spinning_;
  bool progressed_ = false;    // In this quantum.
  bool ended_blocks_ = false;  // The same.
  bool faulted_ = false;
  Finding finding_;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_GRID_H_
