#include "sim/check/kernel/history/visits.h"

#include <algorithm>

namespace mgpu::sim::kernel {

void Visits::Clear() {
  any_ = false;
  for (Owner& owner : owners_) owner = {};
  barriers_.clear();
}

void Visits::Add(uint32_t rank, const AsyncAccess& visit) {
  any_ = true;
  owners_[rank].visits[{visit.event.block, visit.thread, visit.event.mode()}] =
      visit;
}

void Visits::OnPoll(uint32_t rank, ByteRange bytes) {
  std::erase_if(owners_[rank].visits, [&](const auto& entry) {
    const AsyncAccess& visit = entry.second;
    return IsAtomic(visit.event.mode()) && Writes(visit.event.mode()) &&
           visit.bytes.Overlaps(bytes);
  });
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
  for (const auto& [visitor, visit] : owner.visits) {
    if (!owner.known.Knows(visit.event, visit.thread)) return visit;
  }
  return std::nullopt;
}

Visits::Barrier& Visits::BarrierAt(const SyncObject& object) {
  const auto found = std::ranges::find(barriers_, object, &Barrier::object);
  return found != barriers_.end() ? *found
                                  : barriers_.emplace_back(Barrier{object});
}

}  // namespace mgpu::sim::kernel
