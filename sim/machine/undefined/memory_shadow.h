// What is undefined in the memory that one block can reach.
//
// A bit for each byte says whether it is defined. The observer has those of
// buffers and of shared memory, and this class those of local memory. An
// undefined value that is stored in local or shared memory also keeps its bits
// and its cause. In a buffer, a byte with any defined bit is defined.

#ifndef MGPU_SIM_MACHINE_UNDEFINED_MEMORY_SHADOW_H_
#define MGPU_SIM_MACHINE_UNDEFINED_MEMORY_SHADOW_H_

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "sim/kernel/definedness.h"
#include "sim/kernel/lanes.h"
#include "sim/machine/undefined/value.h"

namespace mgpu::sim::undefined {

// The bytes that one lane accesses.
struct Place {
  Place Part(uint64_t start, uint32_t size) const {
    return {
        {bytes.buffer, bytes.rank, size, bytes.offset + start}, lane, local};
  }

  MemoryBytes bytes;
  uint32_t lane = 0;
  bool local = false;
};

class MemoryShadow {
 public:
  // For a new block. Without `observed`, only local memory can be undefined.
  void Start(uint32_t lanes, uint64_t frame_bytes, DefinedBytes* observed);
  DefinedBytes* observed() const { return observed_; }

  // Local memory, at one offset in all of `lanes`.
  void DefineLocal(uint64_t offset, uint32_t size, const LaneMask& lanes);
  void ForgetLocal(uint64_t offset, uint32_t size, const LaneMask& lanes);
  LaneMask FindUndefinedLocal(uint64_t offset, uint32_t size,
                              const LaneMask& lanes) const;

  // For places of at most 64 bytes. Bit i of a mask stands for byte i.
  uint64_t FindUndefined(const Place& place) const;
  void SetUndefined(const Place& place, uint64_t mask);

  // For places of at most 8 bytes, which if shared are this block's own. `op`
  // is the cause of what has none yet.
  Value Load(const Place& place, const Op& op, uint32_t site) const;
  void Store(const Place& place, const Value& value);

 private:
  static constexpr uint32_t kWordBytes = 4;

  // What was stored in one word. It counts only for bytes that are undefined.
  struct Word {
    uint32_t bits = 0;
    Cause cause;
  };

  static uint64_t KeyOf(const Place& place, uint64_t offset) {
    return uint64_t{place.local ? place.lane + 1 : 0} << 32 |
           offset / kWordBytes;
  }
  uint64_t* Row(uint64_t offset, uint32_t size);

  DefinedBytes* observed_ = nullptr;
  // For each byte of local memory, a row of words with a bit for each lane.
  std::vector<uint64_t> local_defined_;
  uint32_t row_words_ = 0;
  std::unordered_map<uint64_t, Word> stored_;
};

}  // namespace mgpu::sim::undefined

#endif  // MGPU_SIM_MACHINE_UNDEFINED_MEMORY_SHADOW_H_
