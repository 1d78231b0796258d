#include "sim/ptx/isa/simt/atomic.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "sim/machine/access_walk.h"
#include "sim/machine/block.h"
#include "sim/machine/launch_context.h"
#include "sim/memory/buffer.h"
#include "sim/ptx/isa/families.h"
#include "sim/ptx/isa/simt/atomic_rules.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/lower/function_builder.h"

namespace mgpu::sim::ptx {
namespace {

using enum Type;

// An atomic's inputs are its address, the elements of `b`, and those of `c`.
// Its outputs, if any, are the old elements.
struct Atomic : LoadOrStore {
  uint32_t elements = 1;
  AtomicRule in_global = nullptr;  // `rule` is for shared memory.
};

// What one op's lanes have seen and done.
struct Outcome {
  LaneMask swapped;
  std::vector<AtomicStep> steps;  // In the window at hand.
  uint64_t signature = 0;
  bool changed = false;
};

// Updates one element of each lane in one window.
template <typename T, typename Rule>
class Updater {
 public:
  using Lane = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

  Updater(Block& block, const Op& op, uint32_t element, std::byte* memory,
          Rule rule)
      : rule_(rule),
        memory_(memory + element * sizeof(T)),
        start_(element * sizeof(T)),
        b_(block.Read<Lane>(op.inputs[1 + element])),
        c_(block.Read<Lane>(op.inputs.back())),
        olds_(reinterpret_cast<Lane*>(block.scratch().olds.data())) {}

  // For memory that nobody else can be touching.
  template <bool kKeepsOlds>
  void UpdateAlone(const Access& access) {
    const Updater self = *this;  // A copy, which the stores cannot alias.
    T changes = 0;
    const auto update = [&](uint32_t lane, uint64_t offset) {
      T old;
      std::memcpy(&old, self.memory_ + offset, sizeof(T));
      const T value =
          kKeepsOlds ? self.Apply(lane, old) : self.NewValue(lane, old);
      std::memcpy(self.memory_ + offset, &value, sizeof(T));
      changes |= value ^ old;
    };
    for (const Piece& piece : access.pieces) ForEachLane(access, piece, update);
    changed_ = changes != 0;
  }

  // Lanes with one address take effect in one step.
  void UpdateAtomically(const Access& access, Outcome& outcome) {
    const auto step = [&](uint64_t offset, uint32_t first_lane, uint32_t mask) {
      const AtomicStep made = Step(offset, first_lane, mask);
      if (access.steps != nullptr) outcome.steps.push_back(made);
    };
    for (const Piece& piece : access.pieces) {
      if (piece.step == Piece::Step::kSame) {
        step(piece.offset, piece.first_lane, piece.mask);
      } else {
        ForEachLane(access, piece, [&](uint32_t lane, uint64_t offset) {
          step(offset, lane, 1);
        });
      }
    }
  }

  void Finish(Block& block, const Op& op, const Access& access,
              uint32_t element, Outcome& outcome) const {
    outcome.changed |= changed_;
    if (access.site->is_cas) {
      access.lanes->ForEach([&](uint32_t lane) {
        if (olds_[lane] == static_cast<T>(b_[lane])) outcome.swapped.Add(lane);
      });
    }
    if (!access.site->result_used) return;
    Lane* results = block.Write<Lane>(op.outputs[element]);
    access.lanes->ForEach([&](uint32_t lane) {
      results[lane] = olds_[lane];
      outcome.signature += olds_[lane];
    });
  }

 private:
  T Apply(uint32_t lane, T old) const {
    olds_[lane] = old;
    return NewValue(lane, old);
  }
  T NewValue(uint32_t lane, T old) const {
    return rule_(old, static_cast<T>(b_[lane]), static_cast<T>(c_[lane]));
  }

  AtomicStep Step(uint64_t offset, uint32_t first_lane, uint32_t mask) {
    T* cell = reinterpret_cast<T*>(memory_ + offset);
    T old = __atomic_load_n(cell, __ATOMIC_SEQ_CST);
    T value;
    do {
      value = old;
      for (uint32_t i : SetBits(mask)) value = Apply(first_lane + i, value);
    } while (value != old &&
             !__atomic_compare_exchange_n(cell, &old, value, /*weak=*/true,
                                          __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
    changed_ |= value != old;
    return {start_ + offset, sizeof(T), old, value};
  }

  Rule rule_;
  std::byte* memory_;
  uint64_t start_;
  const Lane* b_;
  const Lane* c_;
  Lane* olds_;
  bool changed_ = false;
};

template <typename Update>
const Op* Walk(Block& block, const Op* op, Update update) {
  const Request& request = op->payload_as<Atomic>().request;
  if (request.site->result_used && block.flow().backing_off()) {
    return block.flow().Pause(op);
  }
  Outcome outcome;
  AccessWalk walk(block, *op, request);
  if (request.site->is_cas) walk.access().swapped = &outcome.swapped;
  const StoredRegisters values(block, *op);
  if (request.site->kind == AccessKind::kStore) walk.access().values = &values;
  while (walk.Next()) {
    if (walk.window().is_local()) {
      FailInLocalMemory(block, *op, walk.access().lanes->Lowest());
    } else {
      AskForSteps(block, walk.access(), outcome.steps);
      update(walk, outcome);
    }
  }
  if (outcome.changed) block.flow().NoteProgress();
  if (request.site->result_used) block.flow().NotePoll(outcome.signature);
  return op + 1;
}

// With `kIsSum`, the rule is an addition of integers, which is worth inlining.
template <typename T, bool kIsSum = false>
const Op* RunAtomic(Block& block, const Op* op) {
  return Walk(block, op, [&](AccessWalk& walk, Outcome& outcome) {
    const auto& atomic = op->payload_as<Atomic>();
    const Buffer* buffer = walk.window().buffer;
    const AtomicRule rule = buffer != nullptr ? atomic.in_global : atomic.rule;
    for (uint32_t element = 0; element < atomic.elements; ++element) {
      const auto apply = [rule](T old, T b, T c) -> T {
        return kIsSum ? old + b : rule(old, b, c);
      };
      Updater<T, decltype(apply)> updater(block, *op, element,
                                          walk.window().memory, apply);
      if (buffer != nullptr &&
          (block.launch().helped || buffer->host_visible())) {
        updater.UpdateAtomically(walk.access(), outcome);
      } else if (kIsSum && !atomic.request.site->result_used) {
        updater.template UpdateAlone</*kKeepsOlds=*/false>(walk.access());
      } else {
        updater.template UpdateAlone</*kKeepsOlds=*/true>(walk.access());
      }
      updater.Finish(block, *op, walk.access(), element, outcome);
    }
  });
}

// `exch` and `cas` of a .b128.
const Op* RunWideAtomic(Block& block, const Op* op) {
  return Walk(block, op, [&](AccessWalk& walk, Outcome& outcome) {
    using Wide = std::array<uint64_t, 2>;
    const std::lock_guard lock(block.launch().device->mutex);
    walk.ForEachLane([&](uint32_t lane, uint64_t offset) {
      const auto read = [&](size_t first) {
        return Wide{block.ReadLane(op->inputs[first], lane),
                    block.ReadLane(op->inputs[first + 1], lane)};
      };
      Wide old;
      std::memcpy(&old, walk.window().memory + offset, sizeof old);
      Wide value = old;
      if (!walk.access().site->is_cas || old == read(1)) {
        value = read(op->inputs.size() - 2);
        std::memcpy(walk.window().memory + offset, &value, sizeof value);
        outcome.swapped.Add(lane);
        outcome.changed |= value != old;
      }
      if (walk.access().steps != nullptr) {
        outcome.steps.push_back({offset, 8, old[0], value[0]});
        outcome.steps.push_back({offset + 8, 8, old[1], value[1]});
      }
      for (size_t i = 0; i < op->outputs.size(); ++i) {
        block.Filled(op->outputs[i]);
        block.Write<uint64_t>(op->outputs[i])[lane] = old[i];
        outcome.signature += old[i];
      }
    });
  });
}

AccessSite TakeOrdering(Decoder& d) {
  enum { kRelaxed, kAcquire, kRelease, kBoth };
  const size_t order = d.TakeOneOf({"relaxed", "acquire", "release", "acq_rel"})
                           .value_or(kRelaxed);
  return {.kind = AccessKind::kReadModifyWrite,
          .scope = d.TakeScope().value_or(MemoryScope::kDevice),
          .strong = true,
          .acquire = (order & kAcquire) != 0,
          .release = (order & kRelease) != 0};
}

Handler ChooseHandler(AtomicOperation operation, Type type) {
  const bool is_sum = operation == AtomicOperation::kAdd && !IsFloat(type);
  switch (SizeOf(type)) {
    case 2:
      return RunAtomic<uint16_t>;
    case 4:
      return is_sum ? RunAtomic<uint32_t, true> : RunAtomic<uint32_t>;
    case 8:
      return RunAtomic<uint64_t>;
    default:
      return RunWideAtomic;
  }
}

void DecodeAtomic(Decoder& d, bool has_result) {
  AccessSite site = TakeOrdering(d);
  const AddressSpace space = d.TakeSpace();
  const auto operation = static_cast<AtomicOperation>(d.RequireOneOf(
      {"add", "and", "or", "xor", "inc", "dec", "min", "max", "exch", "cas"}));
  site.is_cas = operation == AtomicOperation::kCas;
  d.Take("noftz");
  d.TakeCacheHints();
  const uint32_t count = d.TakeVectorLength();
  const Type type = d.RequireAnyType();
  const uint32_t size = SizeOf(type) * count;
  // Vectors and pairs are atomic only element by element.
  if (count == 1 && type != kF16x2 && type != kBf16x2) site.atomic_bytes = size;
  Atomic atomic{
      {.request = {.space = space, .size = size, .alignment = size},
       .element_bytes = static_cast<uint8_t>(std::min(SizeOf(type), 8U)),
       .rule = FindAtomicRule(operation, type, /*global=*/false)},
      count,
      FindAtomicRule(operation, type, /*global=*/true)};
  const bool wide = type == kB128 && operation >= AtomicOperation::kExch;
  if ((atomic.in_global == nullptr && !wide) || (count > 1 && !IsFloat(type))) {
    return d.Unsupported("this operation does not take this type");
  }

  Node node{.run = ChooseHandler(operation, type),
            .is_exchange = operation == AtomicOperation::kExch,
            .dataflow = Dataflow::kUpdates};
  size_t next = 0;
  if (has_result) {
    const Operand& result = d.Operand(next++);
    node.outputs =
        Ids(wide ? d.Halves(result) : d.Targets(result, type, count));
  }
  const auto [base, bias] = d.AddressParts(d.Operand(next++), space);
  node.inputs = {base.id};
  node.immediate = bias;
  for (int i = site.is_cas ? 2 : 1; i > 0; --i) {
    const Operand& operand = d.Operand(next++);
    for (Value value :
         wide ? d.Halves(operand) : d.Sources(operand, type, count)) {
      if (count > 1) {
        // One element's result may go where a later one's operand is.
        const Value copy = d.Temporary(type);
        d.EmitMove(copy, value);
        value = copy;
      }
      node.inputs.push_back(value.id);
    }
  }
  atomic.request.site = node.site = d.builder().AddSite(site);
  node.payload = d.Keep(atomic);
  d.builder().Append(std::move(node));
}

const Op* RunFence(Block& block, const Op* op) {
  const auto ordering = op->payload_as<Ordering>();
  if (ordering.scope >= MemoryScope::kDevice)
    std::atomic_thread_fence(std::memory_order_seq_cst);
  if (BlockObserver* observer = block.observer())
    observer->OnFence(block.active(), ordering);
  return op + 1;
}

void EmitFence(Decoder& d, Ordering ordering) {
  d.builder().Append({.run = RunFence,
                      .payload = d.Keep(ordering),
                      .is_acquire_fence = ordering.acquire});
}

void RunProxyFence(Block& block, const Op& op) {
  if (BlockObserver* observer = block.observer()) {
    observer->OnProxyFence(block.active(), op.payload_as<ProxyFence>());
  }
}

// Simulated memory is the same through every proxy, so only observers care.
void DecodeProxyFence(Decoder& d) {
  ProxyFence fence;
  if (d.TakeWithPrefix("async")) {
    fence.async_shared = !d.Take("global");
    fence.async_global = !d.TakeWithPrefix("shared");
  } else if (d.Take("tensormap::generic")) {
    fence.tensor_map = d.Take("acquire");
    fence.tensor_map_release = !fence.tensor_map;
  }
  d.Emit<RunProxyFence>({}, {}, d.Keep(fence));
  d.TakeRest();
}

void DecodeFence(Decoder& d) {
  if (d.Take("proxy")) return DecodeProxyFence(d);
  // This form orders nothing but the initialization of mbarriers.
  const bool only_barriers = d.Take("mbarrier_init");
  const bool only_acquires = d.Take("acquire");
  const bool only_releases = !only_acquires && d.Take("release");
  if (!only_acquires && !only_releases) d.TakeOneOf({"sc", "acq_rel"});
  d.TakeWithPrefix("sync_restrict::");
  const std::optional<MemoryScope> scope = d.TakeScope();
  if (!scope) return d.Malformed("it needs a scope");
  if (!only_barriers) EmitFence(d, {*scope, !only_releases, !only_acquires});
}

void DecodeMembar(Decoder& d) {
  if (d.Take("proxy")) return DecodeProxyFence(d);
  constexpr MemoryScope kScopes[] = {MemoryScope::kBlock, MemoryScope::kDevice,
                                     MemoryScope::kSystem};
  EmitFence(d, {kScopes[d.RequireOneOf({"cta", "gl", "sys"})]});
}

constexpr Opcode kOpcodes[] = {
    {"atom", "every operation, type, vector, ordering and scope",
     [](Decoder& d) { DecodeAtomic(d, /*has_result=*/true); }},
    {"red", "as `atom`",
     [](Decoder& d) { DecodeAtomic(d, /*has_result=*/false); }},
    {"fence", "every ordering and scope; `.proxy`", DecodeFence},
    {"membar", "`.cta`, `.gl`, `.sys`; `.proxy`", DecodeMembar},
};

}  // namespace

void AskForSteps(Block& block, Access& access, std::vector<AtomicStep>& steps) {
  steps.clear();
  const bool wanted = block.observer() != nullptr && access.buffer != nullptr &&
                      access.buffer->host_visible();
  access.steps = wanted ? &steps : nullptr;
}

void FailInLocalMemory(Block& block, const Op& op, uint32_t lane) {
  block.FailOn(op, lane, Kind::kOutOfBounds,
               "in local memory, which atomics cannot reach",
               "Use a plain load and store on a thread's own variables.",
               "updated atomically");
}

Family AtomicFamily() { return {"Atomics and fences", kOpcodes}; }

}  // namespace mgpu::sim::ptx
