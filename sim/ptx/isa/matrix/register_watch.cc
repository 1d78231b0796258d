// Compilers copy sums between virtual registers while a product runs, and the
// assembler merges the copies. So a move is no use: it passes the state on.
// They also sink arithmetic below a fence that does not name its registers, so
// a fence is missed only if there is none since the latest wait.

#include "sim/ptx/isa/matrix/register_watch.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"
#include "sim/machine/block.h"

namespace mgpu::sim::ptx {
namespace {

using Registers = std::vector<uint32_t>;

struct Step {
  const Function* function = nullptr;
  uint32_t site = 0;
  Registers written;  // For a product, its sums.
  Registers read;     // For a product, its A.
  uint64_t pending = 0;
};

// Of one register in one warp.
struct RegisterState {
  uint32_t group = 0;    // Of the latest product to use it, counted from 1.
  uint32_t product = 0;  // That product's site.
  bool is_sum = false;
  uint32_t use = kNone;     // The site of another use since then.
  uint32_t use_fences = 0;  // How many fences came before that.
};

struct ThreadState {
  uint32_t closed = 0;  // Groups.
  uint32_t ended = 0;
  uint32_t fences = 0;
  bool waited = false;  // Since its latest fence.
};

struct Watch : BlockExtension {
  std::array<ThreadState, kMaxLanes> threads;
  std::unordered_map<const Function*,
                     std::array<std::vector<RegisterState>, kMaxWarps>>
      registers;
};

// A warp, for which its lowest active lane speaks.
struct Warp {
  bool Owned(const RegisterState& state) const {
    return state.group > thread.ended;
  }
  void Report(RegisterHazard::Kind kind, uint32_t product, uint32_t use) const {
    observer.OnRegisterHazard({kind, lane, product, use});
  }

  BlockObserver& observer;
  uint32_t lane;
  const ThreadState& thread;
  std::span<RegisterState> registers;
};

void Use(const Step& step, const Warp& warp) {
  const auto use = [&](uint32_t index, bool writes) {
    RegisterState& state = warp.registers[index];
    if (!writes && !state.is_sum) return;
    if (warp.Owned(state)) {
      warp.Report(RegisterHazard::Kind::kNoWait, state.product, step.site);
    }
    if (writes) state = {};
    state.use = step.site;
    state.use_fences = warp.thread.fences;
  };
  for (const uint32_t index : step.read) use(index, false);
  for (const uint32_t index : step.written) use(index, true);
}

void Move(const Step& step, const Warp& warp) {
  RegisterState moved = {.use = step.read.empty() ? step.site : kNone,
                         .use_fences = warp.thread.fences};
  for (const uint32_t index : step.read) {
    const RegisterState& source = warp.registers[index];
    if (source.group >= moved.group) moved = source;
  }
  // A copy of A is the thread's own.
  if (!moved.is_sum) moved.group = 0;
  for (const uint32_t index : step.written) warp.registers[index] = moved;
}

void Multiply(const Step& step, const Warp& warp) {
  const ThreadState& thread = warp.thread;
  uint32_t unfenced = thread.fences == 0 ? step.site : kNone;
  const auto take = [&](uint32_t index, bool is_sum) {
    RegisterState& state = warp.registers[index];
    if (!is_sum && state.is_sum && warp.Owned(state)) {
      warp.Report(RegisterHazard::Kind::kNoWait, state.product, step.site);
    }
    if (unfenced == kNone && thread.waited &&
        state.use_fences == thread.fences) {
      unfenced = state.use;
    }
    state = {thread.closed + 1, step.site, is_sum};
  };
  for (const uint32_t index : step.read) take(index, false);
  for (const uint32_t index : step.written) take(index, true);
  if (unfenced != kNone) {
    warp.Report(RegisterHazard::Kind::kNoFence, step.site, unfenced);
  }
}

template <void (*kApply)(const Step&, const Warp&)>
void RunInWarps(Block& block, const Op& op) {
  if (block.observer() == nullptr) return;
  const auto& step = op.payload_as<Step>();
  auto& watch = block.Extension<Watch>();
  auto& registers = watch.registers[step.function];
  for (const uint32_t warp : SetBits(kWarps.WavesIn(block.active()))) {
    const uint32_t lane =
        warp * kWarpLanes + *SetBits(kWarps.Get(block.active(), warp));
    registers[warp].resize(step.function->registers.size());
    kApply(step,
           {*block.observer(), lane, watch.threads[lane], registers[warp]});
  }
}

void Fence(const Step& /*step*/, ThreadState& thread) {
  ++thread.fences;
  thread.waited = false;
}

void Commit(const Step& /*step*/, ThreadState& thread) { ++thread.closed; }

void Wait(const Step& step, ThreadState& thread) {
  if (thread.closed - thread.ended > step.pending) {
    thread.ended = thread.closed - step.pending;
  }
  thread.waited = true;
}

template <void (*kApply)(const Step&, ThreadState&)>
void RunInThreads(Block& block, const Op& op) {
  if (block.observer() == nullptr) return;
  auto& threads = block.Extension<Watch>().threads;
  block.active().ForEach(
      [&](uint32_t lane) { kApply(op.payload_as<Step>(), threads[lane]); });
}

bool Is(const Instruction& instruction, std::string_view name) {
  return instruction.spelling.starts_with(name);
}

bool IsProduct(const Instruction& instruction) {
  return Is(instruction, "wgmma.mma_async");
}

bool IsMove(const Instruction& instruction) {
  return instruction.opcode == "mov" || instruction.opcode == "selp";
}

void Collect(const Operand& operand, Registers& registers) {
  if (operand.kind == OperandKind::kRegister) {
    registers.push_back(operand.index);
  }
  for (const Operand& element : operand.elements) Collect(element, registers);
}

Step StepOf(const Instruction& instruction) {
  Step step;
  for (size_t i = 0; i < instruction.operands.size(); ++i) {
    const Operand& operand = instruction.operands[i];
    if (IsProduct(instruction) && operand.kind != OperandKind::kVector)
      continue;
    const bool is_target = i == 0 && operand.kind != OperandKind::kAddress;
    Collect(operand, is_target ? step.written : step.read);
  }
  return step;
}

// The registers of products, and those that moves connect with them.
std::vector<bool> FindWatched(const Function& function) {
  std::vector<Registers> neighbours(function.registers.size());
  Registers found;
  for (const Instruction& instruction : function.instructions) {
    if (!IsProduct(instruction) && !IsMove(instruction)) continue;
    const Step step = StepOf(instruction);
    if (IsProduct(instruction)) {
      found.insert(found.end(), step.written.begin(), step.written.end());
      found.insert(found.end(), step.read.begin(), step.read.end());
      continue;
    }
    for (const uint32_t to : step.written) {
      for (const uint32_t from : step.read) {
        if (function.registers[from].type == Type::kPred) continue;
        neighbours[to].push_back(from);
        neighbours[from].push_back(to);
      }
    }
  }
  std::vector<bool> watched(function.registers.size());
  while (!found.empty()) {
    const uint32_t index = found.back();
    found.pop_back();
    if (watched[index]) continue;
    watched[index] = true;
    found.insert(found.end(), neighbours[index].begin(),
                 neighbours[index].end());
  }
  return watched;
}

void EmitStep(Decoder& d, const Function& function,
              const std::vector<bool>& watched) {
  const Instruction& instruction = d.instruction();
  Step step = StepOf(instruction);
  step.function = &function;
  for (Registers* registers : {&step.written, &step.read}) {
    std::erase_if(*registers, [&](uint32_t index) { return !watched[index]; });
  }
  if (Is(instruction, "wgmma.fence")) {
    d.Emit<RunInThreads<Fence>>({}, {}, d.Keep(std::move(step)));
  } else if (Is(instruction, "wgmma.commit_group")) {
    d.Emit<RunInThreads<Commit>>({}, {}, d.Keep(std::move(step)));
  } else if (Is(instruction, "wgmma.wait_group")) {
    step.pending = d.Immediate(0);
    d.Emit<RunInThreads<Wait>>({}, {}, d.Keep(std::move(step)));
  } else if (!step.written.empty() || !step.read.empty()) {
    step.site = d.AddSite({})->id;
    const Step* kept = d.Keep(std::move(step));
    if (IsProduct(instruction)) {
      d.Emit<RunInWarps<Multiply>>({}, {}, kept);
    } else if (IsMove(instruction)) {
      d.Emit<RunInWarps<Move>>({}, {}, kept);
    } else {
      d.Emit<RunInWarps<Use>>({}, {}, kept);
    }
  }
}

}  // namespace

std::function<void(Decoder&)> WatchWgmmaRegisters(const Function& function) {
  if (std::ranges::count(function.instructions, "wgmma",
                         &Instruction::opcode) == 0) {
    return nullptr;
  }
  return [&function, watched = FindWatched(function)](Decoder& d) {
    EmitStep(d, function, watched);
  };
}

}  // namespace mgpu::sim::ptx
