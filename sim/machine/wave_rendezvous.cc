#include "sim/machine/wave_rendezvous.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "sim/machine/launch_context.h"
#include "support/format.h"

namespace mgpu::sim {
namespace {

void ReportStray(Block& block, const Op& op, uint32_t lane, uint64_t mask) {
  block.Report(
      op, {.kind = Kind::kDivergence,
           .summary = Format("lane {} runs a {} operation whose mask, {:#x}, "
                             "leaves it out",
                             block.waves().IndexOf(lane),
                             block.launch().info.chip->wave_term, mask),
           .notes = {block.Describe(op, lane, "reached")},
           .advice = "Give each lane a mask that names it, or keep the lanes "
                     "outside the mask from running the operation."});
}

}  // namespace

const Op* Release(Block& block, const Op* op, const LaneMask& released) {
  const LaneMask waiting = block.active() - released;
  const LaneMask woken = released - block.active();
  const Op* next =
      waiting.empty() ? op + 1 : block.flow().Wait(waiting, op + 1);
  if (!woken.empty()) block.flow().Wake(woken);
  return next;
}

void ReportMeeting(Block& block, const Collective& collective,
                   const LaneMask& lanes) {
  BlockObserver* observer = block.observer();
  if (observer == nullptr || !collective.observed) return;
  if (collective.compute != nullptr) {
    observer->OnWaveExchange(lanes);
  } else {
    observer->OnWaveSync(lanes);
  }
}

bool WavesAreWhole(Block& block) {
  const Flow& flow = block.flow();
  const WaveWidth width = flow.waves();
  return flow.converged() || (width.WavesIn(flow.active()) &
                              width.WavesIn(flow.live() - flow.active())) == 0;
}

const Op* WaveRendezvous::Arrive(Block& block, const Op* op,
                                 const Collective& collective) {
  const WaveWidth width = block.waves();
  waves_.resize(width.Count(block.shape().lanes));
  const LaneMask arrived = block.active();
  uint32_t strayed = 0;  // Waves with a lane that its own mask leaves out.
  arrived.ForEach([&](uint32_t lane) {
    Wave& wave = waves_[width.WaveOf(lane)];
    const uint32_t i = width.IndexOf(lane);
    wave.waiting |= uint64_t{1} << i;
    const uint64_t mask = op->inputs.empty()
                              ? width.whole()
                              : block.ReadLane(op->a, lane) & width.whole();
    wave.members[i] = mask;
    if ((mask >> i & 1) == 0) {
      if (strayed == 0) ReportStray(block, *op, lane, mask);
      strayed |= 1U << width.WaveOf(lane);
    }
    wave.ops[i] = op;
    wave.collectives[i] = &collective;
    for (size_t k = 1; k < op->inputs.size(); ++k) {
      wave.exchange.operands[k - 1][i] = block.ReadLane(op->inputs[k], lane);
    }
  });
  // That is undefined. On a GPU, the lanes that came together meet.
  for (uint32_t w : SetBits(strayed)) {
    for (uint32_t i : SetBits(width.Get(arrived, w))) {
      waves_[w].members[i] = width.Get(arrived, w);
    }
  }
  return Release(block, op, Settle(block, width.WavesIn(arrived)));
}

const Exchange* WaveRendezvous::TakeResults(Block& block, uint32_t wave) {
  const uint64_t active = block.waves().Get(block.active(), wave);
  if (waves_.empty() || (waves_[wave].with_results & active) == 0) {
    return nullptr;
  }
  waves_[wave].with_results &= ~active;
  return &waves_[wave].exchange;
}

bool WaveRendezvous::HasResults() const {
  return std::ranges::any_of(
      waves_, [](const Wave& wave) { return wave.with_results != 0; });
}

void WaveRendezvous::OnExit(Block& block) {
  if (waves_.empty()) return;
  const LaneMask met =
      Settle(block, block.waves().WavesIn(block.flow().live()));
  if (!met.empty()) block.flow().Wake(met);
}

LaneMask WaveRendezvous::Settle(Block& block, uint32_t waves) {
  const WaveWidth width = block.waves();
  LaneMask met;
  for (uint32_t w : SetBits(waves)) {
    Wave& wave = waves_[w];
    const uint64_t live = width.Get(block.flow().live(), w);
    for (uint64_t left = wave.waiting; left != 0; left &= left - 1) {
      const uint32_t first = std::countr_zero(left);
      const uint64_t members = wave.members[first] & live;
      // Lanes at one instruction meet even if their masks disagree, as they do
      // on a GPU.
      bool complete = (members & ~wave.waiting) == 0;
      for (uint32_t i : SetBits(complete ? members : 0)) {
        complete &= wave.ops[i] == wave.ops[first] ||
                    (wave.collectives[i] == wave.collectives[first] &&
                     (wave.members[i] & live) == members);
      }
      if (!complete) continue;

      const Collective& collective = *wave.collectives[first];
      if (collective.compute != nullptr) {
        const uint64_t flags = collective.compute(members, wave.exchange);
        wave.exchange.flags =
            (wave.exchange.flags & ~members) | (flags & members);
        wave.with_results |= members;
      }
      ReportMeeting(block, collective, width.Mask(w, members));
      wave.waiting &= ~members;
      left = (left & ~members) | uint64_t{1} << first;
      width.Set(met, w, width.Get(met, w) | members);
    }
  }
  return met;
}

const Op* ConvergeWaves(Block& block, const Op* op) {
  if (WavesAreWhole(block)) return op + 1;
  return block.Extension<WaveRendezvous>().Arrive(block, op,
                                                  op->payload_as<Collective>());
}

}  // namespace mgpu::sim
