#include "sim/check/kernel/cluster.h"

#include <algorithm>

#include "sim/check/kernel/history/transfer_batch.h"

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
      blocks(launch.cluster.Volume()),
      proxies(launch),
      visits(size(), threads + kMaxWaveLanes) {
  for (std::unique_ptr<BlockState>& block : blocks) {
    block.reset(new BlockState{ThreadOrder(threads, launch.chip->waves, &now),
                               SharedHistory(layout, size() > 1),
                               nothing_written, InFlight(layout.lines())});
  }
  std::vector<const ThreadOrder*> orders;
  orders.reserve(size());
  for (const auto& block : blocks) orders.push_back(&block->order);
  for (const auto& block : blocks) block->order.set_peers(orders);
}

void ClusterState::BeginBlock(const BlockInfo& info) {
  if (info.rank == 0) {
    now = 0;
    if (!barriers.empty()) barriers.clear();
    global.Clear();
    if (proxies.needed()) {
      proxies.Clear();
      global_fences.Clear();
      tensor_map_fences.Clear();
    }
    if (size() > 1) visits.Clear();
  }
  BlockState& state = block(info.rank);
  state.order.Begin(static_cast<uint32_t>(info.index));
  state.history.BeginBlock();
  state.writes = nothing_written;
  state.in_flight.Clear();
  state.flags.Clear();
  state.closed_groups.clear();
  state.new_barriers.clear();
  state.exited = 0;
}

ClusterState::Barrier& ClusterState::BarrierAt(const SyncObject& object) {
  return barriers[uint64_t{object.rank} << 40 |
                  static_cast<uint64_t>(object.kind) << 32 | object.id];
}

template <typename Ended>
bool ClusterState::EndTransfers(const Ended& ended, const ThreadOrder* engine) {
  bool any = global.EndReads(ended, now, engine);
  std::vector<Conflict> none;
  TransferBatch batch;
  for (uint32_t rank = 0; rank < size(); ++rank) {
    BlockState* const owner = blocks[rank].get();
    const auto flush = [&] {
      if (batch.empty()) return;
      owner->history.Record(batch.event(), batch.pattern(), nullptr, none);
      batch.Clear();
    };
    owner->in_flight.RemoveIf([&](const AsyncAccess& transfer) {
      if (!ended(transfer)) return false;
      any = true;
      AccessRecord event = transfer.event;
      event.time = now;
      uint32_t thread = transfer.thread;
      if (engine != nullptr) {
        event.block = engine->block();
        thread = engine->copy_engine();
      }
      if (event.block != owner->order.block()) {
        visits.Add(rank, {transfer.bytes, event, thread});
      }
      if (!batch.Takes(event, transfer)) flush();
      batch.Add(event, transfer, engine);
      return true;
    });
    flush();
  }
  return any;
}

void SyncObserver::OnBlockBarrier() {
  block_.order.OnBarrier();
  if (cluster_.size() == 1) block_.new_barriers.clear();
  block_.history.OnBarrier(block_.order.block());
}

void SyncObserver::OnArrive(const SyncObject& object, const LaneMask& lanes) {
  cluster_.visits.OnArrive(object, block_.order, lanes);
  cluster_.BarrierAt(object).arrived.Join(block_.order.Send(lanes));
}

void SyncObserver::OnScopedArrive(const SyncObject& object,
                                  const LaneMask& lanes, Ordering ordering) {
  const bool everyones = object.kind == SyncObject::Kind::kClusterBarrier;
  const bool remote = !everyones && &cluster_.block(object.rank) != &block_;
  const bool leaves_block = remote || (everyones && cluster_.size() > 1);
  cluster_.visits.OnArrive(object, block_.order, lanes);
  Message message = block_.order.Arrive(
      lanes, ordering, leaves_block ? Reach::kCluster : Reach::kBlock);
  if (remote) {
    // The wait needs the cluster's scope too.
    message.unacquired.in_effect.Join(message.clock);
    message.unacquired.from[Reach::kCluster].Join(message.clock);
    message.clock = {};
  }
  cluster_.BarrierAt(object).arrived.Join(message);
}

void SyncObserver::OnComplete(const SyncObject& object) {
  ClusterState::Barrier& barrier = cluster_.BarrierAt(object);
  barrier.completed.Join(barrier.arrived);
  cluster_.visits.OnComplete(object);
  if (object.kind == SyncObject::Kind::kClusterBarrier) {
    for (const auto& block : cluster_.blocks) block->new_barriers.clear();
  }
  if (!barrier.has_transfers) return;
  cluster_.global.ForEachRead([&](AsyncAccess& transfer) {
    transfer.phase_complete |= transfer.barrier == object;
  });
  for (const std::unique_ptr<BlockState>& block : cluster_.blocks) {
    for (AsyncAccess& transfer : block->in_flight.transfers()) {
      transfer.phase_complete |= transfer.barrier == object;
    }
  }
}

void SyncObserver::OnWait(const SyncObject& object, const LaneMask& lanes) {
  const bool everyones = object.kind == SyncObject::Kind::kClusterBarrier;
  OnScopedWait(object, lanes,
               {everyones ? MemoryScope::kCluster : MemoryScope::kBlock});
}

void SyncObserver::OnScopedWait(const SyncObject& object, const LaneMask& lanes,
                                Ordering ordering) {
  ClusterState::Barrier& barrier = cluster_.BarrierAt(object);
  cluster_.visits.OnWait(object, rank_);
  // The first thread to wait ends the copies. The others need a wait of their
  // own, or a barrier with one that has waited, to learn of the copy engine.
  const auto ended = [&](const AsyncAccess& transfer) {
    return transfer.phase_complete && transfer.barrier == object;
  };
  if (barrier.has_transfers && cluster_.EndTransfers(ended, &block_.order)) {
    barrier.completed.Join(block_.order.SendCopies());
  }
  block_.order.Wait(lanes, barrier.completed, ordering);
  if (lanes.Count() == cluster_.threads &&
      (cluster_.size() == 1 ||
       object.kind == SyncObject::Kind::kClusterBarrier)) {
    for (const auto& block : cluster_.blocks)
      block->history.Forget(block_.order);
  }
}

void SyncObserver::OnExit(const LaneMask& lanes) {
  // The cluster's barrier counts a thread that has exited as arrived.
  if (cluster_.size() > 1) OnArrive({SyncObject::Kind::kClusterBarrier}, lanes);
}

void SyncObserver::OnIssue(const Access& access, const AccessRecord& event,
                           const PatternBuilder& patterns,
                           BufferState* buffer) {
  AsyncAccess transfer{.event = event, .completion = access.completion};
  if (access.completion == Completion::kBarrierPhase) {
    transfer.barrier = access.barrier;
    cluster_.BarrierAt(access.barrier).has_transfers = true;
    if (buffer == nullptr) OnArrive(access.barrier, *access.lanes);
    // A wait for the bulk group also covers a load's source and tensor map.
    if (buffer != nullptr) transfer.completion = Completion::kBulkGroup;
  }
  const uint32_t* closed = ClosedGroups(transfer.completion);
  const auto add = [&] {
    if (buffer != nullptr) {
      cluster_.global.Add(*buffer, transfer);
    } else {
      cluster_.block(access.rank).in_flight.Add(transfer);
    }
  };
  const bool in_runs =
      access.completion == Completion::kCopyGroup && cluster_.size() == 1;
  transfer.threads = 0;
  access.lanes->ForEach([&](uint32_t lane) {
    const uint64_t offset = patterns.OffsetOf(access, lane);
    if (transfer.threads != 0) {
      if (in_runs && lane == transfer.thread + transfer.threads &&
          lane % 64 != 0 && offset == transfer.bytes.end &&
          closed[lane] == transfer.group) {
        transfer.bytes.end += access.size;
        ++transfer.threads;
        return;
      }
      add();
    }
    transfer.bytes = {offset, offset + access.size};
    transfer.thread = lane;
    transfer.threads = 1;
    transfer.group = closed[lane];
  });
  if (transfer.threads != 0) add();
}

void SyncObserver::OnAsyncCommit(Completion sort, const LaneMask& lanes) {
  if (sort == Completion::kCopyGroup) SplitTransfers(lanes);
  uint32_t* closed = ClosedGroups(sort);
  lanes.ForEach([&](uint32_t lane) { ++closed[lane]; });
}

void SyncObserver::OnAsyncWait(Completion sort, const LaneMask& lanes,
                               uint32_t pending, bool reads_only) {
  const uint32_t* closed = ClosedGroups(sort);
  if (sort == Completion::kCopyGroup) SplitTransfers(lanes);
  if (sort != Completion::kMatrixGroup) {
    EndGroups(sort, lanes, reads_only, [&](const AsyncAccess& transfer) {
      return closed[transfer.thread] - transfer.group > pending;
    });
    return;
  }
  // A product belongs to a whole group of threads, so one's wait ends it for
  // all. The others learn of that from a wait of their own, or a barrier.
  for (uint32_t first = 0; first < cluster_.threads;
       first += cluster_.matrix_group_lanes) {
    const LaneMask group =
        LaneMask::First(
            std::min(cluster_.threads, first + cluster_.matrix_group_lanes)) -
        LaneMask::First(first);
    const uint32_t waiter = (lanes & group).Lowest();
    if (waiter == kMaxLanes) continue;
    EndGroups(sort, group, /*reads_only=*/true,
              [&](const AsyncAccess& transfer) {
                return closed[waiter] > uint64_t{transfer.group} + pending;
              });
    block_.order.Receive(lanes & group, block_.order.Send(group));
  }
}

void SyncObserver::OnAsyncArrive(const SyncObject& barrier,
                                 const LaneMask& lanes) {
  cluster_.BarrierAt(barrier).has_transfers = true;
  OnArrive(barrier, lanes);
  SplitTransfers(lanes);
  const auto tie = [&](AsyncAccess& transfer) {
    if (transfer.completion == Completion::kCopyGroup &&
        transfer.event.block == block_.order.block() &&
        lanes.Has(transfer.thread) && !transfer.barrier) {
      transfer.barrier = barrier;
    }
  };
  std::ranges::for_each(block_.in_flight.transfers(), tie);
  cluster_.global.ForEachRead(tie);
}

void SyncObserver::SplitTransfers(const LaneMask& lanes) {
  if (lanes.Count() == cluster_.threads) return;
  block_.in_flight.Split(lanes);
  cluster_.global.Split(lanes);
}

uint32_t* SyncObserver::ClosedGroups(Completion sort) {
  block_.closed_groups.resize(kCompletions * cluster_.threads);
  return &block_.closed_groups[static_cast<int>(sort) * cluster_.threads];
}

template <typename OldEnough>
void SyncObserver::EndGroups(Completion sort, const LaneMask& lanes,
                             bool reads_only, OldEnough old_enough) {
  const auto ended = [&](const AsyncAccess& transfer) {
    return transfer.completion == sort &&
           transfer.event.block == block_.order.block() &&
           lanes.Has(transfer.thread) && old_enough(transfer);
  };
  cluster_.EndTransfers(ended, nullptr);
  if (sort == Completion::kBulkGroup && !reads_only) {
    cluster_.global.EndWrites(ended, cluster_.now);
  }
}

}  // namespace mgpu::sim::kernel
