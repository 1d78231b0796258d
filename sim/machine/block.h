// One block of a launch as it runs: all that an op's handler works with.

#ifndef MGPU_SIM_MACHINE_BLOCK_H_
#define MGPU_SIM_MACHINE_BLOCK_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/finding.h"
#include "runtime/kind.h"
#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"
#include "sim/machine/aligned_bytes.h"
#include "sim/machine/flow.h"
#include "sim/machine/memory.h"
#include "sim/machine/op.h"
#include "sim/machine/registers.h"
#include "sim/machine/shape.h"

namespace mgpu::sim {

struct AccessScratch;
struct LaunchContext;

namespace undefined {
class Tracker;
}  // namespace undefined

// State that a family keeps for a block, until the block's cluster has ended.
class BlockExtension {
 public:
  virtual ~BlockExtension() = default;
  // Threads have exited; `block.flow().live()` has those that are left.
  virtual void OnExit(Block& /*block*/) {}
  // Advice for a block that loops for ever, if the family knows what it awaits.
  virtual std::string ExplainSpin() const { return ""; }
};

// One thread at a time uses the blocks of a cluster.
class Block {
 public:
  Block();
  ~Block();
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  const LaunchContext& launch() const { return *launch_; }
  const BlockInfo& info() const { return info_; }
  const BlockShape& shape() const { return shape_; }
  // How many blocks it stands for, from `info()` on. In the shape of a bundle,
  // y counts the blocks, and z is their y.
  uint32_t bundled() const { return bundled_; }
  // The lane's block and thread, as the program numbers them.
  Actor Identify(uint32_t lane) const;
  WaveWidth waves() const { return flow_.waves(); }
  // The blocks of its cluster by rank, itself included.
  std::span<const std::unique_ptr<Block>> cluster() const { return cluster_; }
  BlockObserver* observer() const { return observer_; }  // May be null.
  Flow& flow() { return flow_; }
  BlockMemory& memory() { return memory_; }
  const LaneMask& active() const { return flow_.active(); }

  // Registers, as arrays that are indexed by lane and aligned to 64 bytes. `T`
  // has the size of the register's lanes: 4 or 8 bytes. An output may be the
  // same array as an input, so ask for the inputs first.

  template <typename T>
  const T* Read(RegisterSlot slot) {
    static_assert(sizeof(T) == 4 || sizeof(T) == 8);
    return Filled(slot).lanes_as<T>();
  }
  const LaneMask& ReadPredicate(RegisterSlot slot) {
    return Filled(slot).mask();
  }
  // One lane of a register of any width, extended with zeros.
  uint64_t ReadLane(RegisterSlot slot, uint32_t lane);
  // The caller must write every active lane, and no other.
  template <typename T>
  T* Write(RegisterSlot slot) {
    static_assert(sizeof(T) == 4 || sizeof(T) == 8);
    return Writable(slot).lanes_as<T>();
  }
  // Sets the predicate in the active lanes.
  void WritePredicate(RegisterSlot slot, const LaneMask& value);
  // Gives every active lane one value, in a register of any width.
  void WriteUniform(RegisterSlot slot, uint64_t value);

  // The block's one `T`, a `BlockExtension` that is made on first use.
  template <typename T>
  T& Extension() {
    if (T* found = FindExtension<T>()) return *found;
    extensions_.emplace_back(&type_tag<T>, std::make_unique<T>());
    return static_cast<T&>(*extensions_.back().second);
  }

  // The same, but null if there is none.
  template <typename T>
  T* FindExtension() {
    for (const auto& [type, extension] : extensions_) {
      if (type == &type_tag<T>) return static_cast<T*>(extension.get());
    }
    return nullptr;
  }

  // Abandons the launch once the running handler returns. The finding's note is
  // `DEED by thread (x, y, z) of block (x, y, z) in kernel "name"`, at `op`.
  // Only the first fault counts.
  void Fail(const Op& op, uint32_t lane, Kind kind, std::string summary,
            std::string advice = "", std::string_view deed = "raised");
  // The same with the finding's subject, such as "in local memory".
  void FailOn(const Op& op, uint32_t lane, Kind kind, std::string subject,
              std::string advice, std::string_view deed);
  void Fail(Finding finding);
  // Reports a warning or an error, which has a note, and lets the launch go on.
  // Only the launch's first at `op` counts.
  void Report(const Op& op, Finding finding) const;
  Note Describe(const Op& op, uint32_t lane, std::string_view deed) const;
  bool failed() const { return fault_.has_value(); }

  // For ops that work on a register's form.

  Register& operator[](RegisterSlot slot) { return registers_[slot]; }
  bool MustKeep(const Register& target) const {
    return (flow_.kept() & target.keep_bit) != 0;
  }
  Register& Filled(RegisterSlot slot) {
    Register& reg = registers_[slot];
    if (!reg.filled) Fill(reg);
    return reg;
  }
  void Fill(Register& reg);
  // The active lanes exit. Returns the op to run next.
  const Op* Exit();
  AccessScratch& scratch() { return *scratch_; }

  // For following undefined values.

  // Null unless the launch's findings are wanted.
  undefined::Tracker* undefined() const { return undefined_; }
  // The running op has met such a value, so the tracker takes over once it
  // returns. It must not move lanes.
  void Follow() {
    if (follows_++ == 0) flow_.Interrupt();
  }
  uint64_t follows() const { return follows_; }
  // A spare register, until the next `Bind`.
  RegisterSlot AddRegister(void* lanes);
  // Runs `op` unobserved, on `memory`. Returns false if it would have faulted.
  bool Rehearse(const Op& op, RehearsedMemory& memory);
  bool rehearsing() const { return memory_.rehearsed() != nullptr; }

  // For the scheduler.

  // Makes it a block of `launch`. Returns false if the host lacks the memory.
  [[nodiscard]] bool Bind(const LaunchContext& launch,
                          std::span<const std::unique_ptr<Block>> cluster,
                          uint32_t bundled);
  void Start(const BlockInfo& info, BlockObserver* observer,
             std::optional<uint64_t> seed);
  // Runs until about `budget` ops have run, and takes them from it.
  Flow::State Run(int64_t& budget);
  // A hash of all that decides what its threads do next, but for the memory
  // that they share.
  uint64_t HashState();
  // That of the first extension which has any.
  std::string ExplainSpin() const;
  std::optional<Finding> TakeFault() { return std::exchange(fault_, {}); }

 private:
  template <typename T>
  static inline char type_tag = 0;

  // Makes the registers of `code`, all 0. Returns false if the host lacks the
  // memory.
  [[nodiscard]] bool MakeRegisters(const Code& code);
  // Runs ops while the flow allows, and returns the next.
  const Op* RunOps(const Op* op);
  Register& Writable(RegisterSlot slot) {
    Register& reg = registers_[slot];
    if (MustKeep(reg) && !reg.filled) Fill(reg);
    reg.SetVarying();
    return reg;
  }

  Flow flow_;
  std::vector<Register> registers_;
  AlignedBytes lane_storage_;
  BlockObserver* observer_ = nullptr;
  std::unique_ptr<undefined::Tracker> tracker_;
  undefined::Tracker* undefined_ = nullptr;
  uint64_t follows_ = 0;  // Not 0 while the tracker runs the ops.
  bool setup_is_undefined_ = false;
  const LaunchContext* launch_ = nullptr;
  std::unique_ptr<AccessScratch> scratch_;
  BlockMemory memory_;
  BlockInfo info_;
  std::span<const std::unique_ptr<Block>> cluster_;
  std::vector<RegisterSlot> position_slots_;  // Of each kBlockBuiltin.
  std::vector<std::pair<const void*, std::unique_ptr<BlockExtension>>>
      extensions_;
  std::optional<Finding> fault_;
  BlockShape shape_;
  uint32_t bundled_ = 1;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_BLOCK_H_
