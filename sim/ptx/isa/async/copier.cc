#include "sim/ptx/isa/async/copier.h"

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "runtime/kind.h"
#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"
#include "sim/machine/address.h"
#include "sim/machine/block.h"
#include "sim/machine/memory.h"
#include "sim/ptx/isa/async/barrier_word.h"
#include "sim/ptx/isa/async/tensor_map.h"
#include "sim/ptx/isa/simt/atomic_rules.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/parse/type.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

// A copy of this many bytes takes about as long as a simple op.
constexpr uint32_t kBytesPerOp = 256;

bool IsShared(AddressSpace space) {
  return space == AddressSpace::kShared ||
         space == AddressSpace::kClusterShared;
}

using enum AtomicOperation;
using enum Type;

AtomicRule RuleOf(const Reduction& reduction) {
  constexpr std::array kTypes = {kU8,  kU16, kU32,  kS32, kU64, kS64, kF16,
                                 kF32, kF64, kBf16, kF32, kF32, kF32};
  const AtomicOperation operation = reduction.operation;
  Type type = kTypes[static_cast<int>(reduction.type)];
  if (type == kS64 && operation == kAdd) return nullptr;
  if (operation == kAnd || operation == kOr || operation == kXor) {
    if (type == kU32 || type == kS32) type = kB32;
    if (type == kU64) type = kB64;
  }
  const bool flush = reduction.type == TensorType::kF32Ftz ||
                     reduction.type == TensorType::kTf32Ftz;
  return FindAtomicRule(operation, type, flush);
}

template <typename T>
void ApplyTo(AtomicRule rule, std::span<const std::byte> values,
             std::byte* target) {
  for (size_t at = 0; at < values.size(); at += sizeof(T)) {
    T value;
    std::memcpy(&value, &values[at], sizeof value);
    const std::atomic_ref<T> element(*reinterpret_cast<T*>(target + at));
    T old = element.load(std::memory_order_relaxed);
    while (!element.compare_exchange_weak(old, rule(old, value, 0))) {
    }
  }
}

}  // namespace

Route TakeRoute(Decoder& d, AddressSpace to, AddressSpace from, bool reduce,
                size_t index, std::vector<Value>& inputs) {
  const Completion completion = to == AddressSpace::kGlobal
                                    ? Completion::kBulkGroup
                                    : Completion::kBarrierPhase;
  // st.async and red.async are not bulk operations.
  const Proxy proxy =
      d.instruction().opcode == "cp" ? Proxy::kAsync : Proxy::kEither;
  const AccessSite write = {
      .kind = reduce ? AccessKind::kReadModifyWrite : AccessKind::kStore,
      .strong = reduce,
      .result_used = !reduce,
      .proxy = proxy,
      .completion = completion};
  Route route = {
      .read = {.site = d.AddSite({.proxy = proxy, .completion = completion}),
               .space = from,
               .completion = completion},
      .write = {
          .site = d.AddSite(write), .space = to, .completion = completion}};
  if (reduce) {
    route.reduction = {static_cast<AtomicOperation>(d.RequireOneOf(
        {"add", "and", "or", "xor", "inc", "dec", "min", "max"}))};
  }
  inputs.assign(Route::kOwnInputs, d.Constant(0, Type::kU32));
  if (to == AddressSpace::kGlobal && from == AddressSpace::kShared) {
    d.Require("bulk_group");
  } else if (IsShared(to) &&
             (from == AddressSpace::kGlobal || from == AddressSpace::kShared)) {
    d.Require("mbarrier::complete_tx::bytes");
    route.barrier = BarrierRequest(d, to);
    inputs[Route::kBarrier] = d.Address(d.Operand(index++), to);
    route.multicast = d.Take("multicast::cluster");
    if (route.multicast) inputs[Route::kBlocks] = d.Source(index++, Type::kU16);
  } else {
    d.Malformed("no copy goes between these state spaces");
  }
  if (d.Take("L2::cache_hint")) d.Source(index, Type::kB64);
  return route;
}

void Copier::ForEachThread(Block& block, const Op& op, const Route& route,
                           const std::function<bool(Copier&)>& copy) {
  block.active().ForEach([&](uint32_t lane) {
    Copier copier(block, op, route, lane);
    if (!block.failed() && (route.to_global() || copier.FindBarriers()))
      copy(copier);
  });
}

uint64_t Copier::InBlock(uint64_t address, uint32_t rank) const {
  if (!route_.multicast) return address;
  return kSharedWindow + (uint64_t{rank + 1} << kSharedRankShift) +
         (address & kSharedOffsetMask);
}

bool Copier::FindBarriers() {
  const uint64_t address = block_.ReadLane(op_.inputs[Route::kBarrier], lane_);
  const uint64_t blocks =
      route_.multicast
          ? block_.ReadLane(op_.inputs[Route::kBlocks], lane_) & 0xffff
          : 1;
  if (blocks >> block_.cluster().size() != 0) {
    return Refuse(Kind::kInvalidArgument,
                  Format("the multicast mask {:#x} names blocks beyond the "
                         "cluster's {}",
                         blocks, block_.cluster().size()));
  }
  for (const uint32_t rank : SetBits(blocks)) {
    const std::optional<BarrierWord> word = BarrierWord::Find(
        block_, op_, route_.barrier, lane_, InBlock(address, rank));
    if (!word) return false;
    barriers_.push_back(*word);
  }
  return true;
}

const std::byte* Copier::Read(Request request, uint64_t address, uint32_t size,
                              uint32_t alignment) {
  request.size = size;
  request.alignment = alignment;
  // A multicast's reads end with the issuing block's mbarrier, if it has one.
  for (const BarrierWord& barrier : barriers_) {
    request.barrier = barrier.object();
    if (request.barrier.rank == block_.info().rank) break;
  }
  const std::optional<CheckedBytes> place =
      block_.memory().Resolve(op_, request, lane_, address);
  if (!place) return nullptr;
  const ObservedAccess access(block_, request, lane_, *place);
  return block_.memory().BytesAt(request, lane_, *place);
}

bool Copier::Write(uint64_t address, std::span<const std::byte> bytes,
                   uint32_t alignment,
                   const std::optional<Reduction>& reduction) {
  Request request = route_.write;
  request.size = bytes.size();
  request.alignment = alignment;
  const auto write = [&](uint64_t target) {
    const std::optional<CheckedBytes> place =
        block_.memory().Resolve(op_, request, lane_, target);
    if (!place) return false;
    if (place->is_shared && place->rank != request.barrier.rank) {
      return Refuse(
          Kind::kInvalidArgument,
          Format("a copy to block {} of the cluster names an mbarrier "
                 "in block {}",
                 place->rank, request.barrier.rank),
          "The mbarrier must be in the block that gets the data.");
    }
    if (RehearsedMemory* rehearsed = block_.memory().rehearsed()) {
      rehearsed->Write(lane_, *place, bytes);
      return true;
    }
    const ObservedAccess access(block_, request, lane_, *place, bytes.data());
    if (reduction) {
      reduction->Apply(bytes, place->bytes);
    } else {
      std::memmove(place->bytes, bytes.data(), bytes.size());
    }
    block_.flow().Charge(1 + request.size / kBytesPerOp);
    return true;
  };
  if (route_.to_global()) return write(address);
  for (const BarrierWord& barrier : barriers_) {
    request.barrier = barrier.object();
    if (!write(InBlock(address, barrier.object().rank))) return false;
  }
  return true;
}

bool Copier::Complete(uint32_t bytes) {
  if (block_.rehearsing()) return true;
  for (BarrierWord& barrier : barriers_) {
    if (!barrier.CompleteBytes(bytes)) return false;
  }
  return true;
}

bool Copier::Refuse(Kind kind, std::string summary, std::string advice) {
  block_.Fail(op_, lane_, kind, std::move(summary), std::move(advice),
              "issued");
  return false;
}

bool Reduction::Exists() const { return RuleOf(*this) != nullptr; }

void Reduction::Apply(std::span<const std::byte> values,
                      std::byte* target) const {
  if (SizeOf(type) == 2) {
    ApplyTo<uint16_t>(RuleOf(*this), values, target);
  } else if (SizeOf(type) == 4) {
    ApplyTo<uint32_t>(RuleOf(*this), values, target);
  } else {
    ApplyTo<uint64_t>(RuleOf(*this), values, target);
  }
}

}  // namespace mgpu::sim::ptx
