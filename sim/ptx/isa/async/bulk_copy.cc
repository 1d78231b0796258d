// Bulk copies and reductions of contiguous bytes, st.async and red.async.

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include "runtime/kind.h"
#include "sim/kernel/observer.h"
#include "sim/machine/address.h"
#include "sim/machine/block.h"
#include "sim/ptx/isa/async/copier.h"
#include "sim/ptx/isa/async/groups.h"
#include "sim/ptx/isa/async/swizzle.h"
#include "sim/ptx/isa/async/tensor_map.h"
#include "sim/ptx/isa/families.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/lower/family.h"
#include "sim/ptx/parse/type.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

// Takes the type of `route`'s reduction.
Type TakeReducedType(Decoder& d, Route& route) {
  const Type type = d.RequireType(
      {Type::kB32, Type::kB64, Type::kU32, Type::kU64, Type::kS32, Type::kS64,
       Type::kF16, Type::kBf16, Type::kF32, Type::kF64});
  const bool wide = SizeOf(type) == 8;
  TensorType& element = route.reduction->type;
  if (type == Type::kF16 || type == Type::kBf16) {
    element = type == Type::kF16 ? TensorType::kF16 : TensorType::kBf16;
    d.Take("noftz");
  } else if (IsFloat(type)) {
    element = wide ? TensorType::kF64 : TensorType::kF32;
  } else if (IsSigned(type)) {
    element = wide ? TensorType::kS64 : TensorType::kS32;
  } else {
    element = wide ? TensorType::kU64 : TensorType::kU32;
  }
  if (!route.reduction->Exists()) d.Malformed("its type lacks this operation");
  return type;
}

bool CopyBytes(Copier& copier) {
  const auto size = static_cast<uint32_t>(copier.Input(2));
  if (size % kChunkBytes != 0) {
    return copier.Refuse(
        Kind::kMisaligned,
        Format("a bulk copy has {} bytes, which is not a multiple of 16",
               size));
  }
  if (size == 0) return true;
  const std::byte* source = copier.Read(copier.Input(1), size, kChunkBytes);
  return source != nullptr &&
         copier.Write(copier.Input(0), {source, size}, kChunkBytes) &&
         copier.Complete(size);
}

void RunCopy(Block& block, const Op& op) {
  Copier::ForEachThread(block, op, op.payload_as<Route>(), CopyBytes);
}

template <bool kReduce>
void DecodeCopy(Decoder& d) {
  const AddressSpace to = d.TakeSpace();
  const AddressSpace from = d.TakeSpace();
  std::vector<Value> inputs;
  Route route = TakeRoute(d, to, from, kReduce, 3, inputs);
  if (kReduce) TakeReducedType(d, route);
  inputs.insert(inputs.end(),
                {d.Address(d.Operand(0), to), d.Address(d.Operand(1), from),
                 d.Source(2, Type::kU32)});
  d.Emit<RunCopy>({}, inputs, d.Keep(route), Dataflow::kMoves);
}

struct StorePlan {
  Route route;
  uint32_t element_bytes;
  uint32_t count;
};

void RunStore(Block& block, const Op& op) {
  const auto& plan = op.payload_as<StorePlan>();
  Copier::ForEachThread(block, op, plan.route, [&](Copier& copier) {
    std::array<std::byte, kChunkBytes> bytes;
    for (uint32_t i = 0; i < plan.count; ++i) {
      const uint64_t value = copier.Input(1 + i);
      std::memcpy(&bytes[i * plan.element_bytes], &value, plan.element_bytes);
    }
    const uint32_t size = plan.count * plan.element_bytes;
    return copier.Write(copier.Input(0), {bytes.data(), size}, size) &&
           copier.Complete(size);
  });
}

template <bool kReduce>
void DecodeStore(Decoder& d) {
  if (d.Take("release") || d.Take("mmio")) {
    d.Unsupported("its forms for global memory are newer than sm_90");
    return;
  }
  d.TakeOneOf({"weak", "relaxed"});
  d.Take("cluster");
  const AddressSpace space = d.TakeSpace();
  std::vector<Value> inputs;
  StorePlan plan = {TakeRoute(d, AddressSpace::kClusterShared,
                              AddressSpace::kShared, kReduce, 2, inputs)};
  // Both of its addresses may be generic.
  inputs[Route::kBarrier] = d.Address(d.Operand(2), space);
  const Type type =
      kReduce ? TakeReducedType(d, plan.route)
              : d.RequireType({Type::kB32, Type::kB64, Type::kU32, Type::kU64,
                               Type::kS32, Type::kS64, Type::kF32, Type::kF64});
  plan.element_bytes = SizeOf(type);
  const auto vector = d.TakeOneOf({"v2", "v4"});
  plan.count = vector ? 2 << *vector : 1;
  if (plan.count * plan.element_bytes > kChunkBytes) {
    d.Malformed("it has more than 16 bytes");
  }
  inputs.push_back(d.Address(d.Operand(0), space));
  for (const Value& value : d.Sources(d.Operand(1), type, plan.count)) {
    inputs.push_back(value);
  }
  d.Emit<RunStore>({}, inputs, d.Keep(plan), Dataflow::kMoves);
}

void DecodePrefetch(Decoder& d) {
  d.Require("L2");
  d.Require("global");
  d.Address(d.Operand(0), AddressSpace::kGlobal);
  d.Source(1, Type::kU32);
  if (d.Take("L2::cache_hint")) d.Source(2, Type::kB64);
}

void DecodeCommit(Decoder& d) { EmitCommit(d, Completion::kBulkGroup); }

void DecodeWait(Decoder& d) {
  const bool reads_only = d.Take("read");
  EmitWait(d, Completion::kBulkGroup, d.Immediate(0), reads_only);
}

constexpr std::array kOpcodes = {
    Opcode{"cp.async.bulk",
           "global to shared, with multicast; shared to global or to another "
           "block",
           DecodeCopy<false>},
    Opcode{"cp.reduce.async.bulk", "every operation and type",
           DecodeCopy<true>},
    Opcode{"cp.async.bulk.prefetch", "a hint", DecodePrefetch},
    Opcode{"cp.async.bulk.commit_group", "", DecodeCommit},
    Opcode{"cp.async.bulk.wait_group", ".read", DecodeWait},
    Opcode{"st.async", "to shared memory", DecodeStore<false>},
    Opcode{"red.async", "to shared memory", DecodeStore<true>},
};

}  // namespace

Family BulkCopyFamily() { return {"Bulk copies", kOpcodes}; }

}  // namespace mgpu::sim::ptx
