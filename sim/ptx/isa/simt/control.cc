#include "sim/ptx/isa/simt/control.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/machine/launch_context.h"
#include "sim/ptx/isa/families.h"
#include "sim/ptx/lower/function_builder.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

using enum Type;

constexpr uint64_t kMaxSleepNanoseconds = 1'000'000;

void DecodeBra(Decoder& d) {
  d.Take("uni");
  const Operand& label = d.Operand(0);
  if (label.kind != OperandKind::kLabel) return d.Malformed("it needs a label");
  d.builder().Jump(d.builder().BlockAt(label.index));
}

const Op* RunBrx(Block& block, const Op* op) {
  return JumpByValue(
      block, op, [&](uint64_t index, uint32_t lane) -> const Op* {
        const auto& table = op->payload_as<JumpTable>();
        if (index < table.size()) return table[index];
        block.FailOn(*op, lane, Kind::kOutOfBounds,
                     Format("on entry {} of a jump table, which has {}", index,
                            table.size()),
                     "Check the value that the switch is on.", "taken");
        return nullptr;
      });
}

void DecodeBrx(Decoder& d) {
  d.Require("idx");
  d.Take("uni");
  const Value index = d.Source(0, kU32);
  const Operand& list = d.Operand(1);
  if (list.kind != OperandKind::kTargets) {
    return d.Malformed("it needs a .branchtargets list");
  }
  FunctionBuilder& builder = d.builder();
  std::vector<uint32_t> targets = builder.function().branch_targets[list.index];
  for (uint32_t& target : targets) target = builder.BlockAt(target);
  builder.Close(
      {.run = RunBrx, .role = Node::Role::kTable, .inputs = {index.id}},
      std::move(targets), /*falls=*/false);
}

const Op* RunExit(Block& block, const Op* /*op*/) { return block.Exit(); }

const Op* RunTrap(Block& block, const Op* op) {
  block.Fail(
      *op, block.active().Lowest(), Kind::kDeviceAssert,
      Format("the kernel executed `{}`", op->source->opcode()),
      "Compilers emit it for a failed check, and for code that they take "
      "to be unreachable.",
      "reached");
  return op;
}

// The inputs are the index and the size. The payload is the dimension's number.
const Op* RunIndexTrap(Block& block, const Op* op) {
  const uint32_t lane = block.active().Lowest();
  block.FailOn(
      *op, lane, Kind::kOutOfBounds,
      Format("on index {} in dimension {} of a memref, whose size "
             "there is {}",
             static_cast<int64_t>(block.ReadLane(op->a, lane)),
             op->payload_as<std::string_view>(), block.ReadLane(op->b, lane)),
      "Check each index against its own dimension. One that is past "
      "it may reach another row, or memory outside the view.",
      "accessed");
  return op;
}

// `mgpu run` checks an index into a memref with this pair of instructions:
//   setp.ge.u64 mgpu_outside_dimension_N, INDEX, SIZE;
//   @mgpu_outside_dimension_N trap;
bool DecodeIndexTrap(Decoder& d) {
  constexpr std::string_view kPrefix = "mgpu_outside_dimension_";
  const Function& function = d.builder().function();
  const Instruction& trap = d.instruction();
  if (trap.guard == kNone || &trap == function.instructions.data())
    return false;
  const std::string_view guard = function.registers[trap.guard].name;
  const Instruction& test = *(&trap - 1);
  if (!guard.starts_with(kPrefix) || test.spelling != "setp.ge.u64") {
    return false;
  }
  d.builder().Close({.run = RunIndexTrap,
                     .role = Node::Role::kWait,
                     .inputs = {d.Source(test.operands[1], kU64).id,
                                d.Source(test.operands[2], kU64).id},
                     .payload = d.Keep(guard.substr(kPrefix.size()))},
                    {}, /*falls=*/false);
  return true;
}

void DecodeTrap(Decoder& d) {
  if (DecodeIndexTrap(d)) return;
  d.builder().Close({.run = RunTrap, .role = Node::Role::kWait}, {},
                    /*falls=*/false);
}

void RunNanosleep(Block& block, const Op& op) {
  block.launch().device->nanoseconds += std::min(
      block.ReadLane(op.a, block.active().Lowest()), kMaxSleepNanoseconds);
  block.flow().NotePoll(0);
}

void DecodeNanosleep(Decoder& d) {
  d.Emit<RunNanosleep>({}, {d.Source(0, d.RequireType({kU32}))});
}

void DecodeSetmaxnreg(Decoder& d) {
  d.RequireOneOf({"inc", "dec"});
  d.Require("sync");
  d.Require("aligned");
  d.RequireType({kU32});
  d.Immediate(0);
}

// A launch starts only when those before it on its stream have ended.
void DecodeGriddepcontrol(Decoder& d) {
  d.RequireOneOf({"launch_dependents", "wait"});
}

void DecodePmevent(Decoder& d) {
  d.Take("mask");
  d.Immediate(0);
}

constexpr Opcode kOpcodes[] = {
    {"bra", "guarded or not", DecodeBra},
    {"brx", "`.idx`; the index is checked", DecodeBrx},
    {"exit", "anywhere", EmitExit},
    {"trap", "gives `device-assert`", DecodeTrap},
    {"brkpt", "gives `device-assert`", DecodeTrap},
    {"nanosleep", "lets simulated time pass", DecodeNanosleep},
    {"setmaxnreg", "no effect", DecodeSetmaxnreg},
    {"griddepcontrol", "no effect", DecodeGriddepcontrol},
    {"pmevent", "no effect", DecodePmevent},
};

}  // namespace

void EmitExit(Decoder& d) {
  d.builder().Close({.run = RunExit, .role = Node::Role::kWait}, {},
                    /*falls=*/false);
}

Family ControlFamily() { return {"Control flow", kOpcodes}; }

}  // namespace mgpu::sim::ptx
