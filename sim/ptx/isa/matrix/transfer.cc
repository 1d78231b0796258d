#include "sim/ptx/isa/matrix/transfer.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "runtime/kind.h"
#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"
#include "sim/machine/block.h"
#include "sim/machine/memory.h"
#include "sim/ptx/isa/matrix/collective.h"
#include "sim/ptx/isa/matrix/element.h"
#include "sim/ptx/isa/matrix/fragment.h"
#include "sim/ptx/lower/decoder.h"

namespace mgpu::sim::ptx {
namespace {

constexpr int kLargestUnit = 16;

// Copies between one warp's lanes of a register and its lines.
using MoveFunction = void (*)(std::span<const uint16_t> offsets,
                              const std::byte* from, std::byte* to);

struct FragmentPlan {
  Request request;
  uint32_t line_lanes;  // The threads of a warp that access a line.
  int element_bits;
  int register_bytes;
  bool strided;
  MoveFunction move;
  // For each register, where each unit of the warp's lanes is in the lines.
  std::vector<std::vector<uint16_t>> offsets;
};

// The lines of every warp, each at the place of the thread that accesses it.
struct Staging : BlockExtension {
  std::byte* Reserve(const Block& block, const FragmentPlan& plan) {
    const size_t size = size_t{block.shape().padded_lanes} * plan.request.size;
    if (bytes.size() < size) bytes.resize(size);
    return bytes.data();
  }

  std::vector<std::byte> bytes;
};

template <bool kStore, size_t kUnit>
void Move(std::span<const uint16_t> offsets, const std::byte* from,
          std::byte* to) {
  const size_t count = offsets.size();
#pragma GCC unroll 8
  for (size_t i = 0; i < count; ++i) {
    std::memcpy(to + (kStore ? offsets[i] : i * kUnit),
                from + (kStore ? i * kUnit : offsets[i]), kUnit);
  }
}

template <bool kStore>
MoveFunction MoveFunctionFor(int unit) {
  if (unit == 1) return Move<kStore, 1>;
  if (unit == 2) return Move<kStore, 2>;
  if (unit == 4) return Move<kStore, 4>;
  return unit == 8 ? Move<kStore, 8> : Move<kStore, kLargestUnit>;
}

// The addresses of the lines, and the threads that access them.
class Lines {
 public:
  // Returns false if the block faulted.
  bool Find(Block& block, const Op& op, uint32_t warps) {
    const auto& plan = op.payload_as<FragmentPlan>();
    const auto* given = block.Read<uint64_t>(op.inputs[0]);
    for (const uint32_t warp : SetBits(warps)) {
      kWarps.Set(lanes_, warp, plan.line_lanes);
    }
    addresses_ = plan.strided ? computed_.data() : given;
    if (!plan.strided) return true;
    const auto* strides = block.Read<uint32_t>(op.inputs[1]);
    for (const uint32_t warp : SetBits(warps)) {
      const uint32_t first = warp * kWarpLanes;
      const uint64_t base = given[first];
      const uint32_t stride = strides[first];
      const int64_t step =
          int64_t{static_cast<int32_t>(stride)} * plan.element_bits / 8;
      uint64_t differences = 0;
      for (uint32_t i = 0; i < kWarpLanes; ++i) {
        differences |=
            (given[first + i] ^ base) | (strides[first + i] ^ stride);
        computed_[first + i] = base + i * step;
      }
      if (differences != 0) {
        block.Fail(op, first, Kind::kInvalidArgument,
                   "the threads of a warp give wmma different addresses or "
                   "strides",
                   "All 32 must name the same matrix.");
        return false;
      }
    }
    return true;
  }

  const LaneMask& lanes() const { return lanes_; }
  const uint64_t* addresses() const { return addresses_; }

 private:
  LaneMask lanes_;
  const uint64_t* addresses_ = nullptr;
  std::array<uint64_t, kMaxLanes> computed_;
};

void SynchronizeWarps(Block& block) {
  if (BlockObserver* observer = block.observer()) {
    observer->OnWaveSync(block.active());
  }
}

void RunLoad(Block& block, const Op& op) {
  const auto& plan = op.payload_as<FragmentPlan>();
  const uint32_t warps = WholeWarps(block, op);
  Lines lines;
  if (warps == 0 || !lines.Find(block, op, warps)) return;
  std::byte* staged = block.Extension<Staging>().Reserve(block, plan);
  SynchronizeWarps(block);
  if (!block.memory().Load(op, plan.request, lines.lanes(), lines.addresses(),
                           staged)) {
    return;
  }
  SynchronizeWarps(block);
  for (size_t i = 0; i < op.outputs.size(); ++i) {
    auto* lanes =
        plan.register_bytes == 8
            ? reinterpret_cast<std::byte*>(block.Write<uint64_t>(op.outputs[i]))
            : reinterpret_cast<std::byte*>(
                  block.Write<uint32_t>(op.outputs[i]));
    for (const uint32_t warp : SetBits(warps)) {
      const size_t first = warp * kWarpLanes;
      plan.move(plan.offsets[i], staged + first * plan.request.size,
                lanes + first * plan.register_bytes);
    }
  }
}

void RunStore(Block& block, const Op& op) {
  const auto& plan = op.payload_as<FragmentPlan>();
  const uint32_t warps = WholeWarps(block, op);
  Lines lines;
  if (warps == 0 || !lines.Find(block, op, warps)) return;
  std::byte* staged = block.Extension<Staging>().Reserve(block, plan);
  const std::span<const RegisterSlot> registers =
      op.inputs.last(plan.offsets.size());
  for (size_t i = 0; i < registers.size(); ++i) {
    const auto* lanes = plan.register_bytes == 8
                            ? reinterpret_cast<const std::byte*>(
                                  block.Read<uint64_t>(registers[i]))
                            : reinterpret_cast<const std::byte*>(
                                  block.Read<uint32_t>(registers[i]));
    for (const uint32_t warp : SetBits(warps)) {
      const size_t first = warp * kWarpLanes;
      plan.move(plan.offsets[i], lanes + first * plan.register_bytes,
                staged + first * plan.request.size);
    }
  }
  SynchronizeWarps(block);
  if (block.memory().Store(op, plan.request, lines.lanes(), lines.addresses(),
                           staged)) {
    SynchronizeWarps(block);
  }
}

// Returns where byte `index` of a warp's lanes of `part` is in the lines.
uint16_t OffsetOf(const TransferForm& form, int register_bytes,
                  const Part& part, int index) {
  const int lane = index / register_bytes;
  const int row = part.row + lane / 4;
  const int in_row = (part.column + lane % 4 * part.step) * register_bytes +
                     index % register_bytes;
  if (!form.transposed) return row * form.line_bytes + in_row;
  const int size = BitsOf(form.type) / 8;
  return in_row / size * form.line_bytes + row * size + in_row % size;
}

}  // namespace

void EmitTransfer(Decoder& d, const TransferForm& form, Value address,
                  std::optional<Value> stride) {
  const int register_bytes = form.type == Element::kF64 ? 8 : 4;
  // The most bytes that are neighbours both in a register and in a line.
  int unit = form.layout.front().step == 1 ? kLargestUnit : register_bytes;
  if (form.transposed) unit = BitsOf(form.type) / 8;
  FragmentPlan plan = {
      .request = {.site = d.AddSite({.kind = form.store ? AccessKind::kStore
                                                        : AccessKind::kLoad}),
                  .space = form.space,
                  .size = static_cast<uint32_t>(form.line_bytes),
                  .alignment = static_cast<uint32_t>(form.alignment)},
      .line_lanes = kWholeWarp >> (kWarpLanes - form.lines),
      .element_bits = BitsOf(form.type),
      .register_bytes = register_bytes,
      .strided = stride.has_value(),
      .move = form.store ? MoveFunctionFor<true>(unit)
                         : MoveFunctionFor<false>(unit)};
  for (const Part& part : form.layout) {
    std::vector<uint16_t>& offsets = plan.offsets.emplace_back();
    for (int byte = 0; byte < 32 * register_bytes; byte += unit) {
      offsets.push_back(OffsetOf(form, register_bytes, part, byte));
    }
  }

  std::vector<Value> inputs = {address};
  if (stride) inputs.push_back(*stride);
  if (form.store) {
    AppendSources(d, 1, form.type, form.layout.size(), inputs);
    d.Emit<RunStore>({}, inputs, d.Keep(std::move(plan)), Dataflow::kMoves);
  } else {
    d.Emit<RunLoad>(FragmentTargets(d, 0, form.type, form.layout.size()),
                    inputs, d.Keep(std::move(plan)), Dataflow::kMoves);
  }
}

}  // namespace mgpu::sim::ptx
