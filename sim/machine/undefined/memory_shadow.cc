#include "sim/machine/undefined/memory_shadow.h"

#include <bit>

namespace mgpu::sim::undefined {

void MemoryShadow::Start(uint32_t lanes, uint64_t frame_bytes,
                         DefinedBytes* observed) {
  observed_ = observed;
  row_words_ = (lanes + 63) / 64;
  local_defined_.assign(frame_bytes * row_words_, 0);
  if (!stored_.empty()) stored_ = {};
}

uint64_t* MemoryShadow::Row(uint64_t offset, uint32_t size) {
  const uint64_t end = (offset + size) * row_words_;
  if (local_defined_.size() < end) local_defined_.resize(end);  // The stack.
  return &local_defined_[offset * row_words_];
}

void MemoryShadow::DefineLocal(uint64_t offset, uint32_t size,
                               const LaneMask& lanes) {
  uint64_t* row = Row(offset, size);
  for (uint32_t byte = 0; byte < size; ++byte, row += row_words_) {
    for (uint32_t i = 0; i < row_words_; ++i) row[i] |= lanes.word(i);
  }
}

void MemoryShadow::ForgetLocal(uint64_t offset, uint32_t size,
                               const LaneMask& lanes) {
  uint64_t* row = Row(offset, size);
  for (uint32_t byte = 0; byte < size; ++byte, row += row_words_) {
    for (uint32_t i = 0; i < row_words_; ++i) row[i] &= ~lanes.word(i);
  }
  if (stored_.empty()) return;
  lanes.ForEach([&](uint32_t lane) {
    for (uint64_t at = offset; at < offset + size; at += kWordBytes) {
      stored_.erase(KeyOf({.lane = lane, .local = true}, at));
    }
  });
}

LaneMask MemoryShadow::FindUndefinedLocal(uint64_t offset, uint32_t size,
                                          const LaneMask& lanes) const {
  if ((offset + size) * row_words_ > local_defined_.size()) return lanes;
  LaneMask found;
  for (uint32_t i = 0; i < row_words_; ++i) {
    uint64_t defined = UINT64_MAX;
    for (uint64_t byte = offset; byte < offset + size; ++byte) {
      defined &= local_defined_[byte * row_words_ + i];
    }
    found.set_word(i, lanes.word(i) & ~defined);
  }
  return found;
}

uint64_t MemoryShadow::FindUndefined(const Place& place) const {
  if (!place.local) {
    return observed_ != nullptr ? observed_->FindUndefined(place.bytes) : 0;
  }
  uint64_t mask = 0;
  uint64_t at = place.bytes.offset * row_words_ + place.lane / 64;
  for (uint32_t i = 0; i < place.bytes.size; ++i, at += row_words_) {
    const uint64_t word = at < local_defined_.size() ? local_defined_[at] : 0;
    mask |= (~word >> place.lane % 64 & 1) << i;
  }
  return mask;
}

void MemoryShadow::SetUndefined(const Place& place, uint64_t mask) {
  if (!place.local) {
    if (observed_ != nullptr) observed_->SetUndefined(place.bytes, mask);
    return;
  }
  uint64_t* row = Row(place.bytes.offset, place.bytes.size);
  const uint64_t bit = uint64_t{1} << place.lane % 64;
  for (uint32_t i = 0; i < place.bytes.size; ++i, row += row_words_) {
    uint64_t& word = row[place.lane / 64];
    word = (mask >> i & 1) != 0 ? word & ~bit : word | bit;
  }
}

Value MemoryShadow::Load(const Place& place, const Op& op,
                         uint32_t site) const {
  const uint64_t mask = FindUndefined(place);
  if (mask == 0) return {};
  const uint32_t first = std::countr_zero(mask);
  const Cause fresh = {
      .op = &op,
      .bytes = place.Part(first, std::countr_one(mask >> first)).bytes,
      .site = site,
      .lane = static_cast<uint16_t>(place.lane),
      .kind = place.local ? Cause::Kind::kLocal : Cause::Kind::kMemory};
  if (place.bytes.buffer != nullptr || stored_.empty()) {
    uint64_t bits = 0;
    for (uint32_t i : SetBits(mask)) bits |= uint64_t{0xFF} << 8 * i;
    return {bits, fresh};
  }
  Value value;
  for (uint32_t i : SetBits(mask)) {
    const uint64_t offset = place.bytes.offset + i;
    const auto word = stored_.find(KeyOf(place, offset));
    const uint64_t bits =
        word != stored_.end()
            ? word->second.bits >> 8 * (offset % kWordBytes) & 0xFF
            : 0;
    value.Merge(bits != 0 ? Value{bits << 8 * i, word->second.cause}
                          : Value{uint64_t{0xFF} << 8 * i, fresh});
  }
  return value;
}

void MemoryShadow::Store(const Place& place, const Value& value) {
  if (place.bytes.buffer != nullptr) {
    return SetUndefined(place, BytesWithAll(value.bits));
  }
  const uint64_t mask = BytesWithAny(value.bits);
  SetUndefined(place, mask);
  for (uint32_t i : SetBits(mask)) {
    const uint64_t offset = place.bytes.offset + i;
    const uint32_t shift = 8 * (offset % kWordBytes);
    Word& word = stored_[KeyOf(place, offset)];
    word.bits = (word.bits & ~(0xFFU << shift)) | (value.bits >> 8 * i & 0xFF)
                                                      << shift;
    word.cause = value.cause;
  }
}

}  // namespace mgpu::sim::undefined
