// A collective is two ops. The first makes the members meet. If they came
// together, which is usual, the second computes the results from the registers.
// If not, the rendezvous has computed them and the second fetches them.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "sim/machine/block.h"
#include "sim/machine/launch_context.h"
#include "sim/machine/undefined/tracker.h"
#include "sim/machine/vector_ops.h"
#include "sim/machine/wave_rendezvous.h"
#include "sim/ptx/isa/families.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/lower/function_builder.h"

namespace mgpu::sim::ptx {
namespace {

using enum Type;

enum class Shuffle { kUp, kDown, kButterfly, kIndex };

struct ShuffleSource {
  uint32_t lane;
  bool in_range;
};

ShuffleSource FindSource(Shuffle mode, int lane, uint32_t b, uint32_t c) {
  const int delta = b % kWarpLanes;
  const int segment = (c >> 8) % kWarpLanes;
  const int limit = (lane & segment) | (c % kWarpLanes & ~segment);
  const int source = mode == Shuffle::kUp     ? lane - delta
                     : mode == Shuffle::kDown ? lane + delta
                     : mode == Shuffle::kButterfly
                         ? lane ^ delta
                         : (lane & segment) | (delta & ~segment);
  const bool in_range =
      mode == Shuffle::kUp ? source >= limit : source <= limit;
  return {static_cast<uint32_t>(in_range ? source : lane), in_range};
}

// A lane that takes no part gives 0. PTX leaves its value undefined.
template <Shuffle kMode>
uint64_t ComputeShuffle(uint64_t members, Exchange& x) {
  uint32_t flags = 0;
  x.undefined &= ~members;
  for (uint32_t lane : SetBits(members)) {
    const auto [source, in_range] =
        FindSource(kMode, lane, x.operands[1][lane], x.operands[2][lane]);
    x.results[lane] = (members >> source & 1) != 0 ? x.operands[0][source] : 0;
    x.undefined |= (~members >> source & 1) << lane;
    flags |= uint32_t{in_range} << lane;
  }
  return flags;
}

uint32_t Broadcast(uint32_t members, Exchange& x, uint32_t result,
                   bool flag = false) {
  for (uint32_t lane : SetBits(members)) x.results[lane] = result;
  return flag ? kWholeWarp : 0;
}

uint32_t Matching(uint32_t members, const Exchange& x, uint64_t value) {
  uint32_t matching = 0;
  for (uint32_t lane : SetBits(members)) {
    matching |= uint32_t{x.operands[0][lane] == value} << lane;
  }
  return matching;
}

enum class Vote { kAll, kAny, kUniform, kBallot };

bool Carries(Vote mode, uint32_t ballot, uint32_t members) {
  if (mode == Vote::kAny) return ballot != 0;
  return ballot == members || (mode != Vote::kAll && ballot == 0);
}

template <Vote kMode>
uint64_t ComputeVote(uint64_t members, Exchange& x) {
  const uint32_t ballot = Matching(members, x, 1);
  return Broadcast(members, x, ballot, Carries(kMode, ballot, members));
}

uint64_t ComputeMatchAny(uint64_t members, Exchange& x) {
  for (uint32_t left = members; left != 0;) {
    const uint32_t same =
        Matching(left, x, x.operands[0][std::countr_zero(left)]);
    Broadcast(same, x, same);
    left &= ~same;
  }
  return 0;
}

uint64_t ComputeMatchAll(uint64_t members, Exchange& x) {
  const bool all =
      Matching(members, x, x.operands[0][std::countr_zero(members)]) == members;
  return Broadcast(members, x, all ? members : 0, all);
}

template <typename T, typename Combine>
uint64_t ComputeRedux(uint64_t members, Exchange& x) {
  T total = x.operands[0][std::countr_zero(members)];
  for (uint32_t lane : SetBits(members & (members - 1))) {
    total = Combine()(total, static_cast<T>(x.operands[0][lane]));
  }
  return Broadcast(members, x, total);
}

uint64_t ComputeElect(uint64_t members, Exchange& x) {
  Broadcast(members, x, std::countr_zero(members));
  return members & -members;
}

uint64_t ComputeActiveMask(uint64_t members, Exchange& x) {
  return Broadcast(members, x, members);
}

constexpr auto kLeast = [](auto a, auto b) { return std::min(a, b); };
constexpr auto kGreatest = [](auto a, auto b) { return std::max(a, b); };
using Least = decltype(kLeast);
using Greatest = decltype(kGreatest);

constexpr Collective kWarpSync;
constexpr Collective kShuffles[] = {{ComputeShuffle<Shuffle::kUp>},
                                    {ComputeShuffle<Shuffle::kDown>},
                                    {ComputeShuffle<Shuffle::kButterfly>},
                                    {ComputeShuffle<Shuffle::kIndex>}};
constexpr Collective kVotes[] = {{ComputeVote<Vote::kAll>},
                                 {ComputeVote<Vote::kAny>},
                                 {ComputeVote<Vote::kUniform>},
                                 {ComputeVote<Vote::kBallot>}};
constexpr Collective kMatches[] = {{ComputeMatchAny}, {ComputeMatchAll}};
// The signed forms of the first two come last.
constexpr Collective kReductions[] = {{ComputeRedux<uint32_t, Least>},
                                      {ComputeRedux<uint32_t, Greatest>},
                                      {ComputeRedux<uint32_t, std::plus<>>},
                                      {ComputeRedux<uint32_t, std::bit_and<>>},
                                      {ComputeRedux<uint32_t, std::bit_or<>>},
                                      {ComputeRedux<uint32_t, std::bit_xor<>>},
                                      {ComputeRedux<int32_t, Least>},
                                      {ComputeRedux<int32_t, Greatest>}};
constexpr Collective kElect = {ComputeElect};
constexpr Collective kActiveMask = {ComputeActiveMask};

// Whether in each warp the active lanes are just those that all of them name.
bool CameTogether(Block& block, RegisterSlot members) {
  const Flow& flow = block.flow();
  const Register& reg = block[members];
  if (reg.form == Form::kUniform &&
      static_cast<uint32_t>(reg.affine.base) == kWholeWarp) {
    return WavesAreWhole(block);
  }
  const uint32_t* masks = block.Read<uint32_t>(members);
  bool together = true;
  flow.active().ForEach([&](uint32_t lane) {
    const uint32_t warp = lane / kWarpLanes;
    together &= (masks[lane] & kWarps.Get(flow.live(), warp)) ==
                kWarps.Get(flow.active(), warp);
  });
  return together;
}

const Op* RunMeet(Block& block, const Op* op) {
  // At the next op they may join lanes whose results a rendezvous holds, and a
  // warp takes all its results from one place.
  const WaveRendezvous* rendezvous = block.FindExtension<WaveRendezvous>();
  if (!CameTogether(block, op->a) ||
      (rendezvous != nullptr && rendezvous->HasResults())) {
    return block.Extension<WaveRendezvous>().Arrive(
        block, op, op->payload_as<Collective>());
  }
  ReportMeeting(block, op->payload_as<Collective>(), block.active());
  return op + 1;
}

void ReadWarp(Block& block, RegisterSlot slot, uint32_t warp,
              std::array<uint64_t, kMaxWaveLanes>& values) {
  const Register& reg = block.Filled(slot);
  if (reg.width == Width::k32) {
    std::copy_n(reg.lanes_as<uint32_t>() + warp * kWarpLanes, kWarpLanes,
                values.begin());
  } else if (reg.width == Width::k64) {
    std::copy_n(reg.lanes_as<uint64_t>() + warp * kWarpLanes, kWarpLanes,
                values.begin());
  } else {
    for (uint32_t i = 0; i < kWarpLanes; ++i)
      values[i] = kWarps.Get(reg.mask(), warp) >> i & 1;
  }
}

// The inputs are the operands. The outputs are a 32-bit result and a predicate.
// Returns the lanes whose result is undefined, if it is a shuffle.
LaneMask Collect(Block& block, const Op& op) {
  WaveRendezvous* rendezvous = block.FindExtension<WaveRendezvous>();
  for (RegisterSlot slot : op.inputs) block.Filled(slot);
  uint32_t* results = block.Write<uint32_t>(op.d);
  LaneMask flags;
  LaneMask undefined;
  for (uint32_t warp : SetBits(kWarps.WavesIn(block.active()))) {
    const uint32_t active = kWarps.Get(block.active(), warp);
    const Exchange* exchange =
        rendezvous != nullptr ? rendezvous->TakeResults(block, warp) : nullptr;
    Exchange own;
    if (exchange == nullptr) {
      for (size_t i = 0; i < op.inputs.size(); ++i) {
        ReadWarp(block, op.inputs[i], warp, own.operands[i]);
      }
      own.flags = op.payload_as<Collective>().compute(active, own);
      exchange = &own;
    }
    for (uint32_t i : SetBits(active))
      results[warp * kWarpLanes + i] = exchange->results[i];
    kWarps.Set(flags, warp, exchange->flags);
    kWarps.Set(undefined, warp, exchange->undefined & active);
  }
  block.WritePredicate(op.outputs[1], flags);
  return undefined;
}

void RunCollect(Block& block, const Op& op) { Collect(block, op); }

void ShuffleLaneByLane(Block& block, const Op& op, Shuffle mode) {
  std::array<uint8_t, kMaxLanes> sources;
  block.active().ForEach([&](uint32_t lane) {
    sources[lane] =
        FindSource(mode, lane % kWarpLanes, block.ReadLane(op.b, lane),
                   block.ReadLane(op.c, lane))
            .lane;
  });
  const LaneMask absent = Collect(block, op);
  // Without a mask, who takes part is up to the scheduler.
  if (absent.empty() || block.undefined() == nullptr || block.rehearsing() ||
      op.source->text.find(".sync") == std::string_view::npos) {
    return;
  }
  absent.ForEach([&](uint32_t lane) {
    block.undefined()->Introduce(lane,
                                 {.op = &op,
                                  .bytes = {.offset = sources[lane]},
                                  .lane = static_cast<uint16_t>(lane),
                                  .kind = undefined::Cause::Kind::kAbsentLane,
                                  .computed = true});
  });
}

// Whether the active lanes came together, so that registers hold all operands.
bool AreTogether(Block& block) {
  const WaveRendezvous* rendezvous = block.FindExtension<WaveRendezvous>();
  return rendezvous == nullptr || !rendezvous->HasResults();
}

// For a whole warp. Returns the lanes whose source is in range.
template <Shuffle kMode>
uint32_t FindSources(const uint32_t* b, const uint32_t* c,
                     uint32_t* __restrict sources) {
  // With a table in place of a shift, the compiler vectorizes the loop.
  static constexpr auto kBits = [] {
    std::array<uint32_t, kWarpLanes> bits{};
    for (uint32_t i = 0; i < kWarpLanes; ++i) bits[i] = 1U << i;
    return bits;
  }();
  uint32_t in_range = 0;
  for (uint32_t lane = 0; lane < kWarpLanes; ++lane) {
    const ShuffleSource source = FindSource(kMode, lane, b[lane], c[lane]);
    sources[lane] = source.lane;
    in_range |= kBits[lane] & -uint32_t{source.in_range};
  }
  return in_range;
}

// Full warps need only a vector permutation.
void RunShuffle(Block& block, const Op& op) {
  using enum Shuffle;
  constexpr std::array kFinders = {FindSources<kUp>, FindSources<kDown>,
                                   FindSources<kButterfly>,
                                   FindSources<kIndex>};
  const LaneMask& active = block.active();
  const uint32_t warps = kWarps.WavesIn(active);
  bool full = AreTogether(block);
  for (uint32_t warp : SetBits(warps))
    full &= kWarps.Get(active, warp) == kWholeWarp;
  const size_t mode = &op.payload_as<Collective>() - kShuffles;
  if (!full) return ShuffleLaneByLane(block, op, static_cast<Shuffle>(mode));

  const bool alike = (block[op.b].form | block[op.c].form) == Form::kUniform;
  const uint32_t* from = block.Read<uint32_t>(op.a);
  const uint32_t* b = block.Read<uint32_t>(op.b);
  const uint32_t* c = block.Read<uint32_t>(op.c);
  uint32_t* to = block.Write<uint32_t>(op.d);
  LaneMask flags;
  for (uint32_t left = warps; left != 0;) {
    const uint32_t some = alike ? left : left & -left;
    const uint32_t first = std::countr_zero(some) * kWarpLanes;
    alignas(64) std::array<uint32_t, kWarpLanes> sources;
    const uint32_t in_range =
        kFinders[mode](b + first, c + first, sources.data());
    block.launch().code->vectors->permute(some, sources, from, to);
    for (uint32_t warp : SetBits(some)) kWarps.Set(flags, warp, in_range);
    left &= ~some;
  }
  block.WritePredicate(op.outputs[1], flags);
}

// A vote needs only a word of its predicate for each warp.
void RunVote(Block& block, const Op& op) {
  if (!AreTogether(block)) return RunCollect(block, op);
  const auto mode = static_cast<Vote>(&op.payload_as<Collective>() - kVotes);
  const LaneMask trues = block.ReadPredicate(op.a) & block.active();
  uint32_t* results = block.Write<uint32_t>(op.d);
  LaneMask flags;
  for (uint32_t warp : SetBits(kWarps.WavesIn(block.active()))) {
    const uint32_t members = kWarps.Get(block.active(), warp);
    const uint32_t ballot = kWarps.Get(trues, warp);
    uint32_t* lanes = results + warp * kWarpLanes;
    if (members == kWholeWarp) {
      std::fill_n(lanes, kWarpLanes, ballot);
    } else {
      for (uint32_t i : SetBits(members)) lanes[i] = ballot;
    }
    kWarps.Set(flags, warp, Carries(mode, ballot, members) ? kWholeWarp : 0);
  }
  block.WritePredicate(op.outputs[1], flags);
}

// The mask of members is the last operand.
void EmitMeet(Decoder& d, const Collective& collective,
              std::vector<Value> operands) {
  operands.insert(operands.begin(), d.Source(d.operand_count() - 1, kB32));
  d.builder().Close({.run = RunMeet,
                     .role = Node::Role::kWait,
                     .inputs = Ids(operands),
                     .payload = &collective,
                     .dataflow = Dataflow::kMeets});
}

// Operand 0 is `d|p`, or one register of `type`.
template <void (*Run)(Block&, const Op&) = RunCollect>
void EmitCollective(Decoder& d, const Collective& collective, bool sync,
                    const std::vector<Value>& operands, Type type = kB32) {
  if (sync) EmitMeet(d, collective, operands);
  const Operand& result = d.Operand(0);
  std::vector outputs = {d.Temporary(kB32), d.Temporary(kPred)};
  if (result.kind == OperandKind::kPair) {
    outputs[0] = d.Target(result.elements[0], kB32);
    outputs[1] = d.Target(result.elements[1], kPred);
  } else {
    outputs[type == kPred ? 1 : 0] = d.Target(result, type);
  }
  d.Emit<Run>(outputs, operands, &collective,
              Run == RunShuffle ? Dataflow::kMoves : Dataflow::kInWave);
}

void RequireOperands(Decoder& d, size_t count) {
  if (d.operand_count() != count)
    d.Malformed("it has the wrong number of operands");
}

void DecodeShfl(Decoder& d) {
  const bool sync = d.Take("sync");
  const size_t mode = d.RequireOneOf({"up", "down", "bfly", "idx"});
  d.RequireType({kB32});
  RequireOperands(d, sync ? 5 : 4);
  EmitCollective<RunShuffle>(
      d, kShuffles[mode], sync,
      {d.Source(1, kB32), d.Source(2, kB32), d.Source(3, kB32)});
}

void DecodeVote(Decoder& d) {
  const bool sync = d.Take("sync");
  const size_t mode = d.RequireOneOf({"all", "any", "uni", "ballot"});
  const Type type = d.RequireType({Vote(mode) == Vote::kBallot ? kB32 : kPred});
  RequireOperands(d, sync ? 3 : 2);
  EmitCollective<RunVote>(d, kVotes[mode], sync, {d.Source(1, kPred)}, type);
}

void DecodeMatch(Decoder& d) {
  d.Require("sync");
  const size_t mode = d.RequireOneOf({"any", "all"});
  RequireOperands(d, 3);
  EmitCollective(d, kMatches[mode], true,
                 {d.Source(1, d.RequireType({kB32, kB64}))});
}

void DecodeRedux(Decoder& d) {
  d.Require("sync");
  size_t mode = d.RequireOneOf({"min", "max", "add", "and", "or", "xor"});
  const Type type = d.RequireType({kU32, kS32, kB32});
  if (type == kS32 && mode < 2) mode += std::size(kReductions) - 2;
  RequireOperands(d, 3);
  EmitCollective(d, kReductions[mode], true, {d.Source(1, type)});
}

void DecodeElect(Decoder& d) {
  d.Require("sync");
  RequireOperands(d, 2);
  EmitCollective(d, kElect, true, {}, kPred);
}

void DecodeActivemask(Decoder& d) {
  d.RequireType({kB32});
  EmitCollective(d, kActiveMask, false, {});
}

constexpr Opcode kOpcodes[] = {
    {"bar.warp.sync", "members may be at different instructions",
     [](Decoder& d) { EmitMeet(d, kWarpSync, {}); }},
    {"shfl", "every mode, `.sync` or not", DecodeShfl},
    {"vote", "every mode, `.sync` or not", DecodeVote},
    {"match", "`.any`, `.all`", DecodeMatch},
    {"redux", "every operation on integers", DecodeRedux},
    {"elect", "elects the lowest member", DecodeElect},
    {"activemask", "`.b32`", DecodeActivemask},
};

}  // namespace

Family WarpFamily() { return {"Warp operations", kOpcodes}; }

}  // namespace mgpu::sim::ptx
