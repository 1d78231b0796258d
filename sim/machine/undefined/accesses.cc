// The tracker's part in loads, stores and atomics.

#include <algorithm>
#include <array>
#include <bit>

#include "sim/machine/access_walk.h"
#include "sim/machine/block.h"
#include "sim/machine/undefined/tracker.h"

namespace mgpu::sim::undefined {
namespace {

constexpr uint32_t kValueBytes = sizeof(uint64_t);
constexpr uint32_t kWordBytes = 4;

uint64_t OffsetOf(const Block& block, const Access& access, uint32_t lane) {
  return access.affine != nullptr
             ? access.affine->At(block.shape().Thread(lane))
             : access.offsets[lane];
}

// How many bits into its register an access lies.
uint32_t ShiftOf(const AccessSite& site, const Place& place) {
  return site.sees_word ? 8 * (place.bytes.offset % kWordBytes) : 0;
}

bool IsSame(const MemoryBytes& a, const MemoryBytes& b) {
  return a.offset == b.offset && a.buffer == b.buffer && a.rank == b.rank &&
         a.size == b.size;
}

// Setting a bit-field puts its neighbours back where they were.
bool IsPutBack(const Value& value, const MemoryBytes& to) {
  const MemoryBytes& from = value.cause.bytes;
  return from.buffer == to.buffer && from.offset - to.offset < to.size;
}

// Whether `to` gets a narrower number with zeros around it. Padding never comes
// first, and keeps its place in a word.
bool IsWidened(const Value& value, const MemoryBytes& to) {
  const Op* load = value.cause.op;
  if (load->dataflow != Dataflow::kLoads || IsPutBack(value, to) ||
      load->payload_as<LoadOrStore>().element_bytes >= to.size) {
    return false;
  }
  const uint64_t bytes = BytesWithAny(value.bits);
  return (value.bits & 1) != 0 ||
         (value.cause.kind == Cause::Kind::kMemory &&
          (bytes >> value.cause.bytes.offset % to.size & 1) == 0);
}

// What an atomic leaves in memory that held `old`, if it is no `cas`.
Value Apply(const LoadOrStore& atomic, const Value& old, const Value& operand,
            uint64_t operand_bits) {
  if (atomic.rule == nullptr) return operand;
  // The marker stands for the defined bits, which are gone by now.
  Spread spread;
  for (uint32_t trial = 0; trial < kTrials; ++trial) {
    spread.Add(trial, atomic.rule((kMarker & ~old.bits) |
                                      (GarbageOf(trial, 0) & old.bits),
                                  (operand_bits & ~operand.bits) |
                                      (GarbageOf(trial, 1) & operand.bits),
                                  0));
  }
  Value either = old;
  either.Merge(operand);
  return spread.ValueOf(either.cause);
}

}  // namespace

MemoryShadow& Tracker::ShadowOf(const Place& place) const {
  if (place.local || place.bytes.buffer != nullptr) return memory_;
  return block_.cluster()[place.bytes.rank]->undefined()->memory_;
}

Value Tracker::Load(const Place& place, const Op& op, uint32_t site) const {
  return ShadowOf(place).Load(place, op, site);
}

void Tracker::OnUndefinedRead(const Access& access) {
  access.lanes->ForEach([&](uint32_t lane) {
    reads_.push_back({{{access.buffer, access.rank, access.size,
                        OffsetOf(block_, access, lane)},
                       lane},
                      access.site});
  });
  block_.Follow();
}

void Tracker::OnLocalRead(const AccessSite& site, uint32_t lane,
                          uint64_t offset, uint32_t size) {
  const Place place = {{.size = size, .offset = offset}, lane, true};
  if (memory_.FindUndefined(place) == 0) return;
  reads_.push_back({place, &site});
  block_.Follow();
}

void Tracker::OnLocalAccess(const Access& access) {
  access.lanes->ForEach([&](uint32_t lane) {
    const uint64_t offset = OffsetOf(block_, access, lane);
    if (access.site->kind == AccessKind::kLoad) {
      OnLocalRead(*access.site, lane, offset, access.size);
    } else {
      memory_.SetUndefined(
          {{.size = access.size, .offset = offset}, lane, true}, 0);
    }
  });
}

void Tracker::OnLocalAccess(const AccessSite& site, uint64_t offset,
                            uint32_t size) {
  if (site.kind != AccessKind::kLoad) {
    return memory_.DefineLocal(offset, size, block_.active());
  }
  memory_.FindUndefinedLocal(offset, size, block_.active())
      .ForEach([&](uint32_t lane) { OnLocalRead(site, lane, offset, size); });
}

// It comes before the op, which may overwrite its address. A lane whose address
// is bad is left for the op to fault.
void Tracker::FindPlaces(const Op& op) {
  const Request& request = op.payload_as<LoadOrStore>().request;
  LaneMask lanes;
  for (RegisterSlot slot : op.inputs.subspan(1)) {
    lanes |= registers_[slot].lanes() & block_.active();
  }
  // One that stands for a narrower atomic has the exact address.
  Request first_byte = request;
  first_byte.size = first_byte.alignment = 1;
  lanes.ForEach([&](uint32_t lane) {
    const uint64_t base = block_.ReadLane(op.a, lane);
    uint64_t address =
        op.immediate +
        (block_[op.a].width == Width::k32 ? static_cast<int32_t>(base) : base);
    if (request.site->sees_word) address -= address % kWordBytes;
    const Window* window = block_.memory().Find(
        op, request.site->sees_word ? first_byte : request, lane, address);
    if (window == nullptr) return;
    const uint32_t size = std::min<uint64_t>(
        request.size, window->begin + window->size - address);
    places_.push_back(
        {{window->buffer, window->rank, size, address - window->origin},
         lane,
         window->is_local()});
  });
}

void Tracker::AfterLoad(const Op& op) {
  const auto& load = op.payload_as<LoadOrStore>();
  const uint32_t size = load.element_bytes;
  const Place* before = nullptr;
  for (const auto& [place, site] : reads_) {
    // Neighbours often load one element of a tile.
    if (before != nullptr && !place.local && !before->local &&
        IsSame(before->bytes, place.bytes)) {
      for (RegisterShadow& result :
           std::span(results_).first(op.outputs.size())) {
        result.SetLike(place.lane, before->lane);
      }
      continue;
    }
    before = &place;
    const uint64_t undefined = op.outputs.size() == 1
                                   ? UINT64_MAX
                                   : ShadowOf(place).FindUndefined(place);
    for (uint32_t i = 0; i < op.outputs.size(); ++i) {
      if ((undefined >> i * size & ((1U << size) - 1)) == 0) continue;
      Value value =
          Load(place.Part(uint64_t{i} * size, std::min(size, place.bytes.size)),
               op, site->id);
      value.bits <<= ShiftOf(*site, place);
      if (load.is_signed && (value.bits >> (8 * size - 1) & 1) != 0) {
        value.bits |= ~BitsOfBytes(size) & BitsOf(block_[op.outputs[i]].width);
      }
      results_[i].Set(place.lane, value);
    }
  }
}

void Tracker::AfterStore(const Op& op) {
  const uint32_t size = op.payload_as<LoadOrStore>().element_bytes;
  const size_t elements = op.inputs.size() - 1;
  uint32_t whole_scalars = 0;
  for (const Place& place : places_) {
    for (size_t i = 0; i < elements; ++i) {
      if (!registers_[op.inputs[1 + i]].lanes().Has(place.lane)) continue;
      Value value = Input(op, 1 + i, place.lane);
      value.bits &= BitsOfBytes(size);
      if (!value) continue;
      const Place part = place.Part(i * size, size);
      if (part.bytes.buffer != nullptr) {
        const bool whole = elements == 1 && value.bits == BitsOfBytes(size);
        whole_scalars += whole ? 1 : 0;
        if (!whole) {
          value.cause.computed |= IsWidened(value, part.bytes);
        } else if (value.cause.kind == Cause::Kind::kRegister) {
          // Only an observer can follow it through the buffer.
          uses_.set_has_member();
          value.cause.computed |= memory_.observed() == nullptr;
        }
      }
      Store(part, value);
    }
  }
  if (whole_scalars != 0 && whole_scalars != block_.active().Count()) {
    uses_.set_uneven();
  }
}

void Tracker::Store(const Place& place, const Value& value) {
  const MemoryBytes& to = place.bytes;
  if (to.buffer == nullptr) return ShadowOf(place).Store(place, value);
  if (value.cause.computed) {
    memory_.Store(place, {});
    return uses_.Add(Use::kResult, place.lane, value.cause);
  }
  memory_.Store(place, value);
  if (IsPutBack(value, to)) return;
  for (uint64_t mask = BytesWithAll(value.bits); mask != 0;) {
    const uint32_t first = std::countr_zero(mask);
    const uint32_t size = std::countr_one(mask >> first);
    uses_.AddCopy(place.lane, value.cause, place.Part(first, size).bytes);
    mask &= UINT64_MAX << (first + size);
  }
}

void Tracker::AfterAtomic(const Op& op) {
  LaneMask placed;
  for (const Place& place : places_) placed.Add(place.lane);
  for (const Read& read : reads_) {
    if (!placed.Has(read.place.lane)) places_.push_back(read.place);
  }
  std::ranges::sort(places_, {}, &Place::lane);
  const uint32_t size = op.payload_as<LoadOrStore>().element_bytes;
  for (const Place& place : places_) {
    for (uint32_t at = 0; at < place.bytes.size && !place.local; at += size) {
      Update(op, place.Part(at, std::min(size, place.bytes.size - at)),
             at / size);
    }
  }
}

void Tracker::Update(const Op& op, const Place& place, uint32_t element) {
  const auto& atomic = op.payload_as<LoadOrStore>();
  const AccessSite& site = *atomic.request.site;
  const uint32_t shift = ShiftOf(site, place);
  const uint64_t all = BitsOfBytes(atomic.element_bytes);
  Value old = Load(place, op, site.id);
  old.bits <<= shift;
  Value operand = Input(op, 1 + element, place.lane);
  operand.bits &= all;
  Value left;
  if (site.is_cas) {
    // It stores only if the old value is the comparand, and then returns that.
    left = Input(op, 1 + op.inputs.size() / 2 + element, place.lane);
    const uint64_t kept = old.bits & ~operand.bits;
    left.bits &= all & (old.bits | ~operand.bits);
    left.Merge({kept, old.cause});
    operand.Merge(old);
    old = operand;
  } else {
    left = Apply(atomic, old, operand,
                 block_.ReadLane(op.inputs[1 + element], place.lane) & all);
    // A buffer cannot hold what this leaves of a byte, as of a bitmap's.
    left.cause.computed |= place.bytes.buffer != nullptr &&
                           BytesWithAny(left.bits) != BytesWithAll(left.bits);
  }
  if (element < op.outputs.size()) results_[element].Set(place.lane, old);
  left.bits = left.bits >> shift & BitsOfBytes(place.bytes.size);
  if (left) {
    Store(place, left);
  } else {
    ShadowOf(place).Store(place, {});
  }
}

// Returns the cause of the first undefined bytes that the op has read.
std::optional<Cause> Tracker::JudgeReads(const Op& op, bool are_used) {
  std::optional<Cause> first;
  for (const auto& [place, site] : reads_) {
    const bool updates = site->kind == AccessKind::kReadModifyWrite;
    if (first && !are_used && !updates) continue;
    for (uint32_t at = 0; at < place.bytes.size; at += kValueBytes) {
      const Place part =
          place.Part(at, std::min(kValueBytes, place.bytes.size - at));
      Value value = Load(part, op, site->id);
      if (!value) continue;
      if (are_used) {
        uses_.Add(Use::kOperand, place.lane, value.cause);
      } else if (updates) {
        value.cause.computed = true;
        Store(part, value);
      } else if (!first) {
        first = value.cause;
      }
    }
  }
  return first;
}

}  // namespace mgpu::sim::undefined
