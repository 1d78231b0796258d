#include "sim/ptx/isa/async/barrier_word.h"

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <string>
#include <utility>

#include "runtime/kind.h"
#include "sim/kernel/observer.h"
#include "sim/machine/block.h"
#include "sim/machine/memory.h"
#include "sim/ptx/lower/decoder.h"
#include "support/format.h"

namespace mgpu::sim::ptx {

Request BarrierRequest(Decoder& d, AddressSpace space) {
  if (space != AddressSpace::kGeneric && space != AddressSpace::kShared &&
      space != AddressSpace::kClusterShared) {
    d.Malformed("an mbarrier must be in shared memory");
  }
  return {
      .site = d.AddSite({.kind = AccessKind::kReadModifyWrite, .strong = true}),
      .space = space == AddressSpace::kShared ? AddressSpace::kShared
                                              : AddressSpace::kClusterShared,
      .size = sizeof(BarrierState),
      .alignment = sizeof(BarrierState)};
}

BarrierWord::BarrierWord(Block& block, const Op& op, uint32_t lane,
                         const CheckedBytes& place)
    : block_(&block),
      op_(&op),
      lane_(lane),
      word_(place.bytes),
      object_{SyncObject::Kind::kSharedBarrier, place.rank,
              static_cast<uint32_t>(place.offset)} {}

std::optional<BarrierWord> BarrierWord::Locate(Block& block, const Op& op,
                                               const Request& request,
                                               uint32_t lane,
                                               uint64_t address) {
  const std::optional<CheckedBytes> place =
      block.memory().Resolve(op, request, lane, address);
  if (!place) return std::nullopt;
  return BarrierWord(block, op, lane, *place);
}

std::optional<BarrierWord> BarrierWord::Find(Block& block, const Op& op,
                                             const Request& request,
                                             uint32_t lane, uint64_t address) {
  std::optional<BarrierWord> word = Locate(block, op, request, lane, address);
  if (word && word->state().tag != BarrierState::kInitialized) {
    word->Refuse(
        "is not initialized",
        "Run mbarrier.init first, and pass a barrier before other threads use "
        "it: one of the whole cluster, if they are in other blocks.");
    return std::nullopt;
  }
  return word;
}

BarrierState BarrierWord::state() const {
  BarrierState state;
  std::memcpy(&state, word_, sizeof state);
  return state;
}

bool BarrierWord::Initialize(uint32_t count) {
  if (count == 0 || count > BarrierState::kMaxCount) {
    return Refuse(Format("is given a count of {}, which must be from 1 to {}",
                         count, BarrierState::kMaxCount));
  }
  Update({BarrierState::kInitialized, 0, count, count, 0});
  return true;
}

void BarrierWord::Invalidate() { std::memset(word_, 0, sizeof(BarrierState)); }

bool BarrierWord::AddBytes(int64_t bytes) {
  if (bytes == 0) return true;
  BarrierState next = state();
  const int64_t total = next.bytes + bytes;
  if (std::abs(total) > BarrierState::kMaxCount) {
    return Refuse(
        Format("would have {} bytes outstanding, and holds at most {}", total,
               BarrierState::kMaxCount));
  }
  next.bytes = total;
  Update(next);
  return true;
}

bool BarrierWord::WouldComplete(uint32_t count) const {
  return state().pending == count && state().bytes <= 0;
}

bool BarrierWord::Arrive(uint32_t count, bool drop) {
  if (count == 0) return true;
  BarrierState next = state();
  if (count > next.pending) {
    return Refuse(
        Format("gets {} more arrivals than its phase expects",
               count - next.pending),
        "Check the count given to mbarrier.init, and that threads wait for one "
        "phase before they arrive in the next.");
  }
  next.pending -= count;
  if (drop) next.expected -= count;
  Update(next);
  return true;
}

void BarrierWord::Update(BarrierState state) {
  // If more bytes come than were expected, a GPU's count passes through zero,
  // and the phase ends with some still on their way. Observers are not told of
  // that end, so they take the copies to be in flight.
  const bool completes = state.pending == 0 && state.bytes <= 0;
  if (completes) {
    state.parity ^= 1;
    state.pending = state.expected;
  }
  std::memcpy(word_, &state, sizeof state);
  block_->flow().NoteProgress();
  if (completes && state.bytes == 0 && block_->observer() != nullptr) {
    block_->observer()->OnComplete(object_);
  }
}

bool BarrierWord::Refuse(std::string summary, std::string advice) {
  block_->Fail(*op_, lane_, Kind::kInvalidArgument,
               Format("the mbarrier at shared address {:#x} {}", object_.id,
                      std::move(summary)),
               std::move(advice), "used");
  return false;
}

}  // namespace mgpu::sim::ptx
