#include "sim/check/kernel/hazard_observer.h"

#include <algorithm>
#include <optional>
#include <vector>

namespace mgpu::sim::kernel {

void HazardObserver::OnProxyFence(const LaneMask& lanes, ProxyFence fence) {
  if (!cluster_.proxies.needed()) return;
  ThreadOrder& order = block_.order;
  if (fence.async_shared) cluster_.proxies.fences().Add(order, lanes);
  if (fence.async_global) {
    launch_.proxy_fenced.Add(cluster_.global_fences.Add(order, lanes));
  }
  if (fence.tensor_map) cluster_.tensor_map_fences.Add(order, lanes);
  if (fence.tensor_map_release) launch_.map_released.Add(order.Past(lanes));
}

void HazardObserver::BeforeArrive(const SyncObject& object,
                                  const LaneMask& lanes, uint32_t site) {
  if (object.rank == rank_) return;
  const AccessRecord event(block_.order.block(), block_.order.now(), site,
                           Mode::kAtomicUpdate, /*observes=*/false);
  cluster_.visits.Add(
      object.rank,
      {{object.id, object.id + sizeof(uint64_t)}, event, lanes.Lowest()});
}

void HazardObserver::OnBarrierAccess(const SyncObject& object,
                                     const LaneMask& lanes, uint32_t site,
                                     bool initializes) {
  std::vector<AsyncAccess>& barriers = cluster_.block(object.rank).new_barriers;
  const ThreadOrder& order = block_.order;
  const auto setup = std::ranges::find(
      barriers, object.id,
      [](const AsyncAccess& access) { return access.bytes.begin; });
  const AccessRecord event(order.block(), order.now(), site,
                           initializes ? Mode::kWrite : Mode::kAtomicUpdate,
                           /*observes=*/false);
  if (initializes) {
    (setup != barriers.end() ? *setup : barriers.emplace_back()) = {
        {object.id, object.id + sizeof(uint64_t)}, event, lanes.Lowest()};
    return;
  }
  if (setup == barriers.end() || order.BeforeAll(setup->event, setup->thread)) {
    return;
  }
  lanes.ForEach([&](uint32_t lane) {
    if (order.Before(setup->event, setup->thread, lane)) return;
    launch_.bugs.AddEarlyBarrierUse(
        *setup, {event, lane}, order.InStep(setup->event, setup->thread, lane));
  });
}

void HazardObserver::OnExit(const LaneMask& lanes) {
  SyncObserver::OnExit(lanes);
  cluster_.visits.OnExit(rank_, block_.order, lanes);
  block_.exited += lanes.Count();
  if (block_.exited != cluster_.threads) return;
  const uint32_t block = block_.order.block();
  std::optional<AsyncAccess> visit = cluster_.visits.FindUnordered(rank_);
  for (const AsyncAccess& transfer : block_.in_flight.transfers()) {
    if (transfer.event.block != block ||
        (transfer.barrier && transfer.barrier->rank != rank_)) {
      visit = transfer;
    }
  }
  if (visit) return launch_.bugs.AddEarlyExit(block, *visit);
  for (const AsyncAccess& transfer : block_.in_flight.transfers()) {
    if (transfer.completion == Completion::kBulkGroup ||
        transfer.completion == Completion::kBarrierPhase) {
      return launch_.bugs.AddAbandonedCopy(block, transfer);
    }
  }
}

void HazardObserver::CheckProxy(const Access& access, const AccessRecord& event,
                                const Pattern& pattern) {
  if (const std::optional<Conflict> unfenced =
          cluster_.proxies.Record(access, event, pattern, block_.order)) {
    launch_.bugs.AddMissingProxyFence(nullptr, *unfenced);
  }
}

void HazardObserver::CheckBufferProxy(const Access& access,
                                      const AccessRecord& event,
                                      const Pattern& pattern,
                                      BufferState& buffer, Arena& arena) {
  const bool is_map = access.site->proxy == Proxy::kTensorMap;
  if (!is_map && access.site->proxy != Proxy::kAsync) return;
  const ProxyFences& fences =
      is_map ? cluster_.tensor_map_fences : cluster_.global_fences;
  for (const Conflict& pair :
       buffer.history.WritesUnder(event, pattern, arena)) {
    const AccessRecord& write = pair.earlier.event;
    if (launch_.info.kernel->asynchronous_sites.contains(write.site())) {
      continue;
    }
    const bool unreleased =
        is_map && !launch_.map_released.Has(pair.earlier) &&
        block_.order.Before(write, pair.earlier.thread, pair.later.thread);
    if (!unreleased &&
        !fences.Lacking(pair.earlier, block_.order, pair.later.thread)) {
      continue;
    }
    // Another cluster may fence its own writes, but only a reader a map.
    if (is_map || block_.order.DistanceTo(write.block) != Reach::kDevice ||
        !launch_.proxy_fenced.Has(pair.earlier)) {
      launch_.bugs.AddMissingProxyFence(access.buffer, pair);
    }
  }
}

void HazardObserver::NoteVisit(const Access& access, const AccessRecord& event,
                               const Pattern& pattern) {
  // The owner may await a copy at its barrier.
  if (access.completion != Completion::kNone) return;
  cluster_.visits.Add(access.rank, event, pattern);
}

}  // namespace mgpu::sim::kernel
