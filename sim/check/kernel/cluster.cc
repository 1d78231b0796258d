#include "sim/check/kernel/cluster.h"

#include <algorithm>

namespace mgpu::sim::kernel {

namespace {

constexpr uint32_t kCompletions =
    static_cast<int>(Completion::kBarrierPhase) + 1;

}  // namespace

ClusterState::ClusterState(const LaunchInfo& launch)
    : threads(launch.block.Volume()),
      matrix_group_lanes(launch.chip->matrix_group_lanes),
      layout(launch.shared_end),
      nothing_written(launch, layout),
      blocks(launch.cluster.Volume()) {
  for (std::unique_ptr<BlockState>& block : blocks) {
    block.reset(new BlockState{ThreadOrder(threads, launch.chip->waves, &now),
                               SharedHistory(layout, size() > 1),
                               nothing_written, InFlight(layout.lines())});
  }
}

void ClusterState::BeginBlock(const BlockInfo& info) {
  if (info.rank == 0) {
    now = 0;
    if (!barriers.empty()) barriers.clear();
  }
  BlockState& state = block(info.rank);
  state.order.Begin(static_cast<uint32_t>(info.index));
  state.history.Clear();
  state.writes = nothing_written;
  state.in_flight.Clear();
  state.flags.Clear();
  state.closed_groups.clear();
}

ClusterState::Barrier& ClusterState::BarrierAt(const SyncObject& object) {
  return barriers[uint64_t{object.rank} << 40 |
                  static_cast<uint64_t>(object.kind) << 32 | object.id];
}

bool ClusterState::EndTransfers(
    const std::function<bool(const AsyncAccess&)>& ended,
    const ThreadOrder* engine) const {
  bool any = false;
  std::vector<Conflict> none;
  for (const std::unique_ptr<BlockState>& owner : blocks) {
    owner->in_flight.RemoveIf([&](const AsyncAccess& transfer) {
      if (!ended(transfer)) return false;
      any = true;
      AccessRecord event = transfer.event;
      event.time = now;
      Tile tile{.offset = transfer.bytes.begin,
                .count = 1,
                .rows = 1,
                .thread = static_cast<uint16_t>(transfer.thread)};
      if (engine != nullptr) {
        event.block = engine->block();
        tile.thread = engine->copy_engine();
      }
      const Pattern pattern{
          .tiles = {&tile, 1},
          .hull = transfer.bytes,
          .size = static_cast<uint32_t>(transfer.bytes.size())};
      owner->history.Record(event, pattern, nullptr, none);
      return true;
    });
  }
  return any;
}

void SyncObserver::OnBlockBarrier() {
  block_.order.OnBarrier();
  // Other blocks of a cluster are not past this barrier.
  if (cluster_.size() == 1) block_.history.Clear();
}

void SyncObserver::OnArrive(const SyncObject& object, const LaneMask& lanes) {
  cluster_.BarrierAt(object).arrived.Join(block_.order.Send(lanes));
}

void SyncObserver::OnComplete(const SyncObject& object) {
  ClusterState::Barrier& barrier = cluster_.BarrierAt(object);
  barrier.completed.Join(barrier.arrived);
  if (!barrier.has_transfers) return;
  for (const std::unique_ptr<BlockState>& block : cluster_.blocks) {
    for (AsyncAccess& transfer : block->in_flight.transfers()) {
      transfer.phase_complete |= transfer.barrier == object;
    }
  }
}

void SyncObserver::OnWait(const SyncObject& object, const LaneMask& lanes) {
  ClusterState::Barrier& barrier = cluster_.BarrierAt(object);
  // The first thread to wait ends the copies. The others need a wait of their
  // own, or a barrier with one that has waited, to learn of the copy engine.
  const auto ended = [&](const AsyncAccess& transfer) {
    return transfer.phase_complete && transfer.barrier == object;
  };
  if (barrier.has_transfers && cluster_.EndTransfers(ended, &block_.order)) {
    barrier.completed.Join(block_.order.SendCopies());
  }
  block_.order.Receive(lanes, barrier.completed);
}

void SyncObserver::OnExit(const LaneMask& lanes) {
  // The cluster's barrier counts a thread that has exited as arrived.
  if (cluster_.size() > 1) OnArrive({SyncObject::Kind::kClusterBarrier}, lanes);
}

void SyncObserver::OnIssue(const Access& access, const AccessRecord& event,
                           const PatternBuilder& patterns) {
  AsyncAccess transfer{.event = event, .completion = access.completion};
  if (access.completion == Completion::kBarrierPhase) {
    transfer.barrier = access.barrier;
    cluster_.BarrierAt(access.barrier).has_transfers = true;
    OnArrive(access.barrier, *access.lanes);
  }
  const uint32_t* closed = ClosedGroups(access.completion);
  access.lanes->ForEach([&](uint32_t lane) {
    const uint64_t offset = patterns.OffsetOf(access, lane);
    transfer.bytes = {offset, offset + access.size};
    transfer.thread = lane;
    transfer.group = closed[lane];
    cluster_.block(access.rank).in_flight.Add(transfer);
  });
}

void SyncObserver::OnAsyncCommit(Completion sort, const LaneMask& lanes) {
  uint32_t* closed = ClosedGroups(sort);
  lanes.ForEach([&](uint32_t lane) { ++closed[lane]; });
}

// Only the shared side of a copy is in flight, and in a group that can be
// waited for with `reads_only`, that side is always the read.
void SyncObserver::OnAsyncWait(Completion sort, const LaneMask& lanes,
                               uint32_t pending, bool /*reads_only*/) {
  const uint32_t* closed = ClosedGroups(sort);
  if (sort != Completion::kMatrixGroup) {
    EndGroups(sort, lanes, [&](const AsyncAccess& transfer) {
      return closed[transfer.thread] - transfer.group > pending;
    });
    return;
  }
  // A product belongs to a whole group of threads, and any of them may speak
  // for all.
  for (uint32_t first = 0; first < cluster_.threads;
       first += cluster_.matrix_group_lanes) {
    const LaneMask group =
        LaneMask::First(
            std::min(cluster_.threads, first + cluster_.matrix_group_lanes)) -
        LaneMask::First(first);
    const uint32_t waiter = (lanes & group).Lowest();
    if (waiter == kMaxLanes) continue;
    EndGroups(sort, group, [&](const AsyncAccess& transfer) {
      return closed[waiter] > uint64_t{transfer.group} + pending;
    });
    block_.order.Receive(group, block_.order.Send(group));
  }
}

void SyncObserver::OnAsyncArrive(const SyncObject& barrier,
                                 const LaneMask& lanes) {
  cluster_.BarrierAt(barrier).has_transfers = true;
  OnArrive(barrier, lanes);
  for (AsyncAccess& transfer : block_.in_flight.transfers()) {
    if (transfer.completion == Completion::kCopyGroup &&
        lanes.Has(transfer.thread) && !transfer.barrier) {
      transfer.barrier = barrier;
    }
  }
}

uint32_t* SyncObserver::ClosedGroups(Completion sort) {
  block_.closed_groups.resize(kCompletions * cluster_.threads);
  return &block_.closed_groups[static_cast<int>(sort) * cluster_.threads];
}

void SyncObserver::EndGroups(
    Completion sort, const LaneMask& lanes,
    const std::function<bool(const AsyncAccess&)>& old_enough) {
  cluster_.EndTransfers(
      [&](const AsyncAccess& transfer) {
        return transfer.completion == sort &&
               transfer.event.block == block_.order.block() &&
               lanes.Has(transfer.thread) && old_enough(transfer);
      },
      nullptr);
}

}  // namespace mgpu::sim::kernel
