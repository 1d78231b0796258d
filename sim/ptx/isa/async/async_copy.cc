// cp.async: each thread copies 4, 8 or 16 bytes from global to shared memory.

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "runtime/kind.h"
#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"
#include "sim/machine/address.h"
#include "sim/machine/block.h"
#include "sim/machine/memory.h"
#include "sim/ptx/isa/async/groups.h"
#include "sim/ptx/isa/families.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/lower/family.h"
#include "sim/ptx/lower/function_builder.h"
#include "sim/ptx/parse/module.h"
#include "sim/ptx/parse/type.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

constexpr uint32_t kMostBytes = 16;

enum Input : uint8_t { kTarget, kSource, kSourceBytes };

struct Plan {
  Request load;
  Request store;
};

// A thread that reads fewer bytes than it writes fills the rest with zeros.
void LoadShort(Block& block, const Op& op, uint32_t lane, uint32_t bytes,
               std::byte* data) {
  Request request = op.payload_as<Plan>().load;
  if (bytes > request.size) {
    return block.Fail(op, lane, Kind::kInvalidArgument,
                      Format("cp.async is to read {} bytes for a copy of {}",
                             bytes, request.size));
  }
  std::memset(data, 0, request.size);
  if (bytes == 0) return;
  request.size = bytes;
  const auto place = block.memory().Resolve(
      op, request, lane, block.ReadLane(op.inputs[kSource], lane));
  if (!place) return;
  const ObservedAccess access(block, request, lane, *place);
  std::memcpy(data, block.memory().BytesAt(request, lane, *place), bytes);
}

void RunCopy(Block& block, const Op& op) {
  const auto& plan = op.payload_as<Plan>();
  const auto* sizes = block.Read<uint32_t>(op.inputs[kSourceBytes]);
  std::array<std::byte, kMaxLanes * kMostBytes> data;
  LaneMask short_lanes;
  block.active().ForEach([&](uint32_t lane) {
    if (sizes[lane] == plan.load.size || block.failed()) return;
    short_lanes.Add(lane);
    LoadShort(block, op, lane, sizes[lane], &data[lane * plan.load.size]);
  });
  const LaneMask full_lanes = block.active() - short_lanes;
  if (!block.failed() && !full_lanes.empty()) {
    block.memory().Load(op, plan.load, full_lanes,
                        block.Read<uint64_t>(op.inputs[kSource]), data.data());
  }
  if (!block.failed()) {
    block.memory().Store(op, plan.store, block.active(),
                         block.Read<uint64_t>(op.inputs[kTarget]), data.data());
  }
}

// Operand 3 is a number of bytes, or a predicate that says to read none.
Value SourceBytes(Decoder& d, uint32_t size) {
  const Operand& operand = d.Operand(3);
  if (operand.kind != OperandKind::kRegister ||
      d.builder().function().registers[operand.index].type != Type::kPred) {
    return d.Source(3, Type::kU32);
  }
  const Value bytes = d.Temporary(Type::kU32);
  d.EmitScalar(
      [](const LaneOperands& x) -> uint64_t { return x.a != 0 ? 0 : x.config; },
      bytes, {d.Source(3, Type::kPred)}, size);
  return bytes;
}

void DecodeCopy(Decoder& d) {
  const bool only_sixteen = d.RequireOneOf({"ca", "cg"}) == 1;
  d.RequireOneOf({"shared", "shared::cta"});
  d.Require("global");
  d.TakeOneOf({"L2::64B", "L2::128B", "L2::256B"});
  const uint64_t size = d.Immediate(2);
  if (size != kMostBytes && (only_sixteen || (size != 4 && size != 8))) {
    d.Malformed("it must copy 16 bytes, or with .ca, 4 or 8");
    return;
  }
  size_t operands = d.operand_count();
  if (d.Take("L2::cache_hint")) d.Source(--operands, Type::kB64);
  const std::vector inputs = {
      d.Address(d.Operand(0), AddressSpace::kShared),
      d.Address(d.Operand(1), AddressSpace::kGlobal),
      operands > 3 ? SourceBytes(d, size) : d.Constant(size, Type::kU32)};
  const auto bytes = static_cast<uint32_t>(size);
  const auto request = [&](AccessKind kind, AddressSpace space) {
    // Triton and CUTLASS put no proxy fence between a cp.async and a wgmma.
    const AccessSite* site = d.AddSite({.kind = kind,
                                        .proxy = Proxy::kEither,
                                        .completion = Completion::kCopyGroup});
    return Request{site, space, bytes, bytes, site->completion};
  };
  d.Emit<RunCopy>(
      {}, inputs,
      d.Keep(Plan{request(AccessKind::kLoad, AddressSpace::kGlobal),
                  request(AccessKind::kStore, AddressSpace::kShared)}),
      Dataflow::kMoves);
}

void DecodeCommit(Decoder& d) { EmitCommit(d, Completion::kCopyGroup); }

void DecodeWait(Decoder& d) {
  EmitWait(d, Completion::kCopyGroup, d.Immediate(0));
}

void DecodeWaitAll(Decoder& d) {
  EmitCommit(d, Completion::kCopyGroup);
  EmitWait(d, Completion::kCopyGroup, 0);
}

constexpr std::array kOpcodes = {
    Opcode{"cp.async", ".ca, .cg; with a source size or a predicate",
           DecodeCopy},
    Opcode{"cp.async.commit_group", "", DecodeCommit},
    Opcode{"cp.async.wait_group", "", DecodeWait},
    Opcode{"cp.async.wait_all", "", DecodeWaitAll},
};

}  // namespace

Family AsyncCopyFamily() { return {"Asynchronous copies", kOpcodes}; }

}  // namespace mgpu::sim::ptx
