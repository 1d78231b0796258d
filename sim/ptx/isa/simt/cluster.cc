#include <algorithm>
#include <memory>
#include <utility>

#include "sim/machine/block.h"
#include "sim/machine/wave_rendezvous.h"
#include "sim/ptx/isa/families.h"
#include "sim/ptx/lower/function_builder.h"

namespace mgpu::sim::ptx {
namespace {

constexpr SyncObject kObject = {.kind = SyncObject::Kind::kClusterBarrier};

// One block's part of its cluster's barrier.
class ClusterBarrier : public BlockExtension {
 public:
  const Op* Arrive(Block& block, const Op* op) {
    // Each block must have its part, to hear of its exits.
    for (const auto& peer : block.cluster()) peer->Extension<ClusterBarrier>();
    arrived_ |= block.active();
    may_pass_ -= block.active();
    if (block.observer() != nullptr)
      block.observer()->OnScopedArrive(kObject, block.active(),
                                       op->payload_as<Ordering>());
    block.flow().NoteProgress();
    CompleteIfFull(block);
    return op + 1;
  }

  const Op* Wait(Block& block, const Op* op) {
    waiting_ |= block.active();
    return Release(block, op, Pass(block));
  }

  void OnExit(Block& block) override { CompleteIfFull(block); }

 private:
  static void CompleteIfFull(Block& block) {
    bool any = false;
    for (const auto& peer : block.cluster()) {
      const LaneMask& arrived = peer->Extension<ClusterBarrier>().arrived_;
      if (!(peer->flow().live() - arrived).empty()) return;
      any |= !arrived.empty();
    }
    if (!any) return;
    if (block.observer() != nullptr) block.observer()->OnComplete(kObject);
    for (const auto& peer : block.cluster()) {
      auto& part = peer->Extension<ClusterBarrier>();
      part.may_pass_ |= std::exchange(part.arrived_, {});
      peer->flow().Wake(part.Pass(*peer));
    }
  }

  LaneMask Pass(Block& block) {
    const LaneMask passing = waiting_ & may_pass_;
    waiting_ -= passing;
    may_pass_ -= passing;
    if (block.observer() != nullptr && !passing.empty()) {
      block.observer()->OnWait(kObject, passing);
    }
    return passing;
  }

  LaneMask arrived_;   // In the current phase.
  LaneMask may_pass_;  // The phase in which they arrived is complete.
  LaneMask waiting_;
};

const Op* RunArrive(Block& block, const Op* op) {
  return block.Extension<ClusterBarrier>().Arrive(block, op);
}

const Op* RunWait(Block& block, const Op* op) {
  return block.Extension<ClusterBarrier>().Wait(block, op);
}

void DecodeClusterBarrier(Decoder& d) {
  const bool waits = d.RequireOneOf({"arrive", "wait"}) == 1;
  Ordering ordering{MemoryScope::kCluster};
  if (waits) {
    d.Take("acquire");
  } else {
    ordering.release = d.TakeOneOf({"release", "relaxed"}) != 1;
  }
  d.Take("aligned");
  d.builder().Close({.run = waits ? RunWait : RunArrive,
                     .role = Node::Role::kWait,
                     .payload = d.Keep(ordering)});
}

constexpr Opcode kOpcodes[] = {
    {"barrier.cluster", "`.arrive`, `.wait`", DecodeClusterBarrier},
};

}  // namespace

Family ClusterFamily() { return {"Cluster barriers", kOpcodes}; }

}  // namespace mgpu::sim::ptx
