// Bulk copies and reductions between a tensor's box and a tile in shared
// memory.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <vector>

#include "runtime/kind.h"
#include "runtime/result.h"
#include "sim/machine/address.h"
#include "sim/machine/block.h"
#include "sim/machine/memory.h"
#include "sim/numeric/float.h"
#include "sim/ptx/isa/async/copier.h"
#include "sim/ptx/isa/async/swizzle.h"
#include "sim/ptx/isa/async/tensor_map.h"
#include "sim/ptx/isa/families.h"
#include "sim/ptx/lower/decoder.h"
#include "sim/ptx/lower/family.h"
#include "sim/ptx/parse/module.h"
#include "sim/ptx/parse/type.h"

namespace mgpu::sim::ptx {
namespace {

// Every 16 bits of a NaN fill, which make a NaN in each float type.
constexpr uint16_t kNanFill = 0x7ff7;

enum Input : uint8_t { kTile, kMap, kCorner };

struct Plan {
  Route route;
  Request map;
  size_t rank;
};

using Coordinates = std::array<int32_t, TensorMap::kMaxRank>;

// A box is a list of rows. In shared memory they follow each other at `pitch`
// bytes, and are then swizzled.
struct Box {
  // Bytes of the box that are inside the tensor and contiguous there.
  struct Run {
    uint64_t address;
    uint32_t offset;  // In the rows, if they were packed.
    uint32_t size;
  };

  uint32_t bytes() const { return rows * row_bytes; }

  uint32_t rows = 0;
  uint32_t row_bytes = 0;  // A multiple of 16.
  uint32_t pitch = 0;
  std::vector<Run> runs;
};

// More than any block's shared memory.
constexpr uint64_t kMaxTileBytes = 256 * 1024;

using Counts = std::array<uint32_t, TensorMap::kMaxRank>;

// Adds the part inside the tensor of `count` units from `first` on, in the row
// at `address`.
void AddRun(const TensorMap& map, uint64_t address, uint32_t offset,
            int64_t first, uint32_t count, uint32_t unit, Box& box) {
  const int64_t begin = std::max<int64_t>(first, 0);
  const int64_t end = std::min<int64_t>(first + count, map.sizes[0]);
  if (begin >= end) return;
  box.runs.push_back({address + begin * unit,
                      static_cast<uint32_t>(offset + (begin - first) * unit),
                      static_cast<uint32_t>((end - begin) * unit)});
}

// Places the box of a valid `map` at `corner`. Fails where the hardware faults.
Result<Box> PlaceBox(const TensorMap& map, const Coordinates& corner,
                     bool is_store) {
  // With interleaving, dimension 0 counts groups of channels, and a box has
  // only one slice of them. Without, it has no stride.
  const bool interleaved = map.interleave != 0;
  const uint32_t unit = interleaved ? 16 * map.interleave : SizeOf(map.type);
  const uint32_t first_step = interleaved ? map.element_strides[0] : 1;
  Counts counts = {(map.box[0] + first_step - 1) / first_step};
  uint64_t rows = 1;
  for (int i = 1; i < map.rank; ++i) {
    const uint32_t step = map.element_strides[i];
    counts[i] =
        interleaved && i == map.rank - 2 ? 1 : (map.box[i] + step - 1) / step;
    rows *= counts[i];
  }
  Box box = {.rows = static_cast<uint32_t>(rows),
             .row_bytes = counts[0] * unit};
  box.pitch = interleaved ? box.row_bytes
                          : std::max(box.row_bytes, map.swizzle_bytes());
  if (rows * box.pitch > kMaxTileBytes) {
    return Fail(Kind::kOutOfBounds,
                "a tensor copy's box takes {} bytes of shared memory",
                rows * box.pitch);
  }
  if (int64_t{corner[0]} * unit % kChunkBytes != 0) {
    return Fail(
        Kind::kMisaligned,
        "a tensor copy starts at element {} of its rows, which is not a "
        "multiple of 16 bytes",
        corner[0]);
  }
  if (is_store && std::ranges::min(corner) < 0) {
    return Fail(Kind::kInvalidArgument,
                "a tensor store has the negative coordinate {}",
                std::ranges::min(corner));
  }

  for (uint32_t row = 0; row < box.rows; ++row) {
    uint64_t address = map.address;
    bool inside = true;
    for (uint32_t i = 1, rest = row; i < map.rank; rest /= counts[i++]) {
      const uint64_t index =
          int64_t{corner[i]} + rest % counts[i] * map.element_strides[i];
      inside = inside && index < map.sizes[i];
      address += index * map.byte_strides[i - 1];
    }
    const uint32_t run = first_step == 1 ? counts[0] : 1;
    for (uint32_t i = 0; inside && i < counts[0]; i += run) {
      AddRun(map, address, row * box.row_bytes + i * unit,
             int64_t{corner[0]} + i * first_step, run, unit, box);
    }
  }
  // A store writes whole chunks, even past the end of a row.
  for (Box::Run& run : box.runs) {
    if (is_store) run.size = (run.size + kChunkBytes - 1) & ~(kChunkBytes - 1);
  }
  return box;
}

// A box's bytes as they lie in shared memory.
class TensorTile {
 public:
  TensorTile(const TensorMap& map, const Box& box, uint64_t address)
      : address_(address),
        sources_((box.rows * box.pitch + kSwizzleLineBytes - 1) /
                     kSwizzleLineBytes * (kSwizzleLineBytes / kChunkBytes),
                 kUnused) {
    const auto base = static_cast<uint32_t>(address);
    for (uint32_t row = 0; row < box.rows; ++row) {
      for (uint32_t at = 0; at < box.row_bytes; at += kChunkBytes) {
        const uint32_t offset =
            Swizzle(base + row * box.pitch + at, map.swizzle_bytes()) - base;
        sources_[offset / kChunkBytes] = row * box.row_bytes + at;
      }
    }
  }

  // Calls `visit(address, offsets)` for each stretch of shared memory, until it
  // returns false. `offsets` has each chunk's place in the packed rows.
  template <typename Visit>
  bool ForEachStretch(Visit visit) const {
    const auto is_used = [](uint32_t source) { return source != kUnused; };
    for (auto end = sources_.begin();;) {
      const auto begin = std::find_if(end, sources_.end(), is_used);
      if (begin == sources_.end()) return true;
      end = std::find(begin, sources_.end(), kUnused);
      if (!visit(address_ + (begin - sources_.begin()) * kChunkBytes,
                 std::span(begin, end))) {
        return false;
      }
    }
  }

 private:
  static constexpr uint32_t kUnused = UINT32_MAX;

  uint64_t address_;
  std::vector<uint32_t> sources_;
};

void RoundToTf32(std::span<std::byte> bytes) {
  for (size_t at = 0; at < bytes.size(); at += sizeof(uint32_t)) {
    uint32_t bits;
    std::memcpy(&bits, &bytes[at], sizeof bits);
    bits = numeric::Convert(numeric::kTf32, numeric::kF32, bits)
           << numeric::kTf32Shift;
    std::memcpy(&bytes[at], &bits, sizeof bits);
  }
}

bool Load(Copier& copier, const TensorMap& map, const Box& box,
          const TensorTile& tile) {
  std::vector<uint16_t> halves(box.bytes() / 2, map.fill != 0 ? kNanFill : 0);
  const std::span<std::byte> rows = std::as_writable_bytes(std::span(halves));
  for (const Box::Run& run : box.runs) {
    const std::byte* source = copier.Read(run.address, run.size, kChunkBytes);
    if (source == nullptr) return false;
    std::memcpy(&rows[run.offset], source, run.size);
    if (map.type >= TensorType::kTf32) {
      RoundToTf32(rows.subspan(run.offset, run.size));
    }
  }
  std::vector<std::byte> stretch;
  const auto write = [&](uint64_t address, std::span<const uint32_t> offsets) {
    stretch.resize(offsets.size() * kChunkBytes);
    for (size_t i = 0; i < offsets.size(); ++i) {
      std::memcpy(&stretch[i * kChunkBytes], &rows[offsets[i]], kChunkBytes);
    }
    return copier.Write(address, stretch, kChunkBytes);
  };
  return tile.ForEachStretch(write) && copier.Complete(box.bytes());
}

bool Store(Copier& copier, const Box& box, const TensorTile& tile,
           const std::optional<Reduction>& reduction) {
  if (reduction && !reduction->Exists()) {
    return copier.Refuse(Kind::kInvalidArgument,
                         "a tensor reduction has an operation that its map's "
                         "data type lacks");
  }
  std::vector<std::byte> rows(box.bytes());
  const auto read = [&](uint64_t address, std::span<const uint32_t> offsets) {
    const std::byte* stretch =
        copier.Read(address, offsets.size() * kChunkBytes, kChunkBytes);
    for (size_t i = 0; stretch != nullptr && i < offsets.size(); ++i) {
      std::memcpy(&rows[offsets[i]], stretch + i * kChunkBytes, kChunkBytes);
    }
    return stretch != nullptr;
  };
  return tile.ForEachStretch(read) &&
         std::ranges::all_of(box.runs, [&](const Box::Run& run) {
           return copier.Write(run.address, {&rows[run.offset], run.size},
                               kChunkBytes, reduction);
         });
}

Result<Box> BoxOf(const Plan& plan, const TensorMap& map,
                  const Copier& copier) {
  if (map.rank != plan.rank) {
    return Fail(Kind::kInvalidArgument,
                "a copy of {} dimensions uses a tensor map of {}", plan.rank,
                map.rank);
  }
  if (copier.Input(kTile) % kSwizzleLineBytes != 0) {
    return Fail(
        Kind::kMisaligned,
        "a tensor copy's tile is at shared address {:#x}, which is not a "
        "multiple of 128",
        copier.Input(kTile) & kSharedOffsetMask);
  }
  Coordinates corner = {};
  for (size_t i = 0; i < plan.rank; ++i) {
    corner[i] = static_cast<int32_t>(copier.Input(kCorner + i));
  }
  return PlaceBox(map, corner, plan.route.to_global());
}

void RunCopy(Block& block, const Op& op) {
  const auto& plan = op.payload_as<Plan>();
  Copier::ForEachThread(block, op, plan.route, [&](Copier& copier) {
    const std::byte* encoded = copier.Read(
        plan.map, copier.Input(kMap), sizeof(TensorMap), TensorMap::kAlignment);
    if (encoded == nullptr) return false;
    const Result<TensorMap> decoded = TensorMap::Decode(encoded);
    if (!decoded)
      return copier.Refuse(decoded.error().kind, decoded.error().message);
    const TensorMap& map = *decoded;
    const Result<Box> box = BoxOf(plan, map, copier);
    if (!box) return copier.Refuse(box.error().kind, box.error().message);
    const TensorTile tile(map, *box, copier.Input(kTile));
    if (!plan.route.to_global()) return Load(copier, map, *box, tile);
    std::optional<Reduction> reduction = plan.route.reduction;
    if (reduction) reduction->type = map.type;
    return Store(copier, *box, tile, reduction);
  });
}

// Returns the map and the coordinates of `[map, {x, y}]`.
std::vector<Value> TakeTensor(Decoder& d, size_t index) {
  const size_t rank = 1 + d.RequireOneOf({"1d", "2d", "3d", "4d", "5d"});
  d.Take("tile");
  const Operand& operand = d.Operand(index);
  if (d.TakeWithPrefix("im2col")) {
    d.Unsupported("im2col tensor maps cannot be made through this runtime");
  } else if (operand.kind != OperandKind::kAddress ||
             operand.elements.size() != 2) {
    d.Malformed("its tensor must be given as [map, {coordinates}]");
  } else {
    std::vector<Value> values =
        d.Sources(operand.elements[1], Type::kS32, rank);
    values.insert(values.begin(), d.Address(operand, AddressSpace::kGeneric));
    return values;
  }
  return std::vector<Value>(1 + rank);
}

template <bool kReduce>
void DecodeCopy(Decoder& d) {
  const AddressSpace to = d.TakeSpace();
  const AddressSpace from = d.TakeSpace();
  const bool store = to == AddressSpace::kGlobal;
  if (!store && (kReduce || from != AddressSpace::kGlobal)) {
    d.Malformed("no tensor copy goes between these state spaces");
  }
  const std::vector<Value> tensor = TakeTensor(d, store ? 0 : 1);
  std::vector<Value> inputs;
  const Route route = TakeRoute(d, to, from, kReduce, 2, inputs);
  const Completion completion = route.read.completion;
  const Plan plan = {.route = route,
                     .map = {.site = d.AddSite({.proxy = Proxy::kTensorMap,
                                                .completion = completion}),
                             .completion = completion},
                     .rank = tensor.size() - 1};
  inputs.push_back(d.Address(d.Operand(store ? 1 : 0), store ? from : to));
  inputs.insert(inputs.end(), tensor.begin(), tensor.end());
  d.Emit<RunCopy>({}, inputs, d.Keep(plan), Dataflow::kMoves);
}

void DecodePrefetch(Decoder& d) {
  d.Require("L2");
  d.Require("global");
  TakeTensor(d, 0);
  if (d.Take("L2::cache_hint")) d.Source(1, Type::kB64);
}

constexpr std::array kOpcodes = {
    Opcode{"cp.async.bulk.tensor",
           ".tile in 1 to 5 dimensions, loads and stores, with multicast",
           DecodeCopy<false>},
    Opcode{"cp.reduce.async.bulk.tensor", ".tile; every operation and type",
           DecodeCopy<true>},
    Opcode{"cp.async.bulk.prefetch.tensor", "a hint", DecodePrefetch},
};

}  // namespace

Family TensorCopyFamily() { return {"Tensor copies", kOpcodes}; }

}  // namespace mgpu::sim::ptx
