// An mbarrier: eight bytes of shared memory that count arrivals and bytes.

#ifndef MGPU_SIM_PTX_ISA_ASYNC_BARRIER_WORD_H_
#define MGPU_SIM_PTX_ISA_ASYNC_BARRIER_WORD_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"
#include "sim/machine/address.h"
#include "sim/machine/block.h"
#include "sim/machine/memory.h"
#include "sim/machine/op.h"
#include "sim/ptx/lower/decoder.h"

namespace mgpu::sim::ptx {

// What the word holds. An arrival returns it too, as its opaque state.
struct BarrierState {
  static constexpr uint32_t kMaxCount = (1 << 20) - 1;
  // Tells a barrier from zeros or ones.
  static constexpr uint64_t kInitialized = 2;

  uint64_t tag : 2;
  uint64_t parity : 1;     // Of the phase that is under way.
  uint64_t expected : 20;  // Arrivals in each later phase.
  uint64_t pending : 20;   // Arrivals that this phase still needs.
  int64_t bytes : 21;      // Expected, less those that have come.
};
static_assert(sizeof(BarrierState) == 8);

// How an instruction reaches the mbarrier that it names in `space`.
Request BarrierRequest(Decoder& d, AddressSpace space);

// One thread's use of an mbarrier. What returns false or nothing has faulted
// the block.
class BarrierWord {
 public:
  // For a word in any state.
  static std::optional<BarrierWord> Locate(Block& block, const Op& op,
                                           const Request& request,
                                           uint32_t lane, uint64_t address);
  // For one that has been initialized.
  static std::optional<BarrierWord> Find(Block& block, const Op& op,
                                         const Request& request, uint32_t lane,
                                         uint64_t address);

  const SyncObject& object() const { return object_; }
  BarrierState state() const;

  bool Initialize(uint32_t count);
  void Invalidate();
  bool ExpectBytes(uint32_t bytes) { return AddBytes(bytes); }
  bool CompleteBytes(uint32_t bytes) { return AddBytes(-int64_t{bytes}); }
  // With `drop`, later phases expect that many fewer.
  bool Arrive(uint32_t count, bool drop);
  // Whether that arrival would end the phase.
  bool WouldComplete(uint32_t count) const;

 private:
  BarrierWord(Block& block, const Op& op, uint32_t lane,
              const CheckedBytes& place);

  bool AddBytes(int64_t bytes);
  void Update(BarrierState state);
  bool Refuse(std::string summary, std::string advice = "");

  Block* block_;
  const Op* op_;
  uint32_t lane_;
  std::byte* word_;
  SyncObject object_;
};

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_ISA_ASYNC_BARRIER_WORD_H_
