#include "sim/machine/access_walk.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "sim/machine/block.h"
#include "sim/machine/launch_context.h"
#include "sim/machine/scalar_call.h"
#include "sim/machine/undefined/tracker.h"
#include "sim/machine/vector_ops.h"

namespace mgpu::sim {
namespace {

constexpr size_t kMaxTransferBytes = 32;
constexpr size_t kMaxTransferElements = 8;
using TransferBytes = std::array<std::byte, kMaxTransferBytes>;

// Calls `visit(T())` for the widest unsigned `T` that divides `bytes`.
template <typename Visit>
void WithUnit(uint64_t bytes, Visit visit) {
  if (bytes % 8 == 0) return visit(uint64_t{});
  if (bytes % 4 == 0) return visit(uint32_t{});
  if (bytes % 2 == 0) return visit(uint16_t{});
  visit(uint8_t{});
}

// Other workers and the host may touch the same bytes at the same time.
void ReadAtomically(std::byte* to, const std::byte* from, size_t bytes) {
  WithUnit(bytes, [=]<typename T>(T value) {
    for (size_t at = 0; at < bytes; at += sizeof(T)) {
      value = __atomic_load_n(reinterpret_cast<const T*>(from + at),
                              __ATOMIC_ACQUIRE);
      std::memcpy(to + at, &value, sizeof(T));
    }
  });
}

void WriteAtomically(std::byte* to, const std::byte* from, size_t bytes) {
  WithUnit(bytes, [=]<typename T>(T value) {
    for (size_t at = 0; at < bytes; at += sizeof(T)) {
      std::memcpy(&value, from + at, sizeof(T));
      __atomic_store_n(reinterpret_cast<T*>(to + at), value, __ATOMIC_RELEASE);
    }
  });
}

// Calls `visit(bytes)`, with a compile-time constant if the size is a usual
// one.
template <typename Visit>
void WithSize(size_t bytes, Visit visit) {
  if (bytes == 4) return visit(std::integral_constant<size_t, 4>());
  if (bytes == 8) return visit(std::integral_constant<size_t, 8>());
  if (bytes == 16) return visit(std::integral_constant<size_t, 16>());
  if (bytes == 32) return visit(std::integral_constant<size_t, 32>());
  visit(bytes);
}

void Copy(void* to, const void* from, size_t bytes) {
  if (bytes == 4) {
    std::memcpy(to, from, 4);
  } else {
    std::memcpy(to, from, bytes);
  }
}

uint64_t Element(const LoadOrStore& transfer, const std::byte* bytes) {
  uint64_t value = 0;
  Copy(&value, bytes, transfer.element_bytes);
  const int unused = 64 - 8 * transfer.element_bytes;
  return transfer.is_signed ? static_cast<int64_t>(value << unused) >> unused
                            : value;
}

// One element of type `M` of each lane's access, in a buffer or in shared
// memory.
template <typename M, bool kAtomic>
struct FlatElements {
  M Get(uint32_t /*lane*/, uint64_t offset) const {
    const M* cell = reinterpret_cast<const M*>(first + offset);
    if (kAtomic) return __atomic_load_n(cell, __ATOMIC_ACQUIRE);
    M value;
    std::memcpy(&value, cell, sizeof value);
    return value;
  }
  void Set(uint32_t /*lane*/, uint64_t offset, M value) const {
    M* cell = reinterpret_cast<M*>(first + offset);
    if (kAtomic) return __atomic_store_n(cell, value, __ATOMIC_RELEASE);
    std::memcpy(cell, &value, sizeof value);
  }

  std::byte* first;
};

// The same in local memory, where one of 8 bytes lies in two rows.
template <typename M>
struct LocalElements {
  static constexpr size_t kWord = BlockMemory::kLocalWordBytes;
  static constexpr size_t kPart = std::min(sizeof(M), kWord);

  M Get(uint32_t lane, uint64_t offset) const {
    std::array<std::byte, sizeof(M)> bytes;
    for (size_t at = 0; at < sizeof(M); at += kPart) {
      std::memcpy(&bytes[at], memory.Local(lane, first + offset + at), kPart);
    }
    return std::bit_cast<M>(bytes);
  }
  void Set(uint32_t lane, uint64_t offset, M value) const {
    const auto bytes = std::bit_cast<std::array<std::byte, sizeof(M)>>(value);
    for (size_t at = 0; at < sizeof(M); at += kPart) {
      std::memcpy(memory.Local(lane, first + offset + at), &bytes[at], kPart);
    }
  }

  const BlockMemory& memory;
  uint64_t first;
};

// As `AccessWalk::ForEachLane`, but inlined, so that what `visit` holds stays
// in the processor's registers.
template <typename Visit>
[[gnu::always_inline]] inline void ForEachLaneOf(const Access& access,
                                                 Visit visit) {
  for (const Piece& piece : access.pieces) {
    if (piece.step != Piece::Step::kNext || piece.mask != kWholeChunk) {
      ForEachLane(access, piece, visit);
      continue;
    }
    const uint32_t first = piece.first_lane;
    const uint64_t offset = piece.offset;
    const uint64_t step = access.size;
#pragma GCC unroll 4
    for (uint32_t i = 0; i < kChunkLanes; ++i)
      visit(first + i, offset + i * step);
  }
}

// Calls `visit(index, elements, lane_type)` for each element of the walk's
// accesses. Returns false instead if each lane's must move in one step.
template <typename Visit>
bool ForEachElement(Block& block, const LoadOrStore& transfer,
                    const Window& window, Visit visit) {
  const uint32_t count = transfer.request.size / transfer.element_bytes;
  const bool atomic = transfer.request.site->strong && window.buffer != nullptr;
  if (atomic && count > 1) return false;
  WithUnit(transfer.element_bytes, [&]<typename M>(M) {
    using Lane = std::conditional_t<sizeof(M) == 8, uint64_t, uint32_t>;
    for (uint32_t i = 0; i < count; ++i) {
      if (window.is_local()) {
        visit(i, LocalElements<M>{block.memory(), i * sizeof(M)}, Lane());
      } else if (atomic) {
        visit(i, FlatElements<M, true>{window.memory}, Lane());
      } else {
        visit(i, FlatElements<M, false>{window.memory + i * sizeof(M)}, Lane());
      }
    }
  });
  return true;
}

}  // namespace

AccessWalk::AccessWalk(Block& block, const Op& op, const Request& request)
    : AccessWalk(block, op, request, block.active(), nullptr) {}

AccessWalk::AccessWalk(Block& block, const Op& op, const Request& request,
                       const LaneMask& lanes, const uint64_t* addresses)
    : block_(block),
      op_(op),
      request_(request),
      addresses_(addresses),
      remaining_(lanes) {}

bool AccessWalk::observed() const {
  return block_.observer() != nullptr && window_->is_observed();
}

bool AccessWalk::Next() {
  if (window_ != nullptr && observed() && NeedsAfterAccess(access_)) {
    block_.observer()->AfterAccess(access_);
  }
  window_ = nullptr;
  if (remaining_.empty() || block_.failed()) return false;
  if (!(addresses_ == nullptr ? Plan() : TakeWindow())) return false;
  Describe(request_, *window_, access_);
  block_.memory().SpreadOverBundle(*window_, access_);
  if (observed()) block_.observer()->BeforeAccess(access_);
  if (window_->is_local() && block_.undefined() != nullptr) {
    block_.undefined()->OnLocalAccess(access_);
  }
  return true;
}

bool AccessWalk::Plan() {
  window_ = block_.launch().code->vectors->plan(block_, op_, request_, access_);
  if (window_ != nullptr) {
    remaining_ = {};
    return true;
  }
  if (block_.failed()) return false;
  uint64_t* addresses = block_.scratch().values.data();
  const bool narrow = block_[op_.a].width == Width::k32;
  remaining_.ForEach([&](uint32_t lane) {
    const uint64_t base = block_.ReadLane(op_.a, lane);
    addresses[lane] =
        op_.immediate + (narrow ? static_cast<int32_t>(base) : base);
  });
  addresses_ = addresses;
  return TakeWindow();
}

bool AccessWalk::TakeWindow() {
  const uint32_t first = remaining_.Lowest();
  window_ = block_.memory().Find(op_, request_, first, addresses_[first]);
  if (window_ == nullptr) return false;

  // Lanes that do not fit are left for later, when `Find` will fault them.
  AccessScratch& scratch = block_.scratch();
  Window window = *window_;
  uint64_t lowest = UINT64_MAX;
  uint64_t highest = 0;
  size_t pieces = 0;
  lanes_ = {};
  for (uint32_t chunk : SetBits(remaining_.Chunks())) {
    const uint32_t base = chunk * kChunkLanes;
    uint32_t mask = 0;
    for (uint32_t i : SetBits(remaining_.chunk(chunk))) {
      const uint64_t address = addresses_[base + i];
      if (window.kind == Window::Kind::kStack) {
        window.size = block_.memory().stack_top(base + i);
      }
      if (!window.Contains(address, request_.size) ||
          (address & (request_.alignment - 1)) != 0) {
        continue;
      }
      const uint64_t offset = address - window.origin;
      scratch.offsets[base + i] = offset;
      lowest = std::min(lowest, offset);
      highest = std::max(highest, offset);
      mask |= 1U << i;
    }
    if (mask == 0) continue;
    lanes_.set_chunk(chunk, mask);
    scratch.pieces[pieces++] = {0, static_cast<uint16_t>(base),
                                static_cast<uint16_t>(mask),
                                Piece::Step::kScattered};
  }
  remaining_ -= lanes_;
  access_.lanes = &lanes_;
  access_.all_lanes = lanes_ == block_.shape().all;
  access_.begin = lowest;
  access_.end = highest + request_.size;
  access_.pieces = {scratch.pieces.data(), pieces};
  access_.affine = nullptr;
  access_.offsets = scratch.offsets.data();
  return true;
}

// Calls `visit(memory, position, bytes)` for each part of a lane's bytes that
// lies in one piece on the host.
template <typename Visit>
void AccessWalk::ForEachPart(uint32_t lane, uint64_t offset,
                             Visit visit) const {
  if (!window_->is_local()) {
    return visit(window_->memory + offset, 0, request_.size);
  }
  constexpr uint64_t kWord = BlockMemory::kLocalWordBytes;
  for (uint64_t at = 0; at < request_.size;) {
    const uint64_t bytes =
        std::min(request_.size - at, kWord - (offset + at) % kWord);
    visit(block_.memory().Local(lane, offset + at), at, bytes);
    at += bytes;
  }
}

void AccessWalk::Read(uint32_t lane, uint64_t offset, std::byte* bytes) const {
  if (request_.site->strong && window_->buffer != nullptr) {
    return ReadAtomically(bytes, window_->memory + offset, request_.size);
  }
  ForEachPart(lane, offset, [=](std::byte* memory, size_t at, size_t size) {
    Copy(bytes + at, memory, size);
  });
}

void AccessWalk::Write(uint32_t lane, uint64_t offset,
                       const std::byte* bytes) const {
  Flow& flow = block_.flow();
  if (!window_->is_local() &&
      (!flow.probing() ||
       std::memcmp(window_->memory + offset, bytes, request_.size) != 0)) {
    flow.NoteProgress();
  }
  if (request_.site->strong && window_->buffer != nullptr) {
    return WriteAtomically(window_->memory + offset, bytes, request_.size);
  }
  ForEachPart(lane, offset, [=](std::byte* memory, size_t at, size_t size) {
    Copy(memory, bytes + at, size);
  });
}

bool AccessWalk::is_plain() const {
  return !request_.site->strong && !window_->is_local() &&
         !block_.flow().probing();
}

void AccessWalk::ReadAll(std::byte* data) const {
  if (!is_plain()) {
    return ForEachLane([&](uint32_t lane, uint64_t offset) {
      Read(lane, offset, data + size_t{lane} * request_.size);
    });
  }
  WithSize(request_.size, [&, memory = window_->memory](auto size) {
    ForEachLane([=](uint32_t lane, uint64_t offset) {
      std::memcpy(data + lane * size, memory + offset, size);
    });
  });
}

void AccessWalk::WriteAll(const std::byte* data) const {
  if (!is_plain()) {
    return ForEachLane([&](uint32_t lane, uint64_t offset) {
      Write(lane, offset, data + size_t{lane} * request_.size);
    });
  }
  block_.flow().NoteProgress();
  WithSize(request_.size, [&, memory = window_->memory](auto size) {
    ForEachLane([=](uint32_t lane, uint64_t offset) {
      std::memcpy(memory + offset, data + lane * size, size);
    });
  });
}

bool StoredRegisters::IsUniform() const {
  return std::ranges::all_of(op_.inputs.subspan(1), [&](RegisterSlot slot) {
    return block_[slot].form == Form::kUniform;
  });
}

void StoredRegisters::Get(uint32_t lane, std::byte* bytes) const {
  const size_t element_bytes = op_.payload_as<LoadOrStore>().element_bytes;
  for (RegisterSlot slot : op_.inputs.subspan(1)) {
    const uint64_t value = block_.ReadLane(slot, lane);
    Copy(bytes, &value, element_bytes);
    bytes += element_bytes;
  }
}

const Op* LoadLaneByLane(Block& block, const Op* op) {
  const auto& transfer = op->payload_as<LoadOrStore>();
  const size_t count = op->outputs.size();
  uint64_t signature = 0;
  for (AccessWalk walk(block, *op, transfer.request); walk.Next();) {
    TransferBytes bytes;
    const Affine* affine = walk.access().affine;
    if (affine != nullptr && (affine->x | affine->y | affine->z) == 0 &&
        !walk.window().is_local()) {
      // One read serves all lanes, so that they agree on a flag.
      walk.Read(0, affine->base, bytes.data());
      for (size_t i = 0; i < count; ++i) {
        const uint64_t value =
            Element(transfer, &bytes[i * transfer.element_bytes]);
        block.WriteUniform(op->outputs[i], value);
        signature += affine->base + (value << 32);
      }
      continue;
    }
    const Extender extend(8 * transfer.element_bytes, transfer.is_signed);
    const auto load = [&]<typename Lane>(uint32_t i, auto elements, Lane) {
      Lane* lanes = block.Write<Lane>(op->outputs[i]);
      uint64_t sum = 0;
      ForEachLaneOf(walk.access(), [=, &sum](uint32_t lane, uint64_t offset) {
        uint64_t value = elements.Get(lane, offset);
        if (sizeof(elements.Get(0, 0)) < 4) value = extend(value);
        lanes[lane] = value;
        sum += offset + (value << 32);
      });
      signature += sum;
    };
    if (ForEachElement(block, transfer, walk.window(), load)) continue;
    std::array<void*, kMaxTransferElements> outputs;
    for (size_t i = 0; i < count; ++i) {
      outputs[i] = block.Write<uint32_t>(op->outputs[i]);
    }
    walk.ForEachLane([&](uint32_t lane, uint64_t offset) {
      walk.Read(lane, offset, bytes.data());
      for (size_t i = 0; i < count; ++i) {
        const uint64_t value =
            Element(transfer, &bytes[i * transfer.element_bytes]);
        if (transfer.element_bytes == 8) {
          static_cast<uint64_t*>(outputs[i])[lane] = value;
        } else {
          static_cast<uint32_t*>(outputs[i])[lane] = value;
        }
        signature += offset + (value << 32);
      }
    });
  }
  if (transfer.request.site->strong) block.flow().NotePoll(signature);
  return op + 1;
}

const Op* StoreLaneByLane(Block& block, const Op* op) {
  const StoredRegisters values(block, *op);
  const auto& transfer = op->payload_as<LoadOrStore>();
  AccessWalk walk(block, *op, transfer.request);
  walk.access().values = &values;
  const auto store = [&]<typename Lane>(uint32_t i, auto elements, Lane) {
    const Lane* lanes = block.Read<Lane>(op->inputs[1 + i]);
    ForEachLaneOf(walk.access(), [=](uint32_t lane, uint64_t offset) {
      elements.Set(lane, offset, lanes[lane]);
    });
  };
  while (walk.Next()) {
    // Only `Write` notices whether a store changes anything.
    if (!block.flow().probing() &&
        ForEachElement(block, transfer, walk.window(), store)) {
      if (!walk.window().is_local()) block.flow().NoteProgress();
      continue;
    }
    walk.ForEachLane([&](uint32_t lane, uint64_t offset) {
      TransferBytes bytes;
      values.Get(lane, bytes.data());
      walk.Write(lane, offset, bytes.data());
    });
  }
  return op + 1;
}

}  // namespace mgpu::sim
