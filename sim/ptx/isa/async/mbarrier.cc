// The mbarrier instructions.

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/kind.h"
#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"
#include "sim/machine/address.h"
#include "sim/machine/block.h"
#include "sim/machine/memory.h"
#include "sim/ptx/isa/async/barrier_word.h"
#include "sim/ptx/isa/families.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/lower/family.h"
#include "sim/ptx/parse/type.h"
#include "support/format.h"

namespace mgpu::sim::ptx {
namespace {

// Each op's inputs are the barrier's address and one more value.
struct Plan {
  Request request;
  bool drop = false;
  bool expect_bytes = false;  // The value counts bytes, not arrivals.
  bool no_complete = false;
  bool initializes = false;
  bool by_parity = false;  // The value is a parity, not a state.
  Ordering ordering = {};
};

uint64_t ValueOf(Block& block, const Op& op, uint32_t lane) {
  return block.ReadLane(op.inputs[1], lane);
}

// Calls `use(word, lanes)` for the active lanes that name each barrier, until
// the block faults.
template <typename Use>
void ForEachBarrier(Block& block, const Op& op, Use use,
                    decltype(BarrierWord::Find)* find = BarrierWord::Find) {
  const auto& plan = op.payload_as<Plan>();
  const auto* addresses = block.Read<uint64_t>(op.inputs[0]);
  for (LaneMask rest = block.active(); !rest.empty() && !block.failed();) {
    const uint32_t first = rest.Lowest();
    LaneMask lanes;
    rest.ForEach([&](uint32_t lane) {
      if (addresses[lane] == addresses[first]) lanes.Add(lane);
    });
    rest -= lanes;
    std::optional<BarrierWord> word =
        find(block, op, plan.request, first, addresses[first]);
    if (!word) continue;
    if (BlockObserver* observer = block.observer()) {
      observer->OnBarrierAccess(word->object(), lanes, plan.request.site->id,
                                plan.initializes);
    }
    use(*word, lanes);
  }
}

// Calls `(word.*kChange)(value)` for each active lane.
template <bool (BarrierWord::*kChange)(uint32_t),
          decltype(BarrierWord::Find)* kFind = BarrierWord::Find>
void RunChange(Block& block, const Op& op) {
  const auto change = [&](BarrierWord& word, const LaneMask& lanes) {
    lanes.ForEach([&](uint32_t lane) {
      if (!block.failed()) (word.*kChange)(ValueOf(block, op, lane));
    });
  };
  ForEachBarrier(block, op, change, kFind);
}

void RunInvalidate(Block& block, const Op& op) {
  const auto invalidate = [](BarrierWord& word, const LaneMask& /*lanes*/) {
    word.Invalidate();
  };
  ForEachBarrier(block, op, invalidate, BarrierWord::Locate);
}

void RunArrive(Block& block, const Op& op) {
  const auto& plan = op.payload_as<Plan>();
  BlockObserver* observer = block.observer();
  std::array<uint64_t, kMaxLanes> states;
  ForEachBarrier(block, op, [&](BarrierWord& word, const LaneMask& lanes) {
    // Observers hear of arrivals in batches, each before its phase ends.
    LaneMask unreported;
    const auto report = [&] {
      if (observer != nullptr && !unreported.empty()) {
        observer->BeforeArrive(word.object(), unreported,
                               plan.request.site->id);
        observer->OnScopedArrive(word.object(), unreported, plan.ordering);
      }
      unreported = {};
    };
    lanes.ForEach([&](uint32_t lane) {
      if (block.failed()) return;
      const auto value = static_cast<uint32_t>(ValueOf(block, op, lane));
      const uint32_t count = plan.expect_bytes ? 1 : value;
      if (plan.expect_bytes && !word.ExpectBytes(value)) return;
      states[lane] = std::bit_cast<uint64_t>(word.state());
      unreported.Add(lane);
      if (word.WouldComplete(count)) {
        if (plan.no_complete) {
          return block.Fail(
              op, lane, Kind::kInvalidArgument,
              "an arrival marked .noComplete ends its mbarrier's phase");
        }
        report();
      }
      word.Arrive(count, plan.drop);
    });
    report();
  });
  if (block.failed()) return;
  auto* result = block.Write<uint64_t>(op.outputs[0]);
  block.active().ForEach([&](uint32_t lane) { result[lane] = states[lane]; });
}

// A wait that failed while the machine looked for a deadlock.
struct FailedWait : BlockExtension {
  std::string ExplainSpin() const override {
    if (!state) return "";
    return Format(
        "A thread waits for the phase of parity {} of the mbarrier at shared "
        "address {:#x}, which lacks {} of its {} arrivals and {} bytes. Check "
        "those counts, and that the awaited parity flips each time this "
        "mbarrier is used again.",
        uint64_t{state->parity}, address, uint64_t{state->pending},
        uint64_t{state->expected}, int64_t{state->bytes});
  }

  std::optional<BarrierState> state;
  uint32_t address = 0;
};

void NoteWait(Block& block, const BarrierWord& word, bool failed) {
  if (failed && block.flow().probing()) {
    auto& wait = block.Extension<FailedWait>();
    wait.state = word.state();
    wait.address = word.object().id;
  } else if (auto* wait = block.FindExtension<FailedWait>();
             wait != nullptr && !failed && wait->address == word.object().id) {
    wait->state.reset();
  }
}

void RunTest(Block& block, const Op& op) {
  const bool by_parity = op.payload_as<Plan>().by_parity;
  LaneMask done;
  ForEachBarrier(block, op, [&](BarrierWord& word, const LaneMask& lanes) {
    const uint64_t current = word.state().parity;
    LaneMask past;
    lanes.ForEach([&](uint32_t lane) {
      const uint64_t value = ValueOf(block, op, lane);
      const uint64_t awaited =
          by_parity ? value & 1 : std::bit_cast<BarrierState>(value).parity;
      if (awaited != current) past.Add(lane);
    });
    NoteWait(block, word, past != lanes);
    if (past != lanes) block.flow().NotePoll(word.object().id);
    if (block.observer() != nullptr && !past.empty()) {
      block.observer()->OnScopedWait(word.object(), past,
                                     op.payload_as<Plan>().ordering);
    }
    done |= past;
  });
  block.WritePredicate(op.outputs[0], done);
}

// The lanes' copies have already ended, so an arrival that would first raise
// the count changes nothing.
void RunCopyArrive(Block& block, const Op& op) {
  ForEachBarrier(block, op, [&](BarrierWord& word, const LaneMask& lanes) {
    LaneMask unreported;
    const auto report = [&] {
      if (block.observer() != nullptr && !unreported.empty()) {
        block.observer()->OnAsyncArrive(word.object(), unreported);
      }
      unreported = {};
    };
    lanes.ForEach([&](uint32_t lane) {
      if (block.failed()) return;
      const auto count = static_cast<uint32_t>(ValueOf(block, op, lane));
      unreported.Add(lane);
      if (word.WouldComplete(count)) report();
      word.Arrive(count, false);
    });
    report();
  });
}

// Takes the modifiers that all forms have, and the address at `index`.
Value Begin(Decoder& d, size_t index, Plan& plan) {
  const bool orders = d.TakeOneOf({"relaxed", "release", "acquire"}) != 0;
  plan.ordering = {d.TakeScope().value_or(MemoryScope::kBlock), orders, orders};
  d.Require("b64");
  const AddressSpace space = d.TakeSpace();
  plan.request = BarrierRequest(d, space);
  return d.Address(d.Operand(index), space);
}

template <void (*kRun)(Block&, const Op&), bool kInitializes = false>
void DecodeChange(Decoder& d) {
  Plan plan = {.initializes = kInitializes};
  const std::vector inputs = {Begin(d, 0, plan), d.Source(1, Type::kU32)};
  d.Emit<kRun>({}, inputs, d.Keep(plan));
}

void DecodeInvalidate(Decoder& d) {
  Plan plan;
  const std::vector inputs = {Begin(d, 0, plan)};
  d.Emit<RunInvalidate>({}, inputs, d.Keep(plan));
}

template <bool kDrop>
void DecodeArrive(Decoder& d) {
  Plan plan = {.drop = kDrop,
               .expect_bytes = d.Take("expect_tx"),
               .no_complete = d.Take("noComplete")};
  const bool has_value =
      plan.expect_bytes || plan.no_complete || d.operand_count() > 2;
  const std::vector inputs = {
      Begin(d, 1, plan),
      has_value ? d.Source(2, Type::kU32) : d.Constant(1, Type::kU32)};
  d.Emit<RunArrive>({d.Target(0, Type::kB64)}, inputs, d.Keep(plan));
}

template <bool kMayWait>
void DecodeTest(Decoder& d) {
  Plan plan = {.by_parity = d.Take("parity")};
  const std::vector inputs = {
      Begin(d, 1, plan), d.Source(2, plan.by_parity ? Type::kU32 : Type::kB64)};
  // How long it may wait is only a hint.
  if (kMayWait && d.operand_count() > 3) d.Source(3, Type::kU32);
  d.Emit<RunTest>({d.Target(0, Type::kPred)}, inputs, d.Keep(plan));
}

void DecodePendingCount(Decoder& d) {
  d.Require("b64");
  const Value state = d.Source(1, Type::kB64);
  d.EmitScalar(
      [](const LaneOperands& x) -> uint64_t {
        return std::bit_cast<BarrierState>(x.a).pending;
      },
      d.Target(0, Type::kU32), {state});
}

void DecodeCopyArrive(Decoder& d) {
  Plan plan;
  const std::vector inputs = {Begin(d, 0, plan),
                              d.Constant(d.Take("noinc") ? 1 : 0, Type::kU32)};
  d.Emit<RunCopyArrive>({}, inputs, d.Keep(plan));
}

constexpr std::array kOpcodes = {
    Opcode{
        "mbarrier.init", "",
        DecodeChange<RunChange<&BarrierWord::Initialize, BarrierWord::Locate>,
                     true>},
    Opcode{"mbarrier.inval", "", DecodeInvalidate},
    Opcode{"mbarrier.expect_tx", "",
           DecodeChange<RunChange<&BarrierWord::ExpectBytes>>},
    Opcode{"mbarrier.complete_tx", "",
           DecodeChange<RunChange<&BarrierWord::CompleteBytes>>},
    Opcode{"mbarrier.arrive",
           ".expect_tx, .noComplete; in any block of a cluster",
           DecodeArrive<false>},
    Opcode{"mbarrier.arrive_drop", "as mbarrier.arrive", DecodeArrive<true>},
    Opcode{"mbarrier.test_wait", "by state or .parity", DecodeTest<false>},
    Opcode{"mbarrier.try_wait", "by state or .parity", DecodeTest<true>},
    Opcode{"mbarrier.pending_count", "", DecodePendingCount},
    Opcode{"cp.async.mbarrier.arrive", ".noinc", DecodeCopyArrive},
};

}  // namespace

Family MbarrierFamily() { return {"Barriers in shared memory", kOpcodes}; }

}  // namespace mgpu::sim::ptx
