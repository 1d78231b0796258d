#include "sim/ptx/isa/matrix/collective.h"

#include <bit>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "runtime/kind.h"
#include "sim/kernel/lanes.h"
#include "sim/machine/block.h"
#include "sim/ptx/isa/matrix/element.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/parse/module.h"
#include "sim/ptx/parse/type.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

Type RegisterType(Element type) {
  if (type == Element::kF64) return Type::kF64;
  return type == Element::kF32 ? Type::kF32 : Type::kB32;
}

// Consumes `letter` and the size after it. Returns 0 if they are not there.
int TakeSize(std::string_view& text, char letter) {
  if (!text.starts_with(letter)) return 0;
  int size = 0;
  const char* end =
      std::from_chars(text.data() + 1, text.data() + text.size(), size).ptr;
  if (size < 1 || size > 256) return 0;
  text.remove_prefix(end - text.data());
  return size;
}

}  // namespace

void BeginCollective(Decoder& d) {
  d.Require("sync");
  d.Take("aligned");  // Implied before PTX 6.3.
  d.ConvergeWarps();
}

MatrixShape RequireShape(Decoder& d) {
  for (const std::string_view modifier : d.instruction().modifiers) {
    std::string_view rest = modifier;
    const MatrixShape shape = {TakeSize(rest, 'm'), TakeSize(rest, 'n'),
                               TakeSize(rest, 'k')};
    if (shape.m != 0 && shape.n != 0 && rest.empty()) {
      d.Require(modifier);
      return shape;
    }
  }
  d.Malformed("it lacks a shape");
  return {};
}

Element RequireElement(Decoder& d) {
  return static_cast<Element>(
      d.RequireOneOf({"e4m3", "e5m2", "f16", "bf16", "tf32", "f32", "f64", "b1",
                      "s4", "u4", "s8", "u8", "s32"}));
}

bool RequireIsRowMajor(Decoder& d) {
  return d.RequireOneOf({"row", "col"}) == 0;
}

void AppendSources(Decoder& d, size_t index, Element type, size_t count,
                   std::vector<Value>& values) {
  const std::vector<Value> more =
      d.Sources(d.Operand(index), RegisterType(type), count);
  values.insert(values.end(), more.begin(), more.end());
}

std::vector<Value> FragmentTargets(Decoder& d, size_t index, Element type,
                                   size_t count) {
  return d.Targets(d.Operand(index), RegisterType(type), count);
}

void FailIncomplete(Block& block, const Op& op, uint32_t lane, uint32_t count,
                    uint32_t needed) {
  block.Fail(op, lane, Kind::kInvalidArgument,
             Format("only {} threads of a {} run {}, which needs all {}", count,
                    needed == kWarpLanes ? "warp" : "warpgroup",
                    op.source->opcode(), needed),
             Format("Give the block a multiple of {} threads, and let none of "
                    "them skip the instruction or exit before it.",
                    needed));
}

uint32_t WholeWarps(Block& block, const Op& op) {
  uint32_t warps = 0;
  for (uint32_t warp = 0; warp * kWarpLanes < block.shape().lanes; ++warp) {
    const uint32_t lanes = kWarps.Get(block.active(), warp);
    if (lanes == kWholeWarp) {
      warps |= 1U << warp;
    } else if (lanes != 0) {
      FailIncomplete(block, op, warp * kWarpLanes + std::countr_zero(lanes),
                     std::popcount(lanes), kWarpLanes);
      return 0;
    }
  }
  return warps;
}

}  // namespace mgpu::sim::ptx
