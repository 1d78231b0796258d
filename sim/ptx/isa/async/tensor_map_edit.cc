// The instructions with which a kernel changes a tensor map.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"
#include "sim/machine/address.h"
#include "sim/machine/block.h"
#include "sim/machine/memory.h"
#include "sim/ptx/isa/async/tensor_map.h"
#include "sim/ptx/isa/families.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/lower/family.h"
#include "sim/ptx/parse/type.h"

namespace mgpu::sim::ptx {
namespace {

struct Field {
  uint32_t offset;
  uint32_t size;
  uint32_t count = 0;  // If it has one value for each dimension.
  Type operand = Type::kB32;
  uint64_t (*convert)(uint64_t value) = nullptr;
};

uint64_t LessOne(uint64_t count) { return count - 1; }

// PTX numbers three types otherwise than the driver.
uint64_t ToType(uint64_t number) {
  constexpr std::array kFromEight = {TensorType::kF32Ftz, TensorType::kF64,
                                     TensorType::kBf16};
  return number - 8 < kFromEight.size()
             ? static_cast<uint64_t>(kFromEight[number - 8])
             : number;
}

Field RequireField(Decoder& d) {
  constexpr uint32_t kRank = TensorMap::kMaxRank;
  static constexpr auto kFields = std::to_array<Field>({
      {offsetof(TensorMap, address), 8, 0, Type::kB64},
      {offsetof(TensorMap, rank), 1},
      {offsetof(TensorMap, box), 4, kRank, Type::kB32, LessOne},
      {offsetof(TensorMap, sizes), 8, kRank, Type::kB32, LessOne},
      {offsetof(TensorMap, byte_strides), 8, kRank - 1, Type::kB64},
      {offsetof(TensorMap, element_strides), 1, kRank, Type::kB32, LessOne},
      {offsetof(TensorMap, type), 1, 0, Type::kB32, ToType},
      {offsetof(TensorMap, interleave), 1},
      {offsetof(TensorMap, swizzle), 1},
      {offsetof(TensorMap, fill), 1},
  });
  return kFields[d.RequireOneOf(
      {"global_address", "rank", "box_dim", "global_dim", "global_stride",
       "element_stride", "elemtype", "interleave_layout", "swizzle_mode",
       "fill_mode"})];
}

struct Replacement {
  Field field;
  Request request;
};

// What it stores is checked when the map is used.
void RunReplace(Block& block, const Op& op) {
  const auto& [field, request] = op.payload_as<Replacement>();
  std::array<uint64_t, kMaxLanes> addresses;
  std::array<std::byte, kMaxLanes * sizeof(uint64_t)> data;
  block.active().ForEach([&](uint32_t lane) {
    addresses[lane] = block.ReadLane(op.inputs[0], lane) + field.offset;
    uint64_t value = block.ReadLane(op.inputs[1], lane);
    if (field.convert != nullptr) value = field.convert(value);
    if (field.size == 1) value = std::min<uint64_t>(value, UINT8_MAX);
    std::memcpy(&data[lane * field.size], &value, field.size);
  });
  block.memory().Store(op, request, block.active(), addresses.data(),
                       data.data());
}

void DecodeReplace(Decoder& d) {
  d.Require("tile");
  Field field = RequireField(d);
  const AddressSpace space = d.TakeSpace();
  d.Require("b1024");
  d.RequireType({field.operand});
  if (field.count != 0) {
    const uint64_t dimension = d.Immediate(1);
    if (dimension >= field.count) {
      d.Malformed("a tensor map has no such dimension");
      return;
    }
    field.offset += dimension * field.size;
  }
  const std::vector inputs = {
      d.Address(d.Operand(0), space),
      d.Source(field.count != 0 ? 2 : 1, field.operand)};
  const Request request = {d.AddSite({.kind = AccessKind::kStore}), space,
                           field.size, field.size};
  d.Emit<RunReplace>({}, inputs, d.Keep(Replacement{field, request}));
}

struct Publication {
  Request read;
  Request write;
  MemoryScope scope;
};

// The first thread of each warp copies the map for all.
void RunPublish(Block& block, const Op& op) {
  const auto& plan = op.payload_as<Publication>();
  BlockObserver* observer = block.observer();
  if (observer != nullptr) observer->OnWaveSync(block.active());
  for (const uint32_t warp : SetBits(kWarps.WavesIn(block.active()))) {
    const uint32_t lane =
        warp * kWarpLanes + *SetBits(kWarps.Get(block.active(), warp));
    const auto resolve = [&](const Request& request, size_t input) {
      return block.memory().Resolve(op, request, lane,
                                    block.ReadLane(op.inputs[input], lane));
    };
    const auto from = resolve(plan.read, 1);
    const auto to = from ? resolve(plan.write, 0) : std::nullopt;
    if (!to) return;
    std::array<std::byte, sizeof(TensorMap)> map;
    {
      const ObservedAccess read(block, plan.read, lane, *from);
      std::memcpy(map.data(), from->bytes, map.size());
    }
    const ObservedAccess write(block, plan.write, lane, *to, map.data());
    std::memcpy(to->bytes, map.data(), map.size());
  }
  if (observer != nullptr) {
    observer->OnWaveSync(block.active());
    observer->OnFence(block.active(), {plan.scope});
    observer->OnProxyFence(block.active(), {.tensor_map_release = true});
  }
}

void DecodePublish(Decoder& d) {
  for (const char* modifier : {"global", "shared::cta", "tensormap::generic",
                               "release", "sync", "aligned"}) {
    d.Require(modifier);
  }
  d.ConvergeWarps();
  constexpr uint32_t kBytes = sizeof(TensorMap);
  if (d.Immediate(2) != kBytes) d.Malformed("it must copy 128 bytes");
  const std::vector inputs = {d.Address(d.Operand(0), AddressSpace::kGlobal),
                              d.Address(d.Operand(1), AddressSpace::kShared)};
  d.Emit<RunPublish>(
      {}, inputs,
      d.Keep(Publication{{d.AddSite({.proxy = Proxy::kEither}),
                          AddressSpace::kShared, kBytes, 4},
                         {d.AddSite({.kind = AccessKind::kStore}),
                          AddressSpace::kGlobal, kBytes, 4},
                         d.TakeScope().value_or(MemoryScope::kSystem)}));
}

constexpr std::array kOpcodes = {
    Opcode{"tensormap.replace", "every field that sm_90a has", DecodeReplace},
    Opcode{"tensormap.cp_fenceproxy", "", DecodePublish},
};

}  // namespace

Family TensorMapFamily() { return {"Tensor maps", kOpcodes}; }

}  // namespace mgpu::sim::ptx
