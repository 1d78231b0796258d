#include "sim/check/kernel/history/visits.h"

#include <algorithm>

namespace mgpu::sim::kernel {

void Visits::Clear() {
  any_ = false;
  for (Owner& owner : owners_) owner = {};
  barriers_.clear();
}

void Visits::Add(uint32_t rank, const AsyncAccess& visit) {
  VisitsOf(rank, visit.event)[visit.thread] = {visit.bytes, visit.event};
}

void Visits::Add(uint32_t rank, const AccessRecord& event, Pattern pattern) {
  std::vector<Visit>& visits = VisitsOf(rank, event);
  pattern.every_thread = true;
  pattern.ForEachThread([&](uint64_t offset, uint32_t thread) {
    visits[thread].bytes = {offset, offset + pattern.size};
    visits[thread].event = event;
  });
}

void Visits::OnPoll(uint32_t rank, ByteRange bytes) {
  for (auto& [key, visits] : owners_[rank].visits) {
    if (!IsAtomic(key.second) || !Writes(key.second)) continue;
    for (Visit& visit : visits) {
      if (visit.bytes.Overlaps(bytes)) visit = {};
    }
  }
}

void Visits::OnArrive(const SyncObject& object, ThreadOrder& order,
                      const LaneMask& lanes) {
  if (any_) BarrierAt(object).arrived.Join(order.Past(lanes));
}

void Visits::OnComplete(const SyncObject& object) {
  if (!any_) return;
  Barrier& barrier = BarrierAt(object);
  barrier.completed = barrier.arrived;
}

void Visits::OnWait(const SyncObject& object, uint32_t rank) {
  if (any_) owners_[rank].known.Join(BarrierAt(object).completed);
}

void Visits::OnExit(uint32_t rank, ThreadOrder& order, const LaneMask& lanes) {
  if (any_) owners_[rank].known.Join(order.Past(lanes));
}

std::optional<AsyncAccess> Visits::FindUnordered(uint32_t rank) const {
  const Owner& owner = owners_[rank];
  std::optional<AsyncAccess> first;
  for (const auto& [key, visits] : owner.visits) {
    const BlockTimes* known = owner.known.Find(key.first);
    for (uint32_t thread = 0; thread < threads_; ++thread) {
      const auto& [bytes, event] = visits[thread];
      if (bytes.empty() || (known != nullptr && event.time < known->Of(thread)))
        continue;
      if (!first ||
          (event.block == first->event.block && thread < first->thread)) {
        first = {bytes, event, thread};
      }
    }
  }
  return first;
}

std::vector<Visits::Visit>& Visits::VisitsOf(uint32_t rank,
                                             const AccessRecord& event) {
  any_ = true;
  return owners_[rank]
      .visits.try_emplace({event.block, event.mode()}, threads_)
      .first->second;
}

Visits::Barrier& Visits::BarrierAt(const SyncObject& object) {
  const auto found = std::ranges::find(barriers_, object, &Barrier::object);
  return found != barriers_.end() ? *found
                                  : barriers_.emplace_back(Barrier{object});
}

}  // namespace mgpu::sim::kernel
