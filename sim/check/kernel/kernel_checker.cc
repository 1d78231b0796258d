#include "sim/check/kernel/kernel_checker.h"

#include <algorithm>
#include <list>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "sim/check/kernel/block_checker.h"
#include "sim/check/kernel/cluster.h"
#include "sim/check/kernel/launch_state.h"

namespace mgpu::sim {
namespace {

using kernel::BlockChecker;
using kernel::LaunchState;
using kernel::SiteUse;

// The checkers of one cluster's blocks.
class ClusterCheckers {
 public:
  explicit ClusterCheckers(LaunchState& launch) : cluster_(launch.info) {
    for (uint32_t rank = 0; rank < cluster_.size(); ++rank) {
      blocks_.push_back(std::make_unique<BlockChecker>(launch, cluster_, rank));
    }
  }

  BlockChecker& block(uint32_t rank) { return *blocks_[rank]; }
  bool idle() const {
    return std::ranges::all_of(blocks_, &BlockChecker::idle);
  }

 private:
  kernel::ClusterState cluster_;
  std::vector<std::unique_ptr<BlockChecker>> blocks_;
};

// Brings idle checkers to the back: the latest, else the oldest, else a new
// one.
void ReuseOrAdd(std::list<ClusterCheckers>& clusters, LaunchState& launch) {
  if (!clusters.empty()) {
    if (clusters.back().idle()) return;
    clusters.splice(clusters.end(), clusters, clusters.begin());
    if (clusters.back().idle()) return;
  }
  clusters.emplace_back(launch);
}

// Takes the bytes of `uses`, which are all of one buffer and in order.
BufferFootprint TakeBuffer(const LaunchInfo& launch,
                           std::span<const SiteUse> uses) {
  kernel::BufferState& state = *uses.front().state;
  BufferFootprint taken{.buffer = state.buffer};
  ByteRange hull;
  for (size_t i = 0; i < uses.size(); ++i) {
    const SiteUse& use = uses[i];
    if (i == 0 || uses[i - 1].use != use.use || uses[i - 1].site != use.site) {
      taken.sites.push_back({use.use, use.hull, launch.kernel->sites[use.site],
                             use.follows_releases, use.precedes_flag_reads,
                             use.within_device});
    }
    BufferFootprint::Site& site = taken.sites.back();
    site.hull = site.hull.Hull(use.hull);
    site.follows_releases &= use.follows_releases;
    site.precedes_flag_reads &= use.precedes_flag_reads;
    site.within_device &= use.within_device;
    site.acquired = std::max(site.acquired, use.acquired);
    hull = hull.Hull(use.hull);
    if (i + 1 == uses.size() || uses[i + 1].use != use.use) {
      taken[use.use] = state.bytes(use.use).Take(std::exchange(hull, {}));
    }
  }
  return taken;
}

}  // namespace

struct KernelChecker::State {
  LaunchState launch;
  std::vector<std::list<ClusterCheckers>>
      clusters;  // For each worker, those that it made.
};

KernelChecker::KernelChecker(FindingSink& sink, const Call& call,
                             std::function<void()> before_release_to_host)
    : sink_(sink),
      call_(call),
      before_release_to_host_(std::move(before_release_to_host)) {}

KernelChecker::~KernelChecker() = default;

void KernelChecker::OnLaunch(const LaunchInfo& launch) {
  if (launch.kernel->sites.empty()) return;
  state_.reset(
      new State{LaunchState(launch, call_, sink_, before_release_to_host_)});
  state_->clusters.resize(launch.workers);
}

BlockObserver* KernelChecker::BeginBlock(const BlockInfo& block,
                                         uint32_t worker) {
  if (!state_) return nullptr;
  std::list<ClusterCheckers>& clusters = state_->clusters[worker];
  if (block.rank == 0) ReuseOrAdd(clusters, state_->launch);
  BlockChecker& checker = clusters.back().block(block.rank);
  checker.Begin(block, worker);
  return &checker;
}

void KernelChecker::NoteOverlap() {
  if (state_) state_->launch.external_order.NoteOverlap();
}

UnwrittenValues KernelChecker::Finish() {
  if (state_) state_->launch.bugs.Finish();
  return state_ ? state_->launch.unwritten.Finish(state_->launch.bugs, sink_)
                : UnwrittenValues();
}

Footprint KernelChecker::TakeFootprint() {
  Footprint footprint;
  if (!state_) return footprint;
  LaunchState& launch = state_->launch;
  std::vector<SiteUse> uses;
  for (const std::unique_ptr<kernel::Worker>& worker : launch.workers) {
    if (!worker) continue;
    worker->footprint.Collect(uses);
  }
  std::ranges::sort(uses, {}, [](const SiteUse& use) {
    return std::tuple(use.state->buffer->number(), use.use, use.site,
                      use.hull.begin);
  });
  for (auto first = uses.begin(); first != uses.end();) {
    const auto end = std::find_if(first, uses.end(), [&](const SiteUse& use) {
      return use.state != first->state;
    });
    footprint.push_back(TakeBuffer(launch.info, {first, end}));
    first = end;
  }
  return footprint;
}

}  // namespace mgpu::sim
