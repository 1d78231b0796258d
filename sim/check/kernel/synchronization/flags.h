// Happens-before edges that atomic and volatile accesses make through memory.

#ifndef MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_FLAGS_H_
#define MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_FLAGS_H_

#include <cstdint>
#include <map>
#include <unordered_map>

#include "sim/check/kernel/synchronization/message.h"
#include "sim/check/kernel/synchronization/thread_clock.h"
#include "sim/check/kernel/synchronization/thread_order.h"
#include "sim/check/shadow/line.h"
#include "sim/kernel/lanes.h"

namespace mgpu::sim::kernel {

// For each 4-byte word of one memory, the releases that its readers meet.
class Flags {
 public:
  // The threads that make an access, and whether it has an ordering of its own:
  // acquire for a read, release for a write.
  struct Party {
    const ThreadOrder& block;
    const LaneMask& lanes;
    bool ordered = false;
  };

  bool empty() const { return words_.empty(); }
  // Whether a release has been of less than the device's scope.
  bool has_narrow() const { return has_narrow_; }
  // Whether a release has found no room, so that every read meets it.
  bool overflowed() const { return !others_.empty(); }
  void Clear();

  // An acquiring read also gets what its threads' earlier reads of the word
  // met.
  Unacquired Read(ByteRange range, const Party& readers);
  // Only what their earlier reads met.
  Unacquired Reread(ByteRange range, const Party& readers) const;
  // A store replaces what the word carries; a read-modify-write adds to it.
  // Both pass on what their threads have released to the word before.
  void Store(ByteRange range, const Party& writers, const Released& released);
  void Update(ByteRange range, const Party& writers, const Released& released);

 private:
  // One block's dealings with a word.
  struct Part {
    uint32_t block = 0;
    ThreadClock for_block;
    ThreadClock for_cluster;
    LaneMask releasers;
    Released released;
    LaneMask readers;
    Unacquired read;
  };
  struct Word {
    Part& PartOf(const ThreadOrder& block);
    // Null if the block has had no dealings with it.
    const Part* Find(const ThreadOrder& block) const;

    ThreadClock for_device;
    ThreadClock narrow;  // Released to less than the device.
    // A block takes the place of the one that its order served before, so there
    // are no more of these than blocks that run at once.
    std::map<const ThreadOrder*, Part> parts;
  };

  void Add(Word& word, const Party& writers, Released released);

  std::unordered_map<uint64_t, Word> words_;
  ThreadClock others_;  // What found no room in `words_`.
  bool has_narrow_ = false;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_FLAGS_H_
