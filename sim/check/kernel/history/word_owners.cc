#include "sim/check/kernel/history/word_owners.h"

namespace mgpu::sim::kernel {
namespace {

constexpr uint64_t kWordBytes = 4;

}  // namespace

[[gnu::flatten]] bool WordOwners::Add(const Pattern& pattern, bool writes) {
  words_.resize(lines_ * kLineBytes / kWordBytes);
  return writes ? AddAs<true>(pattern) : AddAs<false>(pattern);
}

void WordOwners::Clear() { era_ += 2 * kSeveral; }

template <bool kWrites>
bool WordOwners::AddAs(const Pattern& pattern) {
  const uint64_t era = era_;
  const uint64_t last_byte = pattern.size - 1;
  Word* const words = words_.data();
  bool shared = false;
  pattern.ForEachThread([&](uint64_t offset, uint32_t thread) {
    const uint64_t me = era + thread;
    Word* word = words + offset / kWordBytes;
    do {
      const bool other_wrote = (word->writer >= era) & (word->writer != me);
      const bool other_read = (word->reader >= era) & (word->reader != me);
      shared |= other_wrote | (kWrites & other_read);
      if (kWrites) {
        word->writer = other_wrote ? era + kSeveral : me;
      } else {
        word->reader = other_read ? era + kSeveral : me;
      }
    } while (word++ != words + (offset + last_byte) / kWordBytes);
  });
  return !shared;
}

}  // namespace mgpu::sim::kernel
