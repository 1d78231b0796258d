// Happens-before edges that atomic and volatile accesses make through memory.

#ifndef MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_FLAGS_H_
#define MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_FLAGS_H_

#include <cstdint>
#include <unordered_map>

#include "sim/check/kernel/synchronization/thread_clock.h"
#include "sim/check/shadow/line.h"

namespace mgpu::sim::kernel {

// For each 4-byte word of one memory, the clock that its readers acquire.
class Flags {
 public:
  bool empty() const { return words_.empty() && others_.empty(); }
  void Clear();

  ThreadClock Read(ByteRange range) const;
  // A store replaces what the word carries; a read-modify-write adds to it.
  void Store(ByteRange range, const ThreadClock& released);
  void Update(ByteRange range, const ThreadClock& released);

 private:
  std::unordered_map<uint64_t, ThreadClock> words_;
  // What found no room in `words_`. Every read acquires it.
  ThreadClock others_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_SYNCHRONIZATION_FLAGS_H_
