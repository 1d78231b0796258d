#include "sim/check/kernel/cluster.h"

#include <algorithm>

namespace mgpu::sim::kernel {

namespace {

constexpr uint32_t kCompletions =
    static_cast<int>(Completion::kBarrierPhase) + 1;

}  // namespace

ClusterState::ClusterState(const LaunchInfo& launch)
    : threads_(launch.block.Volume()),
      matrix_group_lanes_(launch.chip->matrix_group_lanes),
      layout_(launch.shared_end),
      nothing_written_(launch, layout_),
      blocks_(launch.cluster.Volume()) {
  for (std::unique_ptr<BlockState>& block : blocks_) {
    block.reset(new BlockState{ThreadOrder(threads_, launch.chip->waves, &now_),
                               SharedHistory(layout_, size() > 1),
                               nothing_written_, InFlight(layout_.lines())});
  }
}

void ClusterState::BeginBlock(const BlockInfo& info) {
  if (info.rank == 0) {
    now_ = 0;
    if (!barriers_.empty()) barriers_.clear();
  }
  BlockState& state = block(info.rank);
  state.order.Begin(static_cast<uint32_t>(info.index));
  state.history.Clear();
  state.writes = nothing_written_;
  state.in_flight.Clear();
  state.flags.Clear();
  state.closed_groups.clear();
}

void ClusterState::OnArrive(BlockState& block, const SyncObject& object,
                            const LaneMask& lanes) {
  BarrierAt(object).arrived.Join(block.order.Send(lanes));
}

void ClusterState::OnComplete(const SyncObject& object) {
  Barrier& barrier = BarrierAt(object);
  barrier.completed.Join(barrier.arrived);
  if (!barrier.has_transfers) return;
  for (const std::unique_ptr<BlockState>& block : blocks_) {
    for (AsyncAccess& transfer : block->in_flight.transfers()) {
      transfer.phase_complete |= transfer.barrier == object;
    }
  }
}

void ClusterState::OnWait(BlockState& block, const SyncObject& object,
                          const LaneMask& lanes) {
  Barrier& barrier = BarrierAt(object);
  // The first thread to wait ends the copies. The others need a wait of their
  // own, or a barrier with one that has waited, to learn of the copy engine.
  const auto ended = [&](const AsyncAccess& transfer) {
    return transfer.phase_complete && transfer.barrier == object;
  };
  if (barrier.has_transfers && EndTransfers(ended, &block.order)) {
    barrier.completed.Join(block.order.SendCopies());
  }
  block.order.Receive(lanes, barrier.completed);
}

void ClusterState::OnIssue(BlockState& block, const Access& access,
                           const AccessRecord& event,
                           const std::function<uint64_t(uint32_t)>& offset_of) {
  AsyncAccess transfer{.event = event, .completion = access.completion};
  if (access.completion == Completion::kBarrierPhase) {
    transfer.barrier = access.barrier;
    BarrierAt(access.barrier).has_transfers = true;
    OnArrive(block, access.barrier, *access.lanes);
  }
  const uint32_t* closed = ClosedGroups(block, access.completion);
  access.lanes->ForEach([&](uint32_t lane) {
    const uint64_t offset = offset_of(lane);
    transfer.bytes = {offset, offset + access.size};
    transfer.thread = lane;
    transfer.group = closed[lane];
    this->block(access.rank).in_flight.Add(transfer);
  });
}

void ClusterState::OnAsyncCommit(BlockState& block, Completion sort,
                                 const LaneMask& lanes) const {
  uint32_t* closed = ClosedGroups(block, sort);
  lanes.ForEach([&](uint32_t lane) { ++closed[lane]; });
}

void ClusterState::OnAsyncWait(BlockState& block, Completion sort,
                               const LaneMask& lanes, uint32_t pending) {
  const uint32_t* closed = ClosedGroups(block, sort);
  if (sort != Completion::kMatrixGroup) {
    EndGroups(block, sort, lanes, [&](const AsyncAccess& transfer) {
      return closed[transfer.thread] - transfer.group > pending;
    });
    return;
  }
  // A product belongs to a whole group of threads, and any of them may speak
  // for all.
  for (uint32_t first = 0; first < threads_; first += matrix_group_lanes_) {
    const LaneMask group =
        LaneMask::First(std::min(threads_, first + matrix_group_lanes_)) -
        LaneMask::First(first);
    const uint32_t waiter = (lanes & group).Lowest();
    if (waiter == kMaxLanes) continue;
    EndGroups(block, sort, group, [&](const AsyncAccess& transfer) {
      return closed[waiter] > uint64_t{transfer.group} + pending;
    });
    block.order.Receive(group, block.order.Send(group));
  }
}

void ClusterState::OnAsyncArrive(BlockState& block, const SyncObject& barrier,
                                 const LaneMask& lanes) {
  BarrierAt(barrier).has_transfers = true;
  OnArrive(block, barrier, lanes);
  for (AsyncAccess& transfer : block.in_flight.transfers()) {
    if (transfer.completion == Completion::kCopyGroup &&
        lanes.Has(transfer.thread) && !transfer.barrier) {
      transfer.barrier = barrier;
    }
  }
}

ClusterState::Barrier& ClusterState::BarrierAt(const SyncObject& object) {
  return barriers_[uint64_t{object.rank} << 40 |
                   static_cast<uint64_t>(object.kind) << 32 | object.id];
}

uint32_t* ClusterState::ClosedGroups(BlockState& block, Completion sort) const {
  block.closed_groups.resize(kCompletions * threads_);
  return &block.closed_groups[static_cast<int>(sort) * threads_];
}

void ClusterState::EndGroups(
    BlockState& block, Completion sort, const LaneMask& lanes,
    const std::function<bool(const AsyncAccess&)>& old_enough) {
  EndTransfers(
      [&](const AsyncAccess& transfer) {
        return transfer.completion == sort &&
               transfer.event.block == block.order.block() &&
               lanes.Has(transfer.thread) && old_enough(transfer);
      },
      nullptr);
}

bool ClusterState::EndTransfers(
    const std::function<bool(const AsyncAccess&)>& ended,
    const ThreadOrder* engine) {
  bool any = false;
  std::vector<Conflict> none;
  for (const std::unique_ptr<BlockState>& owner : blocks_) {
    owner->in_flight.RemoveIf([&](const AsyncAccess& transfer) {
      if (!ended(transfer)) return false;
      any = true;
      AccessRecord event = transfer.event;
      event.time = now_;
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

}  // namespace mgpu::sim::kernel
