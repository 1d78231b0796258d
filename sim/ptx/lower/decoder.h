// What an instruction family uses to turn one PTX instruction into ops.
//
//   void DecodeAbs(Decoder& d) {
//     const Type type = d.RequireType({kS16, kS32, kS64});
//     d.EmitScalar([](const LaneOperands& x) -> uint64_t { ... },
//                  d.Target(0, type), {d.Source(1, type)});
//   }
//
// Errors are sticky, so a family needs no error handling: after the first, the
// methods return harmless values and the kernel is refused when it is launched.
// So is an instruction with a modifier or an operand that nobody took. The
// guard predicate is not a family's concern.

#ifndef MGPU_SIM_PTX_LOWER_DECODER_H_
#define MGPU_SIM_PTX_LOWER_DECODER_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "runtime/kind.h"
#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"
#include "sim/machine/address.h"
#include "sim/machine/op.h"
#include "sim/ptx/parse/module.h"
#include "sim/ptx/parse/type.h"

namespace mgpu {
enum class Simd;
}  // namespace mgpu

namespace mgpu::sim::ptx {

class FunctionBuilder;

// PTX's waves. Its instructions have their width built in.
inline constexpr uint32_t kWarpLanes = 32;
inline constexpr uint32_t kMaxWarps = kMaxLanes / kWarpLanes;
inline constexpr uint32_t kWholeWarp = 0xFFFF'FFFF;
inline constexpr WaveWidth kWarps(kWarpLanes);

// A register or a constant, seen as a type. At run time a type of 8 bytes has
// 64-bit lanes, a predicate has one bit a lane, and any other has 32-bit lanes,
// of which a reader must ignore the bits above the type's.
struct Value {
  uint32_t id = 0;
  Type type = Type::kB32;
};

class Decoder {
 public:
  Decoder(FunctionBuilder& builder, const Instruction& instruction);

  const Instruction& instruction() const { return instruction_; }
  const Module& module() const;
  // The vector instructions that handlers may use. Never kAuto.
  Simd simd() const;

  // Modifiers, without their dot. Each call takes the first that matches.

  bool Take(std::string_view modifier);
  void Require(std::string_view modifier);
  // Returns the position in `choices` of the modifier that it took.
  std::optional<size_t> TakeOneOf(
      std::initializer_list<std::string_view> choices);
  size_t RequireOneOf(std::initializer_list<std::string_view> choices);
  std::optional<std::string_view> TakeWithPrefix(std::string_view prefix);
  // The first modifier left, whatever it is.
  std::optional<std::string_view> TakeNext();
  // The first modifier left that is a type.
  std::optional<Type> TakeType();
  Type RequireType(std::initializer_list<Type> allowed);
  Type RequireAnyType();
  // kGeneric if no state space is named.
  AddressSpace TakeSpace();
  std::optional<MemoryScope> TakeScope();
  // 1, unless it takes .v2, .v4 or .v8.
  uint32_t TakeVectorLength();
  // Takes the hints to a GPU's caches, which change no result. With
  // `.L2::cache_hint`, it takes the last operand too.
  void TakeCacheHints();

  // Takes all modifiers and operands that are left, and ignores them.
  void TakeRest();

  // Operands. An `index` counts from 0, and takes that operand.

  size_t operand_count() const { return instruction_.operands.size(); }
  const ptx::Operand& Operand(size_t index);

  // A register, a literal, a special register or the address of a variable or
  // a function. `!p` is negated here, and a wider register is cut to `type`.
  Value Source(const ptx::Operand& operand, Type type);
  Value Source(size_t index, Type type) { return Source(Operand(index), type); }
  // A register or `_`. A wider register gets the value extended.
  Value Target(const ptx::Operand& operand, Type type);
  Value Target(size_t index, Type type) { return Target(Operand(index), type); }
  // `{a, b, ...}` with exactly `count` elements. One may lack its braces.
  std::vector<Value> Sources(const ptx::Operand& operand, Type type,
                             size_t count);
  std::vector<Value> Targets(const ptx::Operand& operand, Type type,
                             size_t count);
  // `[base + offset]` in `space`, as a generic address of type .u64. Elements
  // after the base are left to the caller.
  Value Address(const ptx::Operand& operand, AddressSpace space);
  // An operand that must be an integer literal.
  uint64_t Immediate(size_t index);

  // In `Family::decode_extern`: the call's arguments and its result.
  Value Argument(size_t index, Type type);
  Value Returned(Type type);

  Value Constant(uint64_t bits, Type type);
  // Holds a value between the ops of this instruction.
  Value Temporary(Type type);
  // The thread's carry flag, 0 or 1, as a .u32.
  Value Carry();

  // Ops. They run in the order in which they are emitted, and a target may be
  // the same register as a source. So an instruction with several results
  // computes all but the last into temporaries, and moves them at the end.

  // `target = function(sources)` in each lane, for up to four sources. If this
  // is an instruction's only op and its sources are the operands in order, a
  // vector version takes its place where the spelling has one.
  void EmitScalar(LaneFunction function, Value target,
                  const std::vector<Value>& sources, uint64_t config = 0);
  void EmitMove(Value target, Value source);

  // An op that does anything: `Run(block, op)` finds the registers of `outputs`
  // and `inputs` in `op`, and must write every output in every active lane.
  template <void (*Run)(Block&, const Op&)>
  void Emit(const std::vector<Value>& outputs, const std::vector<Value>& inputs,
            const void* payload = nullptr,
            Dataflow dataflow = Dataflow::kUses) {
    EmitHandler(
        [](Block& block, const Op* op) {
          Run(block, *op);
          return op + 1;
        },
        outputs, inputs, payload, dataflow);
  }
  // Makes each warp wait until all of its threads that have not exited are
  // here, so that the ops which follow see whole warps, as `.aligned` promises.
  // Call it before anything else that emits, `Source` and `Address` included.
  // Observers hear nothing of it.
  void ConvergeWarps();
  // The same for warpgroups, which are four warps.
  void ConvergeWarpgroups();

  // Keeps a payload for as long as the ops last.
  template <typename T>
  const T* Keep(T payload) {
    auto kept = std::make_shared<const T>(std::move(payload));
    const T* pointer = kept.get();
    KeepAlive(std::move(kept));
    return pointer;
  }
  // Gives `site` an id that stands for this instruction, and keeps it.
  const AccessSite* AddSite(const AccessSite& site);

  // Errors. The instruction's spelling and line are added to the reason.

  void Unsupported(std::string_view reason);  // Valid PTX, perhaps.
  void Malformed(std::string_view reason);    // No assembler would accept it.
  bool failed() const;

  // For the families that reach memory or steer threads, and `CompileKernel`.

  FunctionBuilder& builder() { return builder_; }
  // `[base + offset]` as a base of 32 or 64 bits, and what to add to it, once
  // its sign is extended, for a generic address.
  std::pair<Value, uint64_t> AddressParts(const ptx::Operand& operand,
                                          AddressSpace space);
  // The low and the high half of a .b128 register.
  std::vector<Value> Halves(const ptx::Operand& operand);
  // Refuses what is left over, and emits what `Target` put off.
  void Finish();

 private:
  void EmitHandler(Handler handler, std::span<const Value> outputs,
                   std::span<const Value> inputs, const void* payload,
                   Dataflow dataflow);
  void KeepAlive(std::shared_ptr<const void> payload);
  template <typename Predicate>
  std::optional<std::string_view> TakeIf(Predicate matches);
  std::span<const ptx::Operand> Elements(const ptx::Operand& operand,
                                         size_t count);
  Value RegisterSource(const ptx::Operand& operand, Type type);

  FunctionBuilder& builder_;
  const Instruction& instruction_;
  uint64_t taken_modifiers_ = 0;
  uint64_t taken_operands_ = 0;
  size_t emitted_ = 0;      // How many ops the family has emitted.
  size_t last_scalar_ = 0;  // The position of the last from `EmitScalar`.
  std::optional<Value> returned_;
  // Conversions (to, from) that follow the instruction's own ops.
  std::vector<std::pair<Value, Value>> put_off_;
};

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_LOWER_DECODER_H_
