#include "sim/ptx/isa/simt/aligned_barrier.h"

#include <algorithm>
#include <queue>
#include <set>
#include <string_view>
#include <tuple>
#include <vector>

#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

// The place in the function's own source.
const SourceLocation& PlaceOf(const Instruction& instruction) {
  return instruction.inlined_at.line != 0 ? instruction.inlined_at
                                          : instruction.source;
}

// Whether a compiler made both from one barrier in the source.
bool AreCopies(const Instruction& a, const Instruction& b) {
  const auto key = [](const Instruction& x) {
    return std::tie(x.source.file, x.source.line, x.source.column,
                    x.inlined_at.file, x.inlined_at.line, x.inlined_at.column);
  };
  return &a == &b || (a.source.line != 0 && key(a) == key(b));
}

bool IsConditionalBranch(const Instruction& instruction) {
  return instruction.opcode == "bra" && instruction.guard != kNone;
}

bool IsStore(const Instruction& store) {
  return (store.opcode == "st" || store.opcode == "atom" ||
          store.opcode == "red") &&
         store.guard == kNone &&
         std::ranges::count(store.modifiers, "local") == 0 &&
         std::ranges::count(store.modifiers, "param") == 0;
}

// Whether it stands for a statement that the source has after `barrier`.
bool IsLaterCode(const Instruction& code, const Instruction& barrier) {
  const SourceLocation& before = PlaceOf(barrier);
  const SourceLocation& after = PlaceOf(code);
  return (IsStore(code) || IsConditionalBranch(code)) &&
         code.source.line != 0 && before.line != 0 &&
         after.file == before.file && after.line > before.line;
}

// The shortest paths from one instruction that do not run another.
class Paths {
 public:
  Paths(const Function& function, uint32_t start, uint32_t avoided = kNone)
      : previous_(function.instructions.size(), kNone) {
    std::queue<uint32_t> queue({start});
    previous_[start] = start;
    for (; !queue.empty(); queue.pop()) {
      const uint32_t at = queue.front();
      const Instruction& instruction = function.instructions[at];
      if (at == avoided && IsConditionalBranch(instruction)) continue;
      const auto go = [&](uint32_t to) {
        if (to >= previous_.size() || Reach(to)) return;
        previous_[to] = at;
        queue.push(to);
      };
      const std::string_view opcode = instruction.opcode;
      const bool exits = opcode == "ret" || opcode == "exit";
      if (exits && exit_ == kNone) exit_ = at;
      for (const Operand& operand : instruction.operands) {
        if (operand.kind == OperandKind::kLabel) go(operand.index);
        if (operand.kind != OperandKind::kTargets) continue;
        for (uint32_t to : function.branch_targets[operand.index]) go(to);
      }
      const bool stops = exits || at == avoided || opcode == "bra" ||
                         opcode == "brx" || opcode == "trap";
      if (!stops || instruction.guard != kNone) go(at + 1);
    }
  }

  bool Reach(uint32_t at) const { return previous_[at] != kNone; }
  uint32_t previous(uint32_t at) const { return previous_[at]; }
  uint32_t exit() const { return exit_; }  // The nearest, or kNone.

 private:
  std::vector<uint32_t> previous_;
  uint32_t exit_ = kNone;
};

void AddRegisters(const Operand& operand, std::set<uint32_t>& registers) {
  if (operand.kind == OperandKind::kRegister) registers.insert(operand.index);
  for (const Operand& part : operand.elements) AddRegisters(part, registers);
}

std::set<uint32_t> Results(const Instruction& instruction) {
  std::set<uint32_t> results;
  if (!instruction.operands.empty() &&
      instruction.operands[0].kind != OperandKind::kAddress) {
    AddRegisters(instruction.operands[0], results);
  }
  return results;
}

// A compiler may merge the last store of an early return with one that follows
// the barrier. That store borrows the line of one of them, and where they
// differ, it takes a register that each path sets in its own way. Unoptimized
// code leaves a scope through a branch on such a value, which it keeps in
// memory.
bool MayBeMerged(const Function& function, uint32_t later,
                 const Paths& around) {
  const std::vector<Instruction>& code = function.instructions;
  std::set<uint32_t> labels = {0};
  std::vector<uint32_t> writes(function.registers.size());
  for (uint32_t at = 0; at < code.size(); ++at) {
    if (!around.Reach(at) &&
        PlaceOf(code[at]).line == PlaceOf(code[later]).line) {
      return true;
    }
    for (uint32_t reg : Results(code[at])) ++writes[reg];
    for (const Operand& operand : code[at].operands) {
      if (operand.kind == OperandKind::kLabel) labels.insert(operand.index);
    }
  }
  const bool is_branch = IsConditionalBranch(code[later]);
  std::set<uint32_t> needed;
  if (is_branch) needed.insert(code[later].guard);
  for (uint32_t at = later;; --at) {
    const std::set<uint32_t> results = Results(code[at]);
    const size_t set_here = std::erase_if(
        needed, [&](uint32_t reg) { return results.contains(reg); });
    if (is_branch && set_here != 0 && code[at].opcode == "ld" &&
        std::ranges::count(code[at].modifiers, "param") == 0) {
      return true;
    }
    if (at == later || set_here != 0) {
      for (const Operand& operand :
           code[at].operands.subspan(results.empty() ? 0 : 1)) {
        AddRegisters(operand, needed);
      }
    }
    if (labels.contains(at)) break;
  }
  return std::ranges::any_of(needed,
                             [&](uint32_t reg) { return writes[reg] > 1; });
}

bool MayExitInACall(const Module& module) {
  return std::ranges::any_of(module.functions, [](const Function& function) {
    return !function.is_kernel &&
           std::ranges::count(function.instructions, "exit",
                              &Instruction::opcode) != 0;
  });
}

}  // namespace

const Instruction* AlignedBarrier::CodeAfter(const Op* op) const {
  Searches& searches = *searches_;
  if (op == nullptr) {
    std::call_once(searches.done,
                   [&] { searches.from_start = FindCodeAfter(0); });
    return searches.from_start;
  }
  if (op->source == nullptr) return nullptr;
  const std::lock_guard lock(searches.mutex);
  const auto [entry, is_new] = searches.from_ops.try_emplace(op);
  if (is_new) {
    // An op knows only its line, which may hold several instructions.
    const std::vector<Instruction>& code = function_.instructions;
    const auto line = std::ranges::equal_range(code, op->source->position, {},
                                               &Instruction::line);
    if (line.size() == 1) {
      entry->second = FindCodeAfter(line.begin() - code.begin());
    }
  }
  return entry->second;
}

const Instruction* AlignedBarrier::FindCodeAfter(uint32_t start) const {
  if (!function_.is_kernel || MayExitInACall(module_)) return nullptr;
  const auto barrier =
      static_cast<uint32_t>(&instruction_ - function_.instructions.data());
  const Paths around(function_, 0, barrier);
  const Paths onward(function_, barrier);
  const Paths ahead(function_, start, barrier);
  if (start != 0 && ahead.Reach(barrier)) return nullptr;
  for (uint32_t at = ahead.exit(); at != kNone && at != start;) {
    at = ahead.previous(at);
    const Instruction& later = function_.instructions[at];
    if (IsLaterCode(later, instruction_) && onward.Reach(at) &&
        Paths(function_, start, at).exit() == kNone &&
        !Paths(function_, at).Reach(barrier) &&
        !MayBeMerged(function_, at, around)) {
      return &later;
    }
  }
  return nullptr;
}

void AlignedBarrier::CheckSame(Block& block, Arrival first, Arrival second) {
  if (AreCopies(first.op->payload_as<AlignedBarrier>().instruction_,
                second.op->payload_as<AlignedBarrier>().instruction_)) {
    return;
  }
  block.Report(
      *second.op,
      {.kind = Kind::kDivergence,
       .summary = "threads of one block wait at different barriers",
       .notes = {block.Describe(*first.op, first.lane, "one is reached"),
                 block.Describe(*second.op, second.lane, "another is reached")},
       .advice = "Every thread must run the same barriers, in the same order. "
                 "Move the barrier out of the condition or the loop that lets "
                 "some threads skip it."});
}

void AlignedBarrier::CheckNoneSkipped(Block& block, Arrival arrival) {
  const LaneMask gone = block.shape().all - block.flow().live();
  if (gone.empty()) return;
  const auto& barrier = arrival.op->payload_as<AlignedBarrier>();
  if (const Instruction* const later = barrier.CodeAfter(nullptr)) {
    ReportSkip(block, arrival, gone, *later);
  }
}

void AlignedBarrier::CheckNoneSkipping(Block& block, Arrival arrival) {
  const auto& barrier = arrival.op->payload_as<AlignedBarrier>();
  for (const Flow::Group& group : block.flow().ready()) {
    if (barrier.CodeAfter(nullptr) != nullptr) return;
    if (const Instruction* const later = barrier.CodeAfter(group.next)) {
      return ReportSkip(block, arrival, group.lanes, *later);
    }
  }
}

void AlignedBarrier::ReportSkip(Block& block, Arrival arrival,
                                const LaneMask& lanes,
                                const Instruction& later) {
  Note skipped = block.Describe(*arrival.op, lanes.Lowest(),
                                "skipped, on the way to this line,");
  skipped.in_kernel.line = PlaceOf(later).line;
  skipped.in_kernel.site = later.line;
  // Unrolling copies a barrier, and its first copy stands for them all.
  const auto& barrier = arrival.op->payload_as<AlignedBarrier>();
  Note reached = block.Describe(*arrival.op, arrival.lane, "reached");
  reached.in_kernel.site =
      std::ranges::find_if(barrier.function_.instructions,
                           [&](const Instruction& other) {
                             return other.opcode ==
                                        barrier.instruction_.opcode &&
                                    AreCopies(other, barrier.instruction_);
                           })
          ->line;
  block.Report(
      *arrival.op,
      {.kind = Kind::kDivergence,
       .severity = Severity::kWarning,
       .summary = Format("{} of a block's {} threads skip a barrier, and run "
                         "the code after it",
                         lanes.Count(), block.shape().all.Count()),
       .notes = {reached, skipped},
       .advice = "Move the barrier out of the condition or the loop that "
                 "depends on the thread."});
}

}  // namespace mgpu::sim::ptx
