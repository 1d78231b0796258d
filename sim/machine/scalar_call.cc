#include "sim/machine/scalar_call.h"

#include <array>
#include <cstddef>
#include <cstdint>

#include "sim/machine/block.h"

namespace mgpu::sim {
namespace {

constexpr std::array<uint64_t LaneOperands::*, 4> kOperands = {
    &LaneOperands::a, &LaneOperands::b, &LaneOperands::c, &LaneOperands::d};

using ChunkOperands = std::array<LaneOperands, kChunkLanes>;

void Gather(Block& block, RegisterSlot slot, uint32_t chunk, Extender extend,
            uint64_t LaneOperands::* operand, ChunkOperands& operands) {
  const auto gather = [&](auto read) {
    for (uint32_t i = 0; i < kChunkLanes; ++i) {
      operands[i].*operand = extend(read(chunk * kChunkLanes + i));
    }
  };
  if (block[slot].form == Form::kUniform) {
    return gather(
        [value = block[slot].affine.base](uint32_t) { return value; });
  }
  const Register& reg = block.Filled(slot);
  if (reg.width == Width::k32) {
    gather([lanes = reg.lanes_as<uint32_t>()](uint32_t i) { return lanes[i]; });
  } else if (reg.width == Width::k64) {
    gather([lanes = reg.lanes_as<uint64_t>()](uint32_t i) { return lanes[i]; });
  } else {
    gather([&](uint32_t lane) { return reg.mask().Has(lane); });
  }
}

}  // namespace

void RunScalarChunk(Block& block, const Op& op, uint32_t chunk, uint32_t mask,
                    void* lanes) {
  const auto& call = op.payload_as<ScalarCall>();
  ChunkOperands operands;
  for (size_t i = 0; i < op.inputs.size(); ++i) {
    Gather(block, op.inputs[i], chunk, call.sources[i], kOperands[i], operands);
  }
  const Width width = block[op.d].width;
  uint32_t true_lanes = 0;
  for (uint32_t i : SetBits(mask)) {
    operands[i].config = call.config;
    const uint64_t value = call.result(call.function(operands[i]));
    const uint32_t lane = chunk * kChunkLanes + i;
    if (width == Width::k32) {
      static_cast<uint32_t*>(lanes)[lane] = value;
    } else if (width == Width::k64) {
      static_cast<uint64_t*>(lanes)[lane] = value;
    } else {
      true_lanes |= value << i;
    }
  }
  if (width == Width::kPredicate) {
    auto& predicate = *static_cast<LaneMask*>(lanes);
    predicate.set_chunk(chunk, (predicate.chunk(chunk) & ~mask) | true_lanes);
  }
}

const Op* RunScalarCall(Block& block, const Op* op) {
  const auto& call = op->payload_as<ScalarCall>();
  Form form = Form::kUniform;
  for (RegisterSlot slot : op->inputs) form = form | block[slot].form;
  if (form == Form::kUniform) {
    LaneOperands operands{.config = call.config};
    for (size_t i = 0; i < op->inputs.size(); ++i) {
      operands.*kOperands[i] =
          call.sources[i](block[op->inputs[i]].affine.base);
    }
    block.WriteUniform(op->d, call.result(call.function(operands)));
    return op + 1;
  }
  Register& target = block[op->d];
  if (block.MustKeep(target)) block.Filled(op->d);
  for (uint32_t chunk : SetBits(block.flow().active_chunks())) {
    RunScalarChunk(block, *op, chunk, block.active().chunk(chunk),
                   target.lanes);
    block.flow().Charge(kChunkLanes);
  }
  target.SetVarying();
  return op + 1;
}

}  // namespace mgpu::sim
