#include "sim/machine/warp_rendezvous.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace mgpu::sim::exec {

const Op* Release(Block& block, const Op* op, const LaneMask& released) {
  const LaneMask waiting = block.active() - released;
  const LaneMask woken = released - block.active();
  const Op* next =
      waiting.empty() ? op + 1 : block.flow().Wait(waiting, op + 1);
  if (!woken.empty()) block.flow().Wake(woken);
  return next;
}

bool WarpsAreWhole(Block& block) {
  const Flow& flow = block.flow();
  return flow.converged() ||
         (flow.active().Warps() & (flow.live() - flow.active()).Warps()) == 0;
}

const Op* WarpRendezvous::Arrive(Block& block, const Op* op,
                                 const Collective& collective) {
  warps_.resize(block.shape().padded_lanes / kWarpLanes);
  const LaneMask arrived = block.active();
  uint32_t strayed = 0;  // Warps with a lane that its own mask leaves out.
  arrived.ForEach([&](uint32_t lane) {
    Warp& warp = warps_[lane / kWarpLanes];
    const uint32_t i = lane % kWarpLanes;
    warp.waiting |= 1U << i;
    const uint32_t mask =
        op->inputs.empty() ? kWholeWarp : block.ReadLane(op->a, lane);
    warp.members[i] = mask;
    if ((mask >> i & 1) == 0) strayed |= 1U << lane / kWarpLanes;
    warp.ops[i] = op;
    warp.collectives[i] = &collective;
    for (size_t k = 1; k < op->inputs.size(); ++k) {
      warp.exchange.operands[k - 1][i] = block.ReadLane(op->inputs[k], lane);
    }
  });
  // The ISA leaves that undefined. On a GPU, the lanes that came together meet.
  for (uint32_t w : SetBits(strayed)) {
    for (uint32_t i : SetBits(arrived.warp(w))) {
      warps_[w].members[i] = arrived.warp(w);
    }
  }
  return Release(block, op, Settle(block, arrived.Warps()));
}

const Exchange* WarpRendezvous::TakeResults(Block& block, uint32_t warp) {
  const uint32_t active = block.active().warp(warp);
  if (warps_.empty() || (warps_[warp].with_results & active) == 0) {
    return nullptr;
  }
  warps_[warp].with_results &= ~active;
  return &warps_[warp].exchange;
}

bool WarpRendezvous::HasResults() const {
  return std::ranges::any_of(
      warps_, [](const Warp& warp) { return warp.with_results != 0; });
}

const Op* WarpRendezvous::ArriveInWarpgroups(Block& block, const Op* op) {
  waiting_for_warpgroup_ |= block.active();
  return Release(block, op, SettleWarpgroups(block));
}

LaneMask WarpRendezvous::SettleWarpgroups(Block& block) {
  const LaneMask absent = block.flow().live() - waiting_for_warpgroup_;
  LaneMask met;
  for (uint32_t i = 0; i < LaneMask::kWords; i += 2) {  // 128 lanes each.
    if ((absent.word(i) | absent.word(i + 1)) != 0) continue;
    met.set_word(i, waiting_for_warpgroup_.word(i));
    met.set_word(i + 1, waiting_for_warpgroup_.word(i + 1));
  }
  waiting_for_warpgroup_ -= met;
  return met;
}

void WarpRendezvous::OnExit(Block& block) {
  LaneMask met = SettleWarpgroups(block);
  if (!warps_.empty()) met |= Settle(block, block.flow().live().Warps());
  if (!met.empty()) block.flow().Wake(met);
}

LaneMask WarpRendezvous::Settle(Block& block, uint32_t warps) {
  LaneMask met;
  LaneMask unreported;  // At most one meeting of each warp.
  for (uint32_t w : SetBits(warps)) {
    Warp& warp = warps_[w];
    const uint32_t live = block.flow().live().warp(w);
    for (uint32_t left = warp.waiting; left != 0; left &= left - 1) {
      const uint32_t first = std::countr_zero(left);
      const uint32_t members = warp.members[first] & live;
      // Lanes at one instruction meet even if their masks disagree, as they do
      // on a GPU.
      bool complete = (members & ~warp.waiting) == 0;
      for (uint32_t i : SetBits(complete ? members : 0)) {
        complete &= warp.ops[i] == warp.ops[first] ||
                    (warp.collectives[i] == warp.collectives[first] &&
                     (warp.members[i] & live) == members);
      }
      if (!complete) continue;

      const Collective& collective = *warp.collectives[first];
      if (collective.compute != nullptr) {
        const uint32_t flags = collective.compute(members, warp.exchange);
        warp.exchange.flags =
            (warp.exchange.flags & ~members) | (flags & members);
        warp.with_results |= members;
      }
      if (collective.observed && block.observer() != nullptr) {
        if (unreported.warp(w) != 0) {
          block.observer()->OnWarpSync(std::exchange(unreported, {}));
        }
        unreported.set_warp(w, members);
      }
      warp.waiting &= ~members;
      left = (left & ~members) | 1U << first;
      met.set_warp(w, met.warp(w) | members);
    }
  }
  if (!unreported.empty()) block.observer()->OnWarpSync(unreported);
  return met;
}

const Op* ConvergeWarps(Block& block, const Op* op) {
  if (WarpsAreWhole(block)) return op + 1;
  return block.Extension<WarpRendezvous>().Arrive(block, op,
                                                  op->payload_as<Collective>());
}

const Op* ConvergeWarpgroups(Block& block, const Op* op) {
  if (block.flow().converged()) return op + 1;
  return block.Extension<WarpRendezvous>().ArriveInWarpgroups(block, op);
}

}  // namespace mgpu::sim::exec
