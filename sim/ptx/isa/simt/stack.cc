#include "sim/ptx/isa/simt/stack.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "sim/machine/block.h"
#include "sim/machine/launch_context.h"
#include "sim/ptx/isa/families.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

using enum Type;

constexpr uint64_t kMinAlignment = 8;
constexpr uint32_t kMaxRecursionDepth = 4096;
// For all of a block's threads together, which bounds the host's memory.
constexpr uint64_t kMaxSavedBytes = 64 << 20;

const Op* RunAlloca(Block& block, const Op* op) {
  BlockMemory& memory = block.memory();
  const uint64_t* sizes = block.Read<uint64_t>(op->a);
  uint64_t* pointers = block.Write<uint64_t>(op->d);
  block.active().ForEach([&](uint32_t lane) {
    const uint64_t begin = AlignUp(memory.stack_top(lane), op->immediate);
    const uint64_t size =
        std::min(sizes[lane], block.launch().info.chip->max_local_bytes + 1);
    if (!block.failed()) memory.SetStackTop(*op, lane, begin + size);
    pointers[lane] = kStackAddress + begin;
  });
  return op + 1;
}

const Op* RunStackSave(Block& block, const Op* op) {
  uint64_t* marks = block.Write<uint64_t>(op->d);
  block.active().ForEach([&](uint32_t lane) {
    marks[lane] = kStackAddress + block.memory().stack_top(lane);
  });
  return op + 1;
}

const Op* RunStackRestore(Block& block, const Op* op) {
  const uint64_t* marks = block.Read<uint64_t>(op->a);
  block.active().ForEach([&](uint32_t lane) {
    const uint64_t top = marks[lane] - kStackAddress;
    if (top <= block.memory().stack_top(lane)) {
      block.memory().SetStackTop(*op, lane, top);
    } else if (!block.failed()) {
      block.FailOn(
          *op, lane, Kind::kOutOfBounds,
          "in the thread's stack, which does not reach the restored pointer",
          "Restore only what `stacksave` gave.", "restored");
    }
  });
  return op + 1;
}

struct SavedRegisters : BlockExtension {
  struct Thread {
    std::vector<uint64_t> values;
    uint32_t depth = 0;
  };
  std::vector<Thread> threads;
  uint64_t bytes = 0;
};

const Op* RunSave(Block& block, const Op* op) {
  auto& saved = block.Extension<SavedRegisters>();
  saved.threads.resize(block.shape().lanes);
  block.active().ForEach([&](uint32_t lane) {
    if (block.failed()) return;
    SavedRegisters::Thread& thread = saved.threads[lane];
    for (RegisterSlot slot : op->inputs)
      thread.values.push_back(block.ReadLane(slot, lane));
    saved.bytes += op->inputs.size() * sizeof(uint64_t);
    if (++thread.depth > kMaxRecursionDepth || saved.bytes > kMaxSavedBytes) {
      block.FailOn(
          *op, lane, Kind::kOutOfMemory,
          Format("in a thread's stack, {} recursive calls deep; the limits "
                 "are {} calls, and {} bytes of registers for a block",
                 thread.depth, kMaxRecursionDepth, kMaxSavedBytes),
          "Check for recursion without end.", "exhausted");
    }
  });
  // The search for stuck loops cannot see these registers.
  block.flow().NoteProgress();
  return op + 1;
}

const Op* RunRestore(Block& block, const Op* op) {
  auto& saved = block.Extension<SavedRegisters>();
  auto& threads = saved.threads;
  const LaneMask& active = block.active();
  saved.bytes -= active.Count() * op->outputs.size() * sizeof(uint64_t);
  for (auto slot = op->outputs.rbegin(); slot != op->outputs.rend(); ++slot) {
    const auto pop_each = [&](auto put) {
      active.ForEach([&](uint32_t lane) {
        put(lane, threads[lane].values.back());
        threads[lane].values.pop_back();
      });
    };
    const auto pop_into = [&](auto* lanes) {
      pop_each([=](uint32_t lane, uint64_t value) { lanes[lane] = value; });
    };
    if (block[*slot].width == Width::k32) {
      pop_into(block.Write<uint32_t>(*slot));
    } else if (block[*slot].width == Width::k64) {
      pop_into(block.Write<uint64_t>(*slot));
    } else {
      LaneMask set;
      pop_each([&](uint32_t lane, uint64_t value) {
        if (value != 0) set.Add(lane);
      });
      block.WritePredicate(*slot, set);
    }
  }
  active.ForEach([&](uint32_t lane) { --threads[lane].depth; });
  block.flow().NoteProgress();
  return op + 1;
}

void DecodeAlloca(Decoder& d) {
  d.Take("local");
  const Type type = d.RequireType({kU64, kU32});
  const Value size = d.builder().Convert(d.Source(1, type), kU64);
  const uint64_t alignment =
      d.operand_count() > 2 ? d.Immediate(2) : kMinAlignment;
  if (alignment > kStackAddress ||
      (alignment != 0 && !std::has_single_bit(alignment))) {
    return d.Malformed("its alignment must be a power of two");
  }
  const Value pointer = d.Temporary(kU64);
  EmitAlloca(d.builder(), pointer, size, alignment);
  d.EmitMove(d.Target(0, type), pointer);
}

void DecodeStackSave(Decoder& d) {
  const Type type = d.RequireType({kU64, kU32});
  const Value mark = d.Temporary(kU64);
  EmitStackSave(d.builder(), mark);
  d.EmitMove(d.Target(0, type), mark);
}

void DecodeStackRestore(Decoder& d) {
  const Value mark = d.Source(0, d.RequireType({kU64, kU32}));
  EmitStackRestore(d.builder(), d.builder().Convert(mark, kU64));
}

constexpr Opcode kOpcodes[] = {
    {"alloca", "`.u32`, `.u64`", DecodeAlloca},
    {"stacksave", "`.u32`, `.u64`", DecodeStackSave},
    {"stackrestore", "`.u32`, `.u64`", DecodeStackRestore},
};

}  // namespace

void EmitAlloca(FunctionBuilder& builder, Value pointer, Value size,
                uint64_t alignment) {
  builder.Append({.run = RunAlloca,
                  .outputs = {pointer.id},
                  .inputs = {size.id},
                  .immediate = std::max(alignment, kMinAlignment)});
}

void EmitStackSave(FunctionBuilder& builder, Value mark) {
  builder.Append({.run = RunStackSave, .outputs = {mark.id}});
}

void EmitStackRestore(FunctionBuilder& builder, Value mark) {
  builder.Append({.run = RunStackRestore, .inputs = {mark.id}});
}

void EmitRegisterSave(FunctionBuilder& builder) {
  builder.Append({.run = RunSave, .role = Node::Role::kSave});
}

void EmitRegisterRestore(FunctionBuilder& builder) {
  builder.Append({.run = RunRestore, .role = Node::Role::kRestore});
}

Family StackFamily() { return {"The stack", kOpcodes}; }

}  // namespace mgpu::sim::ptx
