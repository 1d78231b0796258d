#include "sim/stream/stream.h"

namespace mgpu::sim {

Slot* Marker::Pending() const {
  return stream != nullptr && stream->cycle() == cycle ? stream->At(index)
                                                       : nullptr;
}

Slot& Stream::Append() {
  Slot& slot = *slots_.emplace_back(std::make_unique<Slot>());
  slot.stream = this;
  slot.index = dropped_ + slots_.size() - 1;
  return slot;
}

Slot* Stream::At(uint64_t index) const {
  const uint64_t position = index - dropped_;  // Wraps if it was dropped.
  return position < slots_.size() ? slots_[position].get() : nullptr;
}

Marker Stream::Mark() {
  if (idle()) return {};
  return {shared_from_this(), cycle_, slots_.back()->index};
}

void Stream::CompleteFront() {
  slots_[front_++].reset();
  // Nobody may ever synchronize this stream, so complete slots go early.
  if (front_ >= slots_.size() - front_) {
    slots_.erase(slots_.begin(), slots_.begin() + front_);
    dropped_ += front_;
    front_ = 0;
  }
}

void Stream::EndCycleIfIdle() {
  if (!idle()) return;
  dropped_ = 0;
  ++cycle_;
}

}  // namespace mgpu::sim
