#include "sim/check/kernel/cluster.h"

#include <algorithm>

namespace mgpu::sim::kernel {

using exec::Completion;
using exec::LaneMask;
using exec::SyncObject;

namespace {

constexpr uint32_t kWarpgroupLanes = 128;
constexpr uint32_t kCompletions = static_cast<int>(Completion::kMbarrier) + 1;

}  // namespace

ClusterState::ClusterState(const exec::LaunchInfo& launch)
    : threads_(launch.block.Volume()),
      layout_(launch.shared_end),
      nothing_written_(launch, layout_),
      blocks_(launch.cluster.Volume()) {
  for (std::unique_ptr<BlockState>& block : blocks_) {
    block.reset(new BlockState{ThreadOrder(threads_, &now_),
                               SharedHistory(layout_, size() > 1),
                               nothing_written_, InFlight(layout_.lines())});
  }
}

void ClusterState::BeginBlock(const exec::BlockInfo& info) {
  if (info.rank == 0) {
    now_ = 0;
    if (!meetings_.empty()) meetings_.clear();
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
  MeetingAt(object).arrived.Join(block.order.Send(lanes));
}

void ClusterState::OnComplete(const SyncObject& object) {
  Meeting& meeting = MeetingAt(object);
  meeting.completed.Join(meeting.arrived);
  if (!meeting.has_transfers) return;
  for (const std::unique_ptr<BlockState>& block : blocks_) {
    for (AsyncAccess& transfer : block->in_flight.transfers()) {
      transfer.phase_complete |= transfer.mbarrier == object;
    }
  }
}

void ClusterState::OnWait(BlockState& block, const SyncObject& object,
                          const LaneMask& lanes) {
  Meeting& meeting = MeetingAt(object);
  // The first thread to wait ends the copies. The others need a wait of their
  // own, or a barrier with one that has waited, to learn of the copy engine.
  const auto ended = [&](const AsyncAccess& transfer) {
    return transfer.phase_complete && transfer.mbarrier == object;
  };
  if (meeting.has_transfers && EndTransfers(ended, &block.order)) {
    meeting.completed.Join(block.order.SendCopies());
  }
  block.order.Receive(lanes, meeting.completed);
}

void ClusterState::OnIssue(BlockState& block, const exec::Access& access,
                           const AccessRecord& event,
                           const std::function<uint64_t(uint32_t)>& offset_of) {
  AsyncAccess transfer{.event = event, .completion = access.completion};
  if (access.completion == Completion::kMbarrier) {
    transfer.mbarrier = access.mbarrier;
    MeetingAt(access.mbarrier).has_transfers = true;
    OnArrive(block, access.mbarrier, *access.lanes);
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
  if (sort != Completion::kWgmmaGroup) {
    EndGroups(block, sort, lanes, [&](const AsyncAccess& transfer) {
      return closed[transfer.thread] - transfer.group > pending;
    });
    return;
  }
  // A product belongs to a whole warpgroup, and any of its threads may speak
  // for all.
  for (uint32_t first = 0; first < threads_; first += kWarpgroupLanes) {
    const LaneMask warpgroup =
        LaneMask::First(std::min(threads_, first + kWarpgroupLanes)) -
        LaneMask::First(first);
    const uint32_t waiter = (lanes & warpgroup).Lowest();
    if (waiter == exec::kMaxLanes) continue;
    EndGroups(block, sort, warpgroup, [&](const AsyncAccess& transfer) {
      return closed[waiter] > uint64_t{transfer.group} + pending;
    });
    block.order.Receive(warpgroup, block.order.Send(warpgroup));
  }
}

void ClusterState::OnAsyncArrive(BlockState& block, const SyncObject& mbarrier,
                                 const LaneMask& lanes) {
  MeetingAt(mbarrier).has_transfers = true;
  OnArrive(block, mbarrier, lanes);
  for (AsyncAccess& transfer : block.in_flight.transfers()) {
    if (transfer.completion == Completion::kCopyGroup &&
        lanes.Has(transfer.thread) && !transfer.mbarrier) {
      transfer.mbarrier = mbarrier;
    }
  }
}

ClusterState::Meeting& ClusterState::MeetingAt(const SyncObject& object) {
  return meetings_[uint64_t{object.rank} << 40 |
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
