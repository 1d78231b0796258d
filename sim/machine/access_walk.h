// The general way through an instruction's accesses: checked, observed, and one
// window at a time.
//
//   for (AccessWalk walk(block, op, request); walk.Next();) {
//     walk.ForEachLane([&](uint32_t lane, uint64_t offset) { ... });
//   }

#ifndef MGPU_SIM_MACHINE_ACCESS_WALK_H_
#define MGPU_SIM_MACHINE_ACCESS_WALK_H_

#include <array>
#include <cstddef>
#include <cstdint>

#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"
#include "sim/machine/memory.h"
#include "sim/machine/op.h"

namespace mgpu::sim {

// What an `Access` points to, and other room that one op at a time may use.
struct AccessScratch {
  static constexpr size_t kMaxPiecesPerChunk = 4;

  alignas(64) std::array<uint64_t, kMaxLanes> offsets;
  // Also holds a result that is then blended into its register.
  alignas(64) std::array<uint64_t, kMaxLanes> values;
  alignas(64) std::array<uint64_t, kMaxLanes> olds;  // What atomics found.
  std::array<Piece, kMaxChunks * kMaxPiecesPerChunk> pieces;
  Affine affine;
};

// The payload of a load or a store. Its address is `op.a + op.immediate`, where
// a 32-bit `op.a` has its sign extended. The elements are a load's outputs, and
// a store's inputs after the first.
struct LoadOrStore {
  Request request;
  uint8_t element_bytes = 0;
  bool is_signed = false;
  // Of an atomic: what it makes of the `old` element. Null for a wide one.
  uint64_t (*rule)(uint64_t old, uint64_t b, uint64_t c) = nullptr;
};

// Handlers for any `LoadOrStore`, weak or strong.
const Op* LoadLaneByLane(Block& block, const Op* op);
const Op* StoreLaneByLane(Block& block, const Op* op);

// The values of a store whose payload is a `LoadOrStore`.
class StoredRegisters final : public StoredValues {
 public:
  StoredRegisters(Block& block, const Op& op) : block_(block), op_(op) {}
  void Get(uint32_t lane, std::byte* bytes) const override;
  bool IsUniform() const override;

 private:
  Block& block_;
  const Op& op_;
};

inline bool NeedsAfterAccess(const Access& access) {
  return access.site->strong ||
         (access.buffer != nullptr && access.site->kind != AccessKind::kLoad);
}

// Fills in what `access` has from its request and its window.
inline void Describe(const Request& request, const Window& window,
                     Access& access) {
  access.site = request.site;
  access.buffer = window.buffer;
  access.rank = window.rank;
  access.memory = window.memory;
  access.size = request.size;
  access.completion = request.completion;
  access.barrier = request.barrier;
}

// Calls `visit(lane, offset)` for the lanes of `piece`, lowest first.
template <typename Visit>
[[gnu::always_inline]] inline void ForEachLane(const Access& access,
                                               const Piece& piece,
                                               Visit visit) {
  const uint32_t first = piece.first_lane;
  if (piece.step == Piece::Step::kScattered) {
    const uint64_t* offsets = access.offsets + first;
    if (piece.mask != kWholeChunk) {
      for (uint32_t i : SetBits(piece.mask)) visit(first + i, offsets[i]);
      return;
    }
#pragma GCC unroll 4
    for (uint32_t i = 0; i < kChunkLanes; ++i) visit(first + i, offsets[i]);
  } else {
    const uint64_t offset = piece.offset;
    const uint64_t step = piece.step == Piece::Step::kNext ? access.size : 0;
    for (uint32_t i : SetBits(piece.mask)) visit(first + i, offset + i * step);
  }
}

class AccessWalk {
 public:
  // The active lanes, with addresses as in a `LoadOrStore`. The first `Next`
  // reads them all, so their register may then be overwritten.
  AccessWalk(Block& block, const Op& op, const Request& request);
  // `addresses` is indexed by lane.
  AccessWalk(Block& block, const Op& op, const Request& request,
             const LaneMask& lanes, const uint64_t* addresses);

  // Ends the last window's accesses, and begins those of the next. Returns
  // false if there are no more, or the block has faulted. Must be called until
  // then.
  bool Next();

  Access& access() { return access_; }
  const Window& window() const { return *window_; }

  template <typename Visit>
  void ForEachLane(Visit visit) const {
    for (const Piece& piece : access_.pieces) {
      sim::ForEachLane(access_, piece, visit);
    }
  }
  // Move one lane's bytes. A write notes progress.
  void Read(uint32_t lane, uint64_t offset, std::byte* bytes) const;
  void Write(uint32_t lane, uint64_t offset, const std::byte* bytes) const;
  // Move every lane's, which are at `data + lane * size`.
  void ReadAll(std::byte* data) const;
  void WriteAll(const std::byte* data) const;

 private:
  bool Plan();
  bool TakeWindow();
  bool observed() const;
  bool is_plain() const;
  template <typename Visit>
  void ForEachPart(uint32_t lane, uint64_t offset, Visit visit) const;

  Block& block_;
  const Op& op_;
  const Request& request_;
  const uint64_t* addresses_;  // Null until the register's have been read.
  LaneMask remaining_;
  LaneMask lanes_;
  const Window* window_ = nullptr;
  Access access_;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_MACHINE_ACCESS_WALK_H_
