#include "sim/check/kernel/synchronization/flags.h"

#include "runtime/report/output.h"

namespace mgpu::sim::kernel {
namespace {

constexpr uint64_t kWordBytes = 4;
constexpr size_t kMostWords = size_t{1} << 16;

}  // namespace

Flags::Part& Flags::Word::PartOf(const ThreadOrder& block) {
  Part& part = parts[&block];
  if (part.block != block.block()) part = {.block = block.block()};
  return part;
}

const Flags::Part* Flags::Word::Find(const ThreadOrder& block) const {
  const auto found = parts.find(&block);
  return found != parts.end() && found->second.block == block.block()
             ? &found->second
             : nullptr;
}

void Flags::Clear() {
  if (!empty()) *this = {};
}

Unacquired Flags::Read(ByteRange range, const Party& readers) {
  Unacquired all;
  all.from[Reach::kBlock] = others_;
  for (uint64_t at = range.begin / kWordBytes; at * kWordBytes < range.end;
       ++at) {
    const auto found = words_.find(at);
    if (found == words_.end()) continue;
    Word& word = found->second;
    Unacquired met{.unreached = word.narrow};
    met.from[Reach::kDevice] = word.for_device;
    for (const ThreadOrder* peer : readers.block.peers()) {
      if (const Part* part = word.Find(*peer)) {
        met.from[Reach::kCluster].Join(part->for_cluster);
      }
    }
    Part& own = word.PartOf(readers.block);
    met.from[Reach::kBlock] = own.for_block;
    if (readers.ordered && !(own.readers & readers.lanes).empty()) {
      all.Join(own.read);
    }
    own.readers |= readers.lanes;
    own.read.Join(met);
    all.Join(met);
  }
  return all;
}

Unacquired Flags::Reread(ByteRange range, const Party& readers) const {
  Unacquired all;
  all.from[Reach::kBlock] = others_;
  for (uint64_t at = range.begin / kWordBytes; at * kWordBytes < range.end;
       ++at) {
    const auto found = words_.find(at);
    if (found == words_.end()) continue;
    const Part* own = found->second.Find(readers.block);
    if (own != nullptr && !(own->readers & readers.lanes).empty()) {
      all.Join(own->read);
    }
  }
  return all;
}

void Flags::Store(ByteRange range, const Party& writers,
                  const Released& released) {
  // A word that is stored in part may hold other flags too.
  for (uint64_t at = (range.begin + kWordBytes - 1) / kWordBytes;
       at < range.end / kWordBytes; ++at) {
    const auto found = words_.find(at);
    if (found == words_.end()) continue;
    Word& word = found->second;
    word.for_device = word.narrow = {};
    for (auto& [order, part] : word.parts) {
      part.for_block = part.for_cluster = {};
    }
  }
  Update(range, writers, released);
}

void Flags::Update(ByteRange range, const Party& writers,
                   const Released& released) {
  const ThreadClock& most = released[Reach::kBlock];
  for (uint64_t at = range.begin / kWordBytes; at * kWordBytes < range.end;
       ++at) {
    if (words_.contains(at) || (!most.empty() && words_.size() < kMostWords)) {
      Add(words_[at], writers, released);
    } else if (!most.empty()) {
      NoteUnchecked(
          "which flag orders which accesses in a kernel, because it releases "
          "more than 65,536 words of one buffer");
      others_.Join(most);
    }
  }
}

void Flags::Add(Word& word, const Party& writers, Released released) {
  Part& own = word.PartOf(writers.block);
  if (!released[Reach::kBlock].SameAs(released[Reach::kDevice])) {
    has_narrow_ = true;
    word.narrow.Join(released[Reach::kBlock]);
  }
  const bool again = !(own.releasers & writers.lanes).empty();
  if (writers.ordered) own.releasers |= writers.lanes;
  for (const Reach reach : kReaches) {
    if (writers.ordered) own.released[reach].Join(released[reach]);
    if (again) released[reach].Join(own.released[reach]);
  }
  own.for_block.Join(released[Reach::kBlock]);
  // Without others in the cluster, that would add nothing to `for_block`.
  if (writers.block.peers().size() > 1) {
    own.for_cluster.Join(released[Reach::kCluster]);
  }
  word.for_device.Join(released[Reach::kDevice]);
}

}  // namespace mgpu::sim::kernel
