#include "sim/check/kernel/synchronization/flags.h"

namespace mgpu::sim::kernel {
namespace {

constexpr uint64_t kWordBytes = 4;
constexpr size_t kMostWords = size_t{1} << 16;

}  // namespace

void Flags::Clear() {
  if (empty()) return;
  words_.clear();
  others_ = {};
}

ThreadClock Flags::Read(ByteRange range) const {
  ThreadClock clock = others_;
  for (uint64_t word = range.begin / kWordBytes; word * kWordBytes < range.end;
       ++word) {
    const auto found = words_.find(word);
    if (found != words_.end()) clock.Join(found->second);
  }
  return clock;
}

void Flags::Store(ByteRange range, const ThreadClock& released) {
  // A word that is stored in part may hold other flags too.
  for (uint64_t word = (range.begin + kWordBytes - 1) / kWordBytes;
       word < range.end / kWordBytes; ++word) {
    words_.erase(word);
  }
  Update(range, released);
}

void Flags::Update(ByteRange range, const ThreadClock& released) {
  if (released.empty()) return;
  for (uint64_t word = range.begin / kWordBytes; word * kWordBytes < range.end;
       ++word) {
    const bool has_room = words_.size() < kMostWords || words_.contains(word);
    (has_room ? words_[word] : others_).Join(released);
  }
}

}  // namespace mgpu::sim::kernel
