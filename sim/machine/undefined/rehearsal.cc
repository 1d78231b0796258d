#include "sim/machine/undefined/rehearsal.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>

#include "sim/machine/block.h"
#include "sim/machine/undefined/tracker.h"

namespace mgpu::sim::undefined {
namespace {

constexpr uint32_t kMoveTrials = 2;
constexpr uint32_t kValueBytes = sizeof(uint64_t);
constexpr size_t kSpareBytes =
    kMaxLanes * kValueBytes + AlignedBytes::kAlignment;

// Calls `visit(lanes)` with the array of a register that is no predicate.
template <typename Visit>
void WithLanes(const Register& reg, Visit visit) {
  if (reg.width == Width::k32) return visit(reg.lanes_as<uint32_t>());
  visit(reg.lanes_as<uint64_t>());
}

}  // namespace

// As floats and as integers of any width, these are 0, NaN or -1, huge, hugely
// negative and tiny. Operands take turns, so that they also differ.
uint64_t GarbageOf(uint32_t trial, size_t index) {
  constexpr uint64_t kPatterns[] = {
      0x7B7A'7B7A'7B7A'7B7A, 0xF8F9'F8F9'F8F9'F8F9, 0x8080'8080'8080'8080,
      0x0505'0505'0505'0505, 0x4236'C5A7'3EC9'465D};
  static_assert(kMoveTrials + 1 + std::size(kPatterns) == kTrials);
  if (trial < kMoveTrials) return -uint64_t{trial};
  if (trial == kMoveTrials) return kMarker;
  return kPatterns[(trial + index) % std::size(kPatterns)];
}

RegisterSlot Rehearsal::TakeSpare(RegisterSlot like) {
  if (taken_ == spares_.size()) {
    Spare& spare = spares_.emplace_back();
    if (!spare.lanes.Reserve(kSpareBytes)) throw std::bad_alloc();
    spare.slot = block_.AddRegister(spare.lanes.data());
  }
  const RegisterSlot slot = spares_[taken_++].slot;
  block_[slot].width = block_[like].width;
  block_[slot].SetVarying();
  return slot;
}

RegisterSlot Rehearsal::CopyToSpare(RegisterSlot slot) {
  const RegisterSlot spare = TakeSpare(slot);
  const Register& from = block_.Filled(slot);
  std::memcpy(block_[spare].lanes, from.lanes,
              from.width == Width::kPredicate
                  ? sizeof(LaneMask)
                  : block_.shape().padded_lanes *
                        size_t{from.width == Width::k32 ? 4U : 8U});
  return spare;
}

void Rehearsal::Prepare(const Op& op, std::span<const RegisterShadow> shadows) {
  real_ = &op;
  taken_ = 0;
  operands_.clear();
  inputs_.clear();
  lanes_ = {};
  for (size_t i = 0; i < op.inputs.size(); ++i) {
    const RegisterSlot slot = op.inputs[i];
    const size_t first = std::ranges::find(op.inputs, slot) - op.inputs.begin();
    const LaneMask lanes = shadows[slot].lanes() & block_.active();
    if (first != i) {
      operands_.push_back(operands_[first]);
    } else if (!lanes.empty()) {
      operands_.push_back(CopyToSpare(slot));
      inputs_.push_back({operands_.back(), &shadows[slot], lanes});
      lanes_ |= lanes;
    } else {
      const bool changes = std::ranges::count(op.outputs, slot) != 0;
      operands_.push_back(changes ? CopyToSpare(slot) : slot);
    }
  }
  for (RegisterSlot slot : op.outputs) operands_.push_back(TakeSpare(slot));
  op_ = op;
  op_.SetOperands(std::span(operands_).last(op.outputs.size()),
                  std::span(operands_).first(op.inputs.size()));
}

bool Rehearsal::IsComparison() const {
  return op_.dataflow == Dataflow::kInLane && op_.inputs.size() >= 2 &&
         block_[op_.d].width == Width::kPredicate &&
         block_[op_.a].width != Width::kPredicate;
}

// Garbage hardly ever equals a given value, so a comparison has one more trial,
// in which the garbage is the other operand.
void Rehearsal::Spoil(const Input& input, size_t index) {
  const Register& reg = block_[input.spare];
  const uint64_t garbage = GarbageOf(trial_, index);
  if (reg.width == Width::kPredicate) {
    (garbage & 1) != 0 ? reg.mask() |= input.lanes : reg.mask() -= input.lanes;
    return;
  }
  const RegisterSlot other = input.spare == op_.a ? op_.b : op_.a;
  WithLanes(reg, [&](auto* values) {
    input.lanes.ForEach([&](uint32_t lane) {
      const uint64_t bits =
          trial_ == kTrials ? block_.ReadLane(other, lane) : garbage;
      values[lane] ^= (values[lane] ^ bits) & input.shadow->At(lane).bits;
    });
  });
}

void Rehearsal::RunTrial() {
  for (size_t i = 0; i < inputs_.size(); ++i) Spoil(inputs_[i], i);
  writes_ = 0;
  if (!block_.Rehearse(op_, *this)) {
    // Other ops fault only on a combination of values, as sparse products do.
    faulted_ |= op_.dataflow == Dataflow::kMoves;
    if (trial_ != 0) return;
  }
  read_bytes_.clear();
  for (size_t i = 0; i < op_.outputs.size(); ++i) {
    const Register& reg = block_.Filled(op_.outputs[i]);
    Spread* spreads = &spreads_[i * block_.shape().lanes];
    if (reg.width == Width::kPredicate) {
      lanes_.ForEach([&](uint32_t lane) {
        spreads[lane].Add(trial_, uint64_t{reg.mask().Has(lane)});
      });
      continue;
    }
    WithLanes(reg, [&](const auto* values) {
      lanes_.ForEach(
          [&](uint32_t lane) { spreads[lane].Add(trial_, values[lane]); });
    });
  }
}

void Rehearsal::Run(const std::optional<Cause>& read,
                    std::span<RegisterShadow> results) {
  read_ = read;
  if (op_.dataflow != Dataflow::kInLane) lanes_ = block_.active();
  spreads_.resize(std::max<size_t>(spreads_.size(),
                                   op_.outputs.size() * block_.shape().lanes));
  stored_.clear();
  stored_spreads_.clear();
  faulted_ = false;
  const uint32_t trials = op_.dataflow == Dataflow::kMoves ? kMoveTrials
                          : IsComparison()                 ? kTrials + 1
                                                           : kTrials;
  for (trial_ = 0; trial_ < trials; ++trial_) RunTrial();
  if (!faulted_) Collect(results);
}

Cause Rehearsal::CauseNear(uint32_t lane) const {
  Value own;
  for (const Input& input : inputs_) {
    if (input.lanes.Has(lane)) own.Merge(input.shadow->At(lane));
  }
  if (own) return own.cause;
  const WaveWidth waves = block_.waves();
  const uint32_t wave = waves.WaveOf(lane);
  for (const Input& input : inputs_) {
    if (const uint64_t lanes = waves.Get(input.lanes, wave); lanes != 0) {
      return input.shadow->At(waves.FirstLane(wave) + std::countr_zero(lanes))
          .cause;
    }
  }
  if (read_) return *read_;
  return inputs_.front().shadow->At(inputs_.front().lanes.Lowest()).cause;
}

void Rehearsal::Collect(std::span<RegisterShadow> results) {
  const auto value_of = [&](const Spread& spread, uint32_t lane) {
    if (!spread.ValueOf({})) return Value();
    Value value = spread.ValueOf(CauseNear(lane));
    if (value.cause.op == nullptr) value.cause.op = real_;
    return value;
  };
  // A compare-and-swap loop ends by comparing a word with a copy of itself.
  const bool compares_two = IsComparison() && inputs_.size() == 2 &&
                            inputs_[0].spare == op_.a &&
                            inputs_[1].spare == op_.b;
  for (size_t i = 0; i < results.size(); ++i) {
    const bool is_predicate = block_[op_.outputs[i]].width == Width::kPredicate;
    lanes_.ForEach([&](uint32_t lane) {
      if (compares_two && (inputs_[0].lanes & inputs_[1].lanes).Has(lane)) {
        const Cause& a = inputs_[0].shadow->At(lane).cause;
        const Cause& b = inputs_[1].shadow->At(lane).cause;
        if (a.op != nullptr && a.IsSameAs(b) && a.computed == b.computed)
          return;
      }
      Value value = value_of(spreads_[i * block_.shape().lanes + lane], lane);
      value.cause.computed |= is_predicate;
      results[i].Set(lane, value);
    });
  }
  for (size_t i = 0; i < stored_.size(); ++i) {
    stored_[i].value = value_of(stored_spreads_[i], stored_[i].place.lane);
  }
  std::erase_if(stored_, [](const Stored& stored) { return !stored.value; });
}

const std::byte* Rehearsal::Read(const Request& request, uint32_t lane,
                                 const CheckedBytes& place) {
  if (!read_ || (place.buffer == nullptr && !place.is_shared)) {
    return place.bytes;
  }
  const Place whole = {{place.buffer, place.rank, 0, place.offset}, lane};
  std::byte* bytes = nullptr;
  for (uint32_t at = 0; at < request.size; at += kValueBytes) {
    const uint32_t size = std::min(request.size - at, kValueBytes);
    const uint64_t bits =
        block_.undefined()->Load(whole.Part(at, size), *real_, 0).bits;
    if (bits == 0) continue;
    if (bytes == nullptr) {
      bytes = read_bytes_.emplace_back(place.bytes, place.bytes + request.size)
                  .data();
    }
    uint64_t value = 0;
    std::memcpy(&value, bytes + at, size);
    value ^= (value ^ GarbageOf(trial_, 0)) & bits;
    std::memcpy(bytes + at, &value, size);
  }
  return bytes != nullptr ? bytes : place.bytes;
}

void Rehearsal::Write(uint32_t lane, const CheckedBytes& place,
                      std::span<const std::byte> bytes) {
  const Place whole = {{place.buffer, place.rank, 0, place.offset}, lane};
  for (size_t at = 0; at < bytes.size(); at += kValueBytes, ++writes_) {
    const Place part =
        whole.Part(at, std::min<size_t>(bytes.size() - at, kValueBytes));
    if (trial_ == 0) {
      stored_.push_back({part});
      stored_spreads_.emplace_back();
    } else if (writes_ >= stored_.size() ||
               stored_[writes_].place.bytes.offset != part.bytes.offset) {
      faulted_ = true;
      return;
    }
    uint64_t value = 0;
    std::memcpy(&value, &bytes[at], part.bytes.size);
    stored_spreads_[writes_].Add(trial_, value);
  }
}

}  // namespace mgpu::sim::undefined
