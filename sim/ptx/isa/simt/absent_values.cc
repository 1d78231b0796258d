#include "sim/ptx/isa/simt/absent_values.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "sim/machine/launch_context.h"
#include "sim/memory/memory.h"
#include "sim/ptx/lower/decoder.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

bool Is(const Op& op, std::initializer_list<std::string_view> opcodes) {
  return op.source != nullptr &&
         std::ranges::count(opcodes, op.source->opcode()) != 0;
}

// Also for a float of either sign, and for either half of a packed pair.
bool MayBeZero(Block& block, const Op& op, RegisterSlot slot, uint32_t lane) {
  const uint64_t bits = block.ReadLane(slot, lane);
  if (op.source->text.find("16") != std::string_view::npos) {
    return (bits & 0x7FFF) == 0 || (bits & 0x7FFF'0000) == 0;
  }
  return bits << (block[slot].width == Width::k64 ? 1 : 33) == 0;
}

}  // namespace

AbsentValues::Cause AbsentValues::CauseOf(RegisterSlot slot,
                                          uint32_t lane) const {
  const auto found = causes_.find(slot);
  return found == causes_.end() ? Cause() : found->second[lane];
}

AbsentValues::Cause AbsentValues::FirstCause(
    std::span<const RegisterSlot> slots, uint32_t lane) const {
  for (const RegisterSlot slot : slots) {
    if (const Cause cause = CauseOf(slot, lane); cause.shuffle != nullptr) {
      return cause;
    }
  }
  return {};
}

AbsentValues::Cause AbsentValues::CauseOfResult(Block& block, const Op& op,
                                                uint32_t lane) const {
  const Cause cause = FirstCause(op.inputs, lane);
  if (cause.shuffle == nullptr ||
      Is(op, {"add", "sub", "min", "max", "xor", "neg", "abs", "cvt", "rcp",
              "sqrt", "rsqrt", "ex2", "lg2"})) {
    return cause;
  }
  const auto is_defined = [&](RegisterSlot slot) {
    return CauseOf(slot, lane).shuffle == nullptr;
  };
  if (Is(op, {"mov"})) {
    // It may pack a defined half with the other.
    const bool mixed = std::ranges::any_of(op.inputs, [&](RegisterSlot slot) {
      return is_defined(slot) && block.launch().code->slots[slot].origin.kind !=
                                     Origin::Kind::kLiteral;
    });
    return mixed ? Cause() : cause;
  }
  if (Is(op, {"selp"}) && op.inputs.size() == 3) {
    return CauseOf(block.ReadLane(op.c, lane) != 0 ? op.a : op.b, lane);
  }
  if (Is(op, {"mul", "mad", "fma", "div"}) && op.inputs.size() >= 2) {
    const bool erased =
        std::ranges::any_of(op.inputs.first(2), [&](RegisterSlot slot) {
          return is_defined(slot) && MayBeZero(block, op, slot, lane);
        });
    return erased ? FirstCause(op.inputs.subspan(2), lane) : cause;
  }
  return {};
}

void AbsentValues::Set(Block& block, RegisterSlot slot,
                       std::span<const Cause> causes) {
  std::vector<Cause>& lanes = causes_[slot];
  lanes.resize(causes.size());
  block.active().ForEach([&](uint32_t lane) { lanes[lane] = causes[lane]; });
  if (std::ranges::none_of(lanes, &Cause::shuffle)) causes_.erase(slot);
}

void AbsentValues::OnShuffle(Block& block, const Op& op,
                             std::span<const uint32_t> sources,
                             const LaneMask& absent) {
  std::vector<Cause> causes(block.shape().padded_lanes);
  block.active().ForEach([&](uint32_t lane) {
    if (absent.Has(lane)) {
      causes[lane] = {&op, lane, sources[lane]};
    } else if (block.active().Has(sources[lane])) {
      causes[lane] = CauseOf(op.a, sources[lane]);
    }
  });
  Set(block, op.d, causes);
}

void AbsentValues::BeforeOp(Block& block, const Op& op) {
  const auto is_followed = [this](RegisterSlot slot) {
    return causes_.contains(slot);
  };
  if (std::ranges::none_of(op.inputs, is_followed) &&
      std::ranges::none_of(op.outputs, is_followed)) {
    return;
  }
  // `OnShuffle` follows.
  if (Is(op, {"shfl"}) && op.outputs.size() == 2) return;
  if (Is(op, {"st", "atom", "red"}) && op.inputs.size() > 1) {
    CheckStore(block, op);
  }
  std::vector<Cause> causes(block.shape().padded_lanes);
  block.active().ForEach(
      [&](uint32_t lane) { causes[lane] = CauseOfResult(block, op, lane); });
  for (const RegisterSlot slot : op.outputs) Set(block, slot, causes);
}

void AbsentValues::CheckStore(Block& block, const Op& op) const {
  bool reported = false;
  block.active().ForEach([&](uint32_t lane) {
    const Cause cause = FirstCause(op.inputs.subspan(1), lane);
    if (reported || cause.shuffle == nullptr) return;
    const uint64_t address = block.ReadLane(op.a, lane) + op.immediate;
    reported = block.launch().memory->Find(address, 1).outcome ==
               Lookup::Outcome::kHit;
    if (!reported) return;
    block.Report(
        op, {.kind = Kind::kDivergence,
             .summary = "a result depends on a value that was shuffled from a "
                        "lane which took no part in the shuffle",
             .notes = {block.Describe(op, lane, "stored"),
                       block.Describe(*cause.shuffle, cause.lane,
                                      Format("shuffled from absent lane {}",
                                             cause.source % kWarpLanes))},
             .advice = "That lane is outside the mask, has exited, or is past "
                       "the end of the block, so its value is undefined. Drop "
                       "such values, or let every lane take part."});
  });
}

}  // namespace mgpu::sim::ptx
