#include "sim/check/kernel/uses/block_uses.h"

#include <utility>

#include "sim/kernel/use_graph.h"

namespace mgpu::sim::kernel {

BlockUses::BlockUses(RacingLoads& loads, const ThreadOrder& order)
    : loads_(loads),
      order_(order),
      transient_(loads.launch().kernel->uses->transient_gates),
      gates_(loads.launch().kernel->uses->gates, loads.launch().block.Volume()),
      before_barrier_(gates_),
      reads_(loads.launch().block),
      last_gates_(gates_) {}

void BlockUses::AddOtherReaders(const Access& access, const AccessRecord& event,
                                std::vector<Conflict>& conflicts) {
  const bool loads = loads_.MayDiscard(event);
  RacingWrites writes;
  for (const Conflict& conflict : conflicts) {
    if (loads) {
      writes.Add(conflict, conflict.earlier);
    } else if (loads_.MayDiscard(conflict.earlier.event)) {
      writes.Add(conflict, conflict.later);
    }
  }
  if (writes.empty()) return;
  had_conflict_ = true;
  writes.Sort();
  if (!loads) {
    reads_.Meet(access, writes, order_, conflicts);
    if (access.buffer != nullptr) {
      loads_.MeetEndedBlocks(access, writes, order_, conflicts);
    }
    return;
  }
  const Index3& block = loads_.launch().block;
  access.lanes->ForEach([&](uint32_t lane) {
    const uint64_t offset = access.affine != nullptr
                                ? access.affine->At(block.Position(lane))
                                : access.offsets[lane];
    writes.Meet({event, lane}, {offset, offset + access.size},
                /*reads_later=*/true, order_, conflicts);
  });
}

void BlockUses::OnBarrier() {
  if (transient_.empty()) return;
  if (std::exchange(had_conflict_, false)) {
    loads_.OnBarrier(order_.block(), gates_);
  }
  gates_.MoveTo(before_barrier_, transient_);
}

void BlockUses::OnEnd() {
  OnBarrier();
  before_barrier_.MoveTo(gates_, transient_);
  if (last_outcome_ == RacingLoads::kRunning || gates_ != last_gates_) {
    last_outcome_ = loads_.Keep(gates_, reads_);
  }
  loads_.OnEnd(order_.block(), gates_, last_outcome_);
  std::swap(gates_, last_gates_);
  gates_.Clear();
  reads_.Clear();
}

}  // namespace mgpu::sim::kernel
