#include "sim/ptx/isa/simt/barrier.h"

#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include "sim/machine/block.h"
#include "sim/machine/wave_rendezvous.h"
#include "sim/ptx/isa/families.h"
#include "sim/ptx/isa/simt/aligned_barrier.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/lower/function_builder.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

using enum Type;

constexpr uint32_t kNamedBarriers = 16;

// An op's inputs are the barrier's number, its count of threads, which is 0 for
// all of them, and for a reduction the predicate. Its payload is an
// `AlignedBarrier`, or null.
class NamedBarriers : public BlockExtension {
 public:
  // What a reduction saw.
  struct Tally {
    uint32_t true_threads = 0;
    uint32_t threads = 0;
  };

  const Op* Arrive(Block& block, const Op* op, bool waits) {
    const LaneMask trues =
        op->inputs.size() > 2 ? block.ReadPredicate(op->c) : LaneMask();
    if (op->payload != nullptr) {
      AlignedBarrier::CheckNoneSkipping(block, {op, block.active().Lowest()});
    }
    LaneMask released = waits ? LaneMask() : block.active();
    for (uint32_t warp : SetBits(kWarps.WavesIn(block.active()))) {
      const LaneMask lanes = block.active() & kWarps.Mask(warp);
      const uint32_t first = lanes.Lowest();
      const uint32_t id = block.ReadLane(op->a, first);
      const uint32_t count = block.ReadLane(op->b, first);
      if (id >= kNamedBarriers || count % kWarpLanes != 0) {
        block.Fail(
            *op, first, Kind::kInvalidArgument,
            Format("barrier {} for {} threads does not exist", id, count),
            Format("Use a number below {}, and a multiple of {} threads.",
                   kNamedBarriers, kWarpLanes),
            "reached");
        return op;
      }
      if (barriers_.size() <= id) barriers_.resize(id + 1);
      Barrier& barrier = barriers_[id];
      if (op->payload != nullptr && barrier.aligned.op == nullptr) {
        barrier.aligned = {op, first};
      } else if (op->payload != nullptr) {
        AlignedBarrier::CheckSame(block, barrier.aligned, {op, first});
      }
      barrier.count = count;
      barrier.gathering |= lanes;
      barrier.trues |= trues & lanes;
      if (waits) {
        barrier.waiting |= lanes;
      } else {
        block.flow().NoteProgress();
        if (block.observer() != nullptr)
          block.observer()->OnArrive(Object(block, id), lanes);
      }
      released |= Advance(block, id, warp);
    }
    return Release(block, op, released);
  }

  void OnExit(Block& block) override {
    LaneMask released;
    for (uint32_t id = 0; id < barriers_.size(); ++id) {
      for (uint32_t warp : SetBits(kWarps.WavesIn(barriers_[id].gathering))) {
        released |= Advance(block, id, warp);
      }
      if (IsFull(block, barriers_[id])) released |= Complete(block, id);
    }
    if (!released.empty()) block.flow().Wake(released);
  }

  const Tally& tally(uint32_t warp) const { return tallies_[warp]; }

 private:
  // As on a GPU, a warp counts as 32 threads once all its live ones have come.
  struct Barrier {
    uint32_t count = 0;
    uint32_t warps = 0;
    LaneMask gathering;  // In warps that do not count yet.
    LaneMask counted;
    LaneMask waiting;
    LaneMask trues;
    AlignedBarrier::Arrival aligned;  // The first that is.
  };

  static SyncObject Object(const Block& block, uint32_t id) {
    return {SyncObject::Kind::kNamedBarrier, block.info().rank, id};
  }

  static bool IsFull(Block& block, const Barrier& barrier) {
    if (barrier.warps == 0) return false;
    if (barrier.count != 0 && barrier.warps * kWarpLanes >= barrier.count)
      return true;
    // A barrier for the whole block does not wait for threads that have exited.
    return (barrier.count == 0 ||
            barrier.count == block.shape().padded_lanes) &&
           (block.flow().live() - barrier.counted).empty();
  }

  // Counts `warp` if it is whole. Returns the lanes that this releases.
  LaneMask Advance(Block& block, uint32_t id, uint32_t warp) {
    Barrier& barrier = barriers_[id];
    const uint32_t come = kWarps.Get(barrier.gathering, warp);
    if ((kWarps.Get(block.flow().live(), warp) & ~come) != 0) return {};
    kWarps.Set(barrier.gathering, warp, 0);
    barrier.counted |= kWarps.Mask(warp, come);
    ++barrier.warps;
    return IsFull(block, barrier) ? Complete(block, id) : LaneMask();
  }

  LaneMask Complete(Block& block, uint32_t id) {
    Barrier& barrier = barriers_[id];
    if (barrier.aligned.op != nullptr) {
      AlignedBarrier::CheckNoneSkipped(block,
                                       std::exchange(barrier.aligned, {}));
    }
    const LaneMask released = barrier.waiting & barrier.counted;
    const Tally tally = {(barrier.trues & released).Count(), released.Count()};
    for (uint32_t warp : SetBits(kWarps.WavesIn(released)))
      tallies_[warp] = tally;
    if (BlockObserver* observer = block.observer()) {
      if (released == block.flow().live() && released == barrier.counted) {
        observer->OnBlockBarrier();
      } else {
        const SyncObject object = Object(block, id);
        if (!released.empty()) observer->OnArrive(object, released);
        observer->OnComplete(object);
        if (!released.empty()) observer->OnWait(object, released);
      }
    }
    barrier.waiting -= released;
    barrier.trues -= released;
    barrier.counted = {};
    barrier.warps = 0;
    return released;
  }

  std::vector<Barrier> barriers_;
  std::array<Tally, kMaxWarps> tallies_;
};

// The barrier of each block in a bundle, which has no other.
class BundleBarriers : public BlockExtension {
 public:
  const Op* Arrive(Block& block, const Op* op) {
    waiting_ |= block.active();
    return Release(block, op, TakeReleased(block));
  }

  void OnExit(Block& block) override {
    const LaneMask released = TakeReleased(block);
    if (!released.empty()) block.flow().Wake(released);
  }

 private:
  LaneMask TakeReleased(Block& block) {
    const LaneMask missing = block.flow().live() - waiting_;
    uint64_t incomplete = 0;  // A bit for each block.
    for (const BlockShape::Segment& row : block.shape().segments) {
      if ((missing.chunk(row.chunk) & row.mask) != 0) {
        incomplete |= uint64_t{1} << row.y;
      }
    }
    LaneMask released = waiting_;
    for (const BlockShape::Segment& row : block.shape().segments) {
      if ((incomplete >> row.y & 1) != 0) {
        released.set_chunk(row.chunk, released.chunk(row.chunk) & ~row.mask);
      }
    }
    waiting_ -= released;
    return released;
  }

  LaneMask waiting_;
};

template <bool kWaits>
const Op* RunArrive(Block& block, const Op* op) {
  return block.Extension<NamedBarriers>().Arrive(block, op, kWaits);
}

// For a barrier that is known to be valid, and for all threads.
const Op* RunBlockBarrier(Block& block, const Op* op) {
  if (block.bundled() > 1) {
    return block.flow().converged()
               ? op + 1
               : block.Extension<BundleBarriers>().Arrive(block, op);
  }
  if (!block.flow().converged()) return RunArrive<true>(block, op);
  if (!block.flow().complete() && op->payload != nullptr) {
    AlignedBarrier::CheckNoneSkipped(block, {op, block.active().Lowest()});
  }
  if (block.observer() != nullptr) block.observer()->OnBlockBarrier();
  return op + 1;
}

enum class Reduction { kPopc, kAnd, kOr };

void RunCollect(Block& block, const Op& op) {
  const auto reduction = op.payload_as<Reduction>();
  const NamedBarriers& barriers = block.Extension<NamedBarriers>();
  if (reduction == Reduction::kPopc) {
    uint32_t* counts = block.Write<uint32_t>(op.d);
    return block.active().ForEach([&](uint32_t lane) {
      counts[lane] = barriers.tally(lane / kWarpLanes).true_threads;
    });
  }
  LaneMask result;
  for (uint32_t warp : SetBits(kWarps.WavesIn(block.active()))) {
    const auto [trues, threads] = barriers.tally(warp);
    const bool holds =
        reduction == Reduction::kAnd ? trues == threads : trues != 0;
    kWarps.Set(result, warp, holds ? kWholeWarp : 0);
  }
  block.WritePredicate(op.d, result);
}

// The payload of a barrier whose number is operand `number`.
const AlignedBarrier* PayloadOf(Decoder& d, size_t number, bool aligned,
                                bool has_count) {
  const Operand& id = d.Operand(number);
  if (!aligned || has_count || id.kind != OperandKind::kInteger ||
      id.value != 0) {
    return nullptr;
  }
  return d.Keep(
      AlignedBarrier(d.module(), d.builder().function(), d.instruction()));
}

void DecodeReduction(Decoder& d, bool aligned) {
  const auto reduction =
      static_cast<Reduction>(d.RequireOneOf({"popc", "and", "or"}));
  const Type type =
      d.RequireType({reduction == Reduction::kPopc ? kU32 : kPred});
  const bool has_count = d.operand_count() > 3;
  const std::vector inputs = {
      d.Source(1, kU32), has_count ? d.Source(2, kU32) : d.Constant(0, kU32),
      d.Source(has_count ? 3 : 2, kPred)};
  d.builder().Close({.run = RunArrive<true>,
                     .role = Node::Role::kWait,
                     .inputs = Ids(inputs),
                     .payload = PayloadOf(d, 1, aligned, has_count)});
  d.Emit<RunCollect>({d.Target(0, type)}, {}, d.Keep(reduction));
}

void DecodeBarrier(Decoder& d) {
  enum { kSync, kArrive, kRed };
  d.Take("cta");
  const bool aligned = d.Take("aligned") || d.instruction().opcode == "bar";
  const size_t form = d.RequireOneOf({"sync", "arrive", "red"});
  if (form == kRed) return DecodeReduction(d, aligned);
  if (form == kArrive) d.ConvergeWarps();
  const bool has_count = form == kArrive || d.operand_count() > 1;
  const std::vector inputs = {
      d.Source(0, kU32), has_count ? d.Source(1, kU32) : d.Constant(0, kU32)};
  const bool plain = !has_count && d.Operand(0).kind == OperandKind::kInteger &&
                     d.Operand(0).value < kNamedBarriers;
  const Handler sync = plain ? RunBlockBarrier : RunArrive<true>;
  d.builder().Close({.run = form == kArrive ? RunArrive<false> : sync,
                     .role = Node::Role::kWait,
                     .inputs = Ids(inputs),
                     .payload = PayloadOf(d, 0, aligned, has_count)});
}

constexpr Opcode kOpcodes[] = {
    {"bar", "`.sync`, `.arrive`, `.red`; 16 named barriers", DecodeBarrier},
    {"barrier", "as `bar`, `.aligned` or not", DecodeBarrier},
};

}  // namespace

bool IsBlockBarrier(const Node& node) {
  return node.run == RunBlockBarrier && node.payload != nullptr;
}

Family BarrierFamily() { return {"Barriers", kOpcodes}; }

}  // namespace mgpu::sim::ptx
