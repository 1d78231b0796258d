// Follows undefined values through one block, bit by bit, and judges them by
// their use.
//
// A value is undefined if it comes from a register or from memory that nothing
// wrote, from an absent lane, or from a division by zero. That is a fault only
// once it decides a branch or an address, or becomes part of a result. A block
// runs at full speed while none of its registers holds such a value.

#ifndef MGPU_SIM_MACHINE_UNDEFINED_TRACKER_H_
#define MGPU_SIM_MACHINE_UNDEFINED_TRACKER_H_

#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "sim/kernel/definedness.h"
#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"
#include "sim/machine/op.h"
#include "sim/machine/undefined/memory_shadow.h"
#include "sim/machine/undefined/register_shadow.h"
#include "sim/machine/undefined/rehearsal.h"
#include "sim/machine/undefined/uses.h"
#include "sim/machine/undefined/value.h"
#include "sim/machine/vector_ops.h"

namespace mgpu::sim::undefined {

// The payload of a forward branch that only chooses between values, else null.
struct Join {
  const Op* op = nullptr;  // Where its paths meet.
  std::vector<RegisterSlot> chosen;
};

class Tracker final : private UndefinedReads {
 public:
  explicit Tracker(Block& block) : block_(block), rehearsal_(block) {}

  // For the block: a new launch, and a new block of it.
  void Bind();
  void Start();
  // Runs one op, and does to the shadows what it does to the values.
  const Op* Run(const Op* op);
  // Catches up with `op`, which has run unwatched and made the block follow.
  void CatchUp(const Op& op);
  // Whether any register has an undefined value, or is about to.
  bool busy() const { return undefined_registers_ != 0 || !choosing_.empty(); }

  // For the op that is running.

  // In `lane`, or all of `lanes`, its first output is undefined.
  void Introduce(uint32_t lane, const Cause& cause);
  void Introduce(const LaneMask& lanes, const Cause& cause);
  // It is about to access local memory.
  void OnLocalAccess(const Access& access);
  // The same, at one offset in all the active lanes.
  void OnLocalAccess(const AccessSite& site, uint64_t offset, uint32_t size);
  void OnLocalRead(const AccessSite& site, uint32_t lane, uint64_t offset,
                   uint32_t size);
  // It gives local memory to new variables.
  void OnNewLocal(uint64_t offset, uint32_t size, const LaneMask& lanes) {
    memory_.ForgetLocal(offset, size, lanes);
  }

  // What is undefined in at most 8 bytes, in whichever block they are.
  Value Load(const Place& place, const Op& op, uint32_t site) const;

 private:
  // One lane's read, of which some byte may be undefined.
  struct Read {
    Place place;
    const AccessSite* site;
  };

  // Lanes whose undefined condition has sent them on one of the paths to
  // `join`.
  struct Choosing {
    const Join* join = nullptr;
    RegisterShadow conditions;
  };

  void OnUndefinedRead(const Access& access) override;
  MemoryShadow& ShadowOf(const Place& place) const;
  void ClearRegisters();
  bool AnyUndefined(std::span<const RegisterSlot> slots) const;
  void UseInputs(std::span<const RegisterSlot> slots, Use use, const Op& op);
  Value Input(const Op& op, size_t index, uint32_t lane) const;

  void Branch(const Op& op);
  void FinishChoices(const Op& op);
  void Before(const Op& op);
  void After(const Op& op);
  bool TakeShortcut(const Op& op);
  void Rehearse(const Op& op);
  void SetOutputs(const Op& op);
  void Recount(RegisterSlot slot);

  // In accesses.cc.
  void FindPlaces(const Op& op);
  void AfterLoad(const Op& op);
  void AfterStore(const Op& op);
  void AfterAtomic(const Op& op);
  void Update(const Op& op, const Place& place, uint32_t element);
  void Store(const Place& place, const Value& value);
  std::optional<Cause> JudgeReads(const Op& op, bool are_used);

  Block& block_;
  std::vector<RegisterShadow> registers_;  // By slot.
  std::vector<uint8_t> is_undefined_;      // The same, for a quick look.
  uint32_t undefined_registers_ = 0;
  std::vector<Choosing> choosing_;
  mutable MemoryShadow memory_;
  Rehearsal rehearsal_;
  Uses uses_;
  // What each handler that was met computes, or null if that is not known.
  std::unordered_map<Handler, const VectorOp*> vector_ops_;

  // Of the op that is running.
  std::vector<Read> reads_;
  std::vector<Place> places_;  // Where it stores its undefined inputs.
  RegisterShadow introduced_;
  std::vector<RegisterShadow> results_;  // For each output.
  bool prepared_ = false;                // For a rehearsal.
};

// Handlers that introduce undefined values.

// Gives a register that nothing has written the value 0.
const Op* RunUnwritten(Block& block, const Op* op);
// Begins a function whose local variables are at `immediate`. Its input is a
// constant: how many bytes they take.
const Op* RunNewFrame(Block& block, const Op* op);
// An integer division by input 1, whose payload is a `ScalarCall`. Its
// immediate is the handler that computes it.
const Op* RunDivision(Block& block, const Op* op);

}  // namespace mgpu::sim::undefined

#endif  // MGPU_SIM_MACHINE_UNDEFINED_TRACKER_H_
