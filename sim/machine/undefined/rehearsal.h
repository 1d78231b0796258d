// Finds what an op makes of undefined bits, by trying them out.
//
// The op's own handler runs again on spare registers, several times, each time
// with other garbage in the undefined bits of its inputs and of the memory that
// it reads. A bit of a result is undefined if it changes. So no instruction
// needs a rule of its own, and one is never blamed for what cannot matter to
// it.

#ifndef MGPU_SIM_MACHINE_UNDEFINED_REHEARSAL_H_
#define MGPU_SIM_MACHINE_UNDEFINED_REHEARSAL_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "sim/kernel/lanes.h"
#include "sim/machine/aligned_bytes.h"
#include "sim/machine/memory.h"
#include "sim/machine/op.h"
#include "sim/machine/undefined/memory_shadow.h"
#include "sim/machine/undefined/register_shadow.h"
#include "sim/machine/undefined/value.h"

namespace mgpu::sim::undefined {

// The garbage of each trial, for the operand at `index`. The first two trials
// have zeros and ones, and are enough for an op that only moves whole bytes.
// The third has a marker in each byte.
inline constexpr uint32_t kTrials = 8;
inline constexpr uint64_t kMarker = 0x3535'3535'3535'3535;
uint64_t GarbageOf(uint32_t trial, size_t index);

// The results of the trials, for one value.
class Spread {
 public:
  Spread() = default;

  void Add(uint32_t trial, uint64_t result) {
    if (trial == 0) *this = Spread(result);
    if (trial == 1) of_ones_ = result;
    if (trial == 2) of_marker_ = result;
    bits_ |= result ^ of_zeros_;
  }
  // `cause` is that of an undefined operand. Its bits were only moved if they
  // come out as they went in, and by whole bytes. Those of a sign may follow.
  Value ValueOf(Cause cause) const {
    if (bits_ == 0) return {};
    const uint64_t first_byte = uint64_t{0xFF}
                                << (std::countr_zero(bits_) & ~7);
    cause.computed |= (bits_ & (of_zeros_ | ~of_ones_ |
                                (first_byte & (of_marker_ ^ kMarker)))) != 0;
    return {bits_, cause};
  }

 private:
  explicit Spread(uint64_t first) : of_zeros_(first) {}

  uint64_t of_zeros_ = 0;
  uint64_t of_ones_ = 0;
  uint64_t of_marker_ = kMarker;
  uint64_t bits_ = 0;
};

class Rehearsal final : public RehearsedMemory {
 public:
  // Undefined bits that the op stores, in at most 8 bytes.
  struct Stored {
    Place place;
    Value value;
  };

  explicit Rehearsal(Block& block) : block_(block) {}

  // The block has new registers.
  void Bind() { spares_.clear(); }

  // Sets the inputs aside. `shadows` is indexed by slot, and must not change
  // before `Run`, which may come after the op itself has run.
  void Prepare(const Op& op, std::span<const RegisterShadow> shadows);
  // Fills `results`, which are clear, with one for each output. `read` is the
  // cause of any undefined memory that the op reads.
  void Run(const std::optional<Cause>& read, std::span<RegisterShadow> results);

  // Of the last `Run`.
  std::span<const Stored> stored() const { return stored_; }
  // Some garbage led the op to a bad address.
  bool faulted() const { return faulted_; }
  Cause CauseNear(uint32_t lane) const;

  const std::byte* Read(const Request& request, uint32_t lane,
                        const CheckedBytes& place) override;
  void Write(uint32_t lane, const CheckedBytes& place,
             std::span<const std::byte> bytes) override;

 private:
  struct Spare {
    RegisterSlot slot = 0;
    AlignedBytes lanes;
  };
  // An input with undefined bits.
  struct Input {
    RegisterSlot spare;
    const RegisterShadow* shadow;
    LaneMask lanes;
  };

  RegisterSlot TakeSpare(RegisterSlot like);
  RegisterSlot CopyToSpare(RegisterSlot slot);
  bool IsComparison() const;
  void Spoil(const Input& input, size_t index);
  void RunTrial();
  void Collect(std::span<RegisterShadow> results);

  Block& block_;
  std::deque<Spare> spares_;
  size_t taken_ = 0;

  const Op* real_ = nullptr;
  Op op_;  // On spare registers.
  std::vector<RegisterSlot> operands_;
  std::vector<Input> inputs_;
  LaneMask lanes_;  // Those whose outputs may be undefined.
  std::optional<Cause> read_;

  uint32_t trial_ = 0;
  std::vector<Spread> spreads_;  // For each output and lane.
  std::deque<std::vector<std::byte>> read_bytes_;
  // Each trial makes the same writes, unless an address is undefined.
  std::vector<Stored> stored_;
  std::vector<Spread> stored_spreads_;
  size_t writes_ = 0;
  bool faulted_ = false;
};

}  // namespace mgpu::sim::undefined

#endif  // MGPU_SIM_MACHINE_UNDEFINED_REHEARSAL_H_
