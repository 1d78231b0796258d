#include "sim/machine/undefined/tracker.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "sim/machine/block.h"
#include "sim/machine/launch_context.h"
#include "sim/machine/scalar_call.h"
#include "sim/machine/vector_ops.h"

namespace mgpu::sim::undefined {
namespace {

// Whether any operand that is wholly undefined leaves the result so. That goes
// for floats whatever the other operands are, since garbage may be a NaN.
bool IsStrict(const VectorOp& op) {
  using enum VectorOpcode;
  constexpr LaneType kFloats = LaneType::kF32 | LaneType::kF64;
  if (op.opcode == kAdd || op.opcode == kSubtract) {
    return (op.types | LaneType::kF16x2) != op.types &&
           (op.types | LaneType::kBf16x2) != op.types;
  }
  return (op.types | kFloats) == kFloats && op.opcode > kAdd &&
         op.opcode <= kLog2;
}

bool AddsIntegerProduct(const VectorOp& op) {
  using enum LaneType;
  constexpr LaneType kIntegers = kU16 | kU32 | kU64 | kS16 | kS32 | kS64;
  return op.opcode == VectorOpcode::kMultiplyAdd &&
         (op.types | kIntegers) == kIntegers;
}

template <typename T>
LaneMask FindZeros(Block& block, RegisterSlot slot, T bits) {
  const T* lanes = block.Read<T>(slot);
  LaneMask zeros;
  for (uint32_t chunk : SetBits(block.flow().active_chunks())) {
    uint32_t here = 0;
    for (uint32_t i = 0; i < kChunkLanes; ++i) {
      here |= uint32_t{(lanes[chunk * kChunkLanes + i] & bits) == 0} << i;
    }
    zeros.set_chunk(chunk, here);
  }
  return zeros & block.active();
}

void WatchDivisor(Block& block, const Op& op) {
  const uint64_t bits = op.payload_as<ScalarCall>().sources[1].mask();
  const Register& divisor = block[op.b];
  if (divisor.form == Form::kUniform && (divisor.affine.base & bits) != 0) {
    return;
  }
  const LaneMask zeros = divisor.width == Width::k64
                             ? FindZeros<uint64_t>(block, op.b, bits)
                             : FindZeros<uint32_t>(block, op.b, bits);
  zeros.ForEach([&](uint32_t lane) {
    block.undefined()->Introduce(lane, {.op = &op,
                                        .lane = static_cast<uint16_t>(lane),
                                        .kind = Cause::Kind::kDivision,
                                        .computed = true});
  });
}

}  // namespace

const Op* RunUnwritten(Block& block, const Op* op) {
  block.WriteUniform(op->d, 0);
  if (Tracker* tracker = block.undefined()) {
    tracker->Introduce(block.active(), {});
  }
  return op + 1;
}

const Op* RunNewFrame(Block& block, const Op* op) {
  if (Tracker* tracker = block.undefined()) {
    tracker->OnNewLocal(op->immediate, block[op->a].affine.base,
                        block.active());
  }
  return op + 1;
}

const Op* RunDivision(Block& block, const Op* op) {
  if (block.undefined() != nullptr && !block.rehearsing()) {
    WatchDivisor(block, *op);
  }
  return std::bit_cast<Handler>(op->immediate)(block, op);
}

void Tracker::Bind() {
  rehearsal_.Bind();
  ClearRegisters();
  is_undefined_.resize(block_.launch().code->slots.size());
}

void Tracker::ClearRegisters() {
  choosing_.clear();
  for (RegisterSlot slot = 0; busy(); ++slot) {
    if (std::exchange(is_undefined_[slot], 0) == 0) continue;
    registers_[slot].Clear();
    --undefined_registers_;
  }
}

void Tracker::Start() {
  ClearRegisters();
  reads_.clear();
  introduced_.Clear();
  BlockObserver* observer = block_.observer();
  memory_.Start(block_.shape().lanes, block_.launch().code->frame_bytes,
                observer != nullptr ? observer->FollowValues(*this) : nullptr);
}

void Tracker::Introduce(uint32_t lane, const Cause& cause) {
  introduced_.Set(lane, {UINT64_MAX, cause});
  block_.Follow();
}

void Tracker::Introduce(const LaneMask& lanes, const Cause& cause) {
  introduced_.SetAll(lanes, {UINT64_MAX, cause});
  block_.Follow();
}

bool Tracker::AnyUndefined(std::span<const RegisterSlot> slots) const {
  return std::ranges::any_of(slots, [&](RegisterSlot slot) {
    return is_undefined_[slot] != 0 &&
           !(registers_[slot].lanes() & block_.active()).empty();
  });
}

Value Tracker::Input(const Op& op, size_t index, uint32_t lane) const {
  Value value = registers_[op.inputs[index]].Get(lane);
  if (value.cause.op == nullptr) value.cause.op = &op;
  return value;
}

// One fault gives one finding, so what has been used counts as defined.
void Tracker::UseInputs(std::span<const RegisterSlot> slots, Use use,
                        const Op& op) {
  for (RegisterSlot slot : slots) {
    RegisterShadow& shadow = registers_[slot];
    (shadow.lanes() & block_.active()).ForEach([&](uint32_t lane) {
      uses_.Add(use, lane, shadow.At(lane).cause);
    });
    shadow.Clear(block_.active());
  }
  uses_.Report(block_, op, memory_.observed());
}

void Tracker::Branch(const Op& op) {
  if (op.run != block_.launch().code->vectors->branch_forward ||
      op.payload == nullptr) {
    return UseInputs(op.inputs, Use::kBranch, op);
  }
  Choosing& choosing = choosing_.emplace_back();
  choosing.join = &op.payload_as<Join>();
  choosing.conditions.Take(registers_[op.a], block_.active(),
                           [&](Value& value) {
                             value.cause.computed = true;
                             if (value.cause.op == nullptr)
                               value.cause.op = &op;
                           });
}

// What either path could have changed is undefined where they meet.
void Tracker::FinishChoices(const Op& op) {
  for (auto& [join, conditions] : choosing_) {
    if (join->op != &op) continue;
    const LaneMask lanes = conditions.lanes() & block_.active();
    for (RegisterSlot slot : join->chosen) {
      const uint64_t bits = BitsOf(block_[slot].width);
      registers_[slot].Clear(lanes);
      registers_[slot].Take(conditions, lanes,
                            [=](Value& value) { value.bits = bits; });
      Recount(slot);
    }
    conditions.Clear(lanes);
  }
  std::erase_if(choosing_, [](const Choosing& choosing) {
    return choosing.conditions.lanes().empty();
  });
}

const Op* Tracker::Run(const Op* op) {
  if (!choosing_.empty()) FinishChoices(*op);
  const bool involved = AnyUndefined(op->inputs) || AnyUndefined(op->outputs);
  if (involved) Before(*op);
  const uint64_t follows = block_.follows();
  const Op* next = op->run(block_, op);
  if (involved) {
    After(*op);
  } else if (block_.follows() != follows) {
    CatchUp(*op);
  }
  return next;
}

void Tracker::CatchUp(const Op& op) {
  if (registers_.size() < is_undefined_.size()) {
    registers_.resize(is_undefined_.size());
  }
  Before(op);
  After(op);
}

void Tracker::Before(const Op& op) {
  if (results_.size() < op.outputs.size()) results_.resize(op.outputs.size());
  for (size_t i = 0; i < op.outputs.size(); ++i) results_[i].Clear();
  places_.clear();
  prepared_ = false;
  if (!AnyUndefined(op.inputs)) return;
  switch (op.dataflow) {
    case Dataflow::kUses:
      return UseInputs(op.inputs, Use::kOperand, op);
    case Dataflow::kMeets:
      return UseInputs(op.inputs.first(1), Use::kOperand, op);
    case Dataflow::kBranches:
      return Branch(op);
    case Dataflow::kLoads:
    case Dataflow::kStores:
    case Dataflow::kUpdates:
      UseInputs(op.inputs.first(1), Use::kAddress, op);
      return FindPlaces(op);
    case Dataflow::kInLane:
      if (TakeShortcut(op)) return;
      [[fallthrough]];
    case Dataflow::kMoves:
    case Dataflow::kInWave:
      rehearsal_.Prepare(op, registers_);
      prepared_ = true;
      return;
    case Dataflow::kNone:
      return;
  }
}

// The commonest ops need no rehearsal.
bool Tracker::TakeShortcut(const Op& op) {
  const std::span<const VectorOp> known =
      block_.launch().code->vectors->elementwise;
  const auto [entry, is_new] = vector_ops_.try_emplace(op.run);
  if (is_new) {
    const auto at = std::ranges::find(known, op.run, &VectorOp::run);
    if (at != known.end()) entry->second = &*at;
  }
  const VectorOp* found = entry->second;
  if (found == nullptr) return false;
  const LaneMask& active = block_.active();
  RegisterShadow& result = results_.front();
  if (found->opcode == VectorOpcode::kCopy) {
    result.Take(registers_[op.a], active);
    return true;
  }
  if (found->opcode == VectorOpcode::kSelect) {
    if (AnyUndefined(op.inputs.last(1))) return false;
    const LaneMask& holds = block_.ReadPredicate(op.c);
    result.Take(registers_[op.a], active & holds);
    result.Take(registers_[op.b], active - holds);
    return true;
  }
  // Nothing cancels an addend, whatever the factors are.
  const bool strict = IsStrict(*found);
  if (!strict && !AddsIntegerProduct(*found)) return false;
  const uint64_t bits = BitsOf(block_[op.d].width);
  const auto spoil = [&](Value& value) {
    value.bits = bits;
    value.cause.computed = true;
    if (value.cause.op == nullptr) value.cause.op = &op;
  };
  LaneMask any;
  for (RegisterSlot slot : op.inputs) {
    const RegisterShadow& input = registers_[slot];
    if (is_undefined_[slot] == 0) continue;
    any |= input.lanes() & active;
    if ((!strict && slot != op.c) || any == result.lanes()) continue;
    result.Take(
        input,
        input.WithAll(BitsOf(block_[slot].width), active - result.lanes()),
        spoil);
  }
  if (any == result.lanes()) return true;
  result.Clear();
  return false;
}

void Tracker::After(const Op& op) {
  if (!block_.failed()) {
    if (op.dataflow == Dataflow::kLoads) {
      AfterLoad(op);
    } else if (op.dataflow == Dataflow::kStores) {
      AfterStore(op);
    } else if (op.dataflow == Dataflow::kUpdates) {
      AfterAtomic(op);
    } else if (prepared_ || !reads_.empty()) {
      Rehearse(op);
    }
    SetOutputs(op);
  }
  uses_.Report(block_, op, memory_.observed());
  reads_.clear();
  introduced_.Clear();
}

void Tracker::Rehearse(const Op& op) {
  const bool can_rehearse =
      op.dataflow == Dataflow::kMoves || op.dataflow == Dataflow::kInWave;
  const std::optional<Cause> read = JudgeReads(op, !can_rehearse);
  if (!prepared_) {
    if (!read || !can_rehearse) return;
    rehearsal_.Prepare(op, registers_);
  }
  rehearsal_.Run(read, std::span(results_).first(op.outputs.size()));
  if (rehearsal_.faulted()) {
    const uint32_t lane = block_.active().Lowest();
    return uses_.Add(Use::kAddress, lane, rehearsal_.CauseNear(lane));
  }
  for (const auto& [place, value] : rehearsal_.stored()) Store(place, value);
}

void Tracker::SetOutputs(const Op& op) {
  if (!introduced_.lanes().empty()) {
    RegisterShadow& first = results_.front();
    const uint64_t bits = BitsOf(block_[op.d].width);
    first.Take(introduced_, introduced_.lanes() - first.lanes(),
               [=](Value& value) { value.bits = bits; });
  }
  for (size_t i = 0; i < op.outputs.size(); ++i) {
    RegisterShadow& shadow = registers_[op.outputs[i]];
    if (!block_.MustKeep(block_[op.outputs[i]]) ||
        (shadow.lanes() - block_.active()).empty()) {
      std::swap(shadow, results_[i]);
    } else {
      shadow.Clear(block_.active());
      shadow.Take(results_[i], block_.active());
    }
    Recount(op.outputs[i]);
  }
}

void Tracker::Recount(RegisterSlot slot) {
  const uint8_t is_undefined = !registers_[slot].lanes().empty();
  undefined_registers_ +=
      is_undefined - std::exchange(is_undefined_[slot], is_undefined);
}

}  // namespace mgpu::sim::undefined
