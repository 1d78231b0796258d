#include "sim/check/kernel/history/pattern_builder.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace mgpu::sim::kernel {

namespace {

// Calls `visit(first, count)` for each run of set bits.
template <typename Visit>
void ForEachRun(uint64_t bits, Visit visit) {
  while (bits != 0) {
    const int first = std::countr_zero(bits);
    const int count = std::countr_one(bits >> first);
    visit(first, count);
    bits &= ~FirstBytes(first + count);
  }
}

// For the lanes of a whole chunk.
bool AreEvenlySpaced(const uint64_t* offsets) {
  const uint64_t stride = offsets[1] - offsets[0];
  for (uint32_t i = kChunkLanes - 1; i > 1; --i) {
    if (offsets[i] != offsets[0] + i * stride) return false;
  }
  return true;
}

// Whether none of its pieces can be part of a tile.
bool FollowsNoRule(const Access& access) {
  return std::ranges::all_of(access.pieces, [&](const Piece& piece) {
    return piece.step == Piece::Step::kScattered &&
           (piece.mask != kWholeChunk ||
            !AreEvenlySpaced(access.offsets + piece.first_lane));
  });
}

// Gives one of a tile's axes a stride that is not negative.
void Ascend(Tile& tile, int64_t& stride, uint16_t count, int16_t& step) {
  if (count == 1) {
    stride = 0;
    step = 0;
  } else if (stride < 0) {
    tile.offset += (count - 1) * stride;
    tile.thread += (count - 1) * step;
    stride = -stride;
    step = -step;
  }
}

void Normalize(Tile& tile) {
  Ascend(tile, tile.stride, tile.count, tile.step);
  Ascend(tile, tile.row_stride, tile.rows, tile.row_step);
  if (tile.row_stride != 0 &&
      (tile.stride == 0 || tile.row_stride < tile.stride)) {
    std::swap(tile.stride, tile.row_stride);
    std::swap(tile.count, tile.rows);
    std::swap(tile.step, tile.row_step);
  }
}

}  // namespace

[[gnu::flatten]] Pattern PatternBuilder::BuildAny(const Access& access) {
  const Affine* affine = access.affine;
  tile_count_ = 0;
  scattered_count_ = 0;
  ByteRange hull{UINT64_MAX, 0};
  // A tile for each run of lanes would be slower, and take more room.
  if ((affine == nullptr && FollowsNoRule(access)) ||
      (!access.all_lanes && IsFragmented(*access.lanes))) {
    if (affine == nullptr) {
      return {.scattered = access.pieces,
              .offsets = access.offsets,
              .hull = {access.begin, access.end},
              .size = access.size};
    }
    const bool by_piece = (affine->x == 0 || affine->x == access.size) &&
                          (block_.x % kChunkLanes == 0 || IsLinear(*affine));
    hull = by_piece ? AddAffinePieces(access) : AddEachLane(access);
    return {.scattered = {scattered_.data(), scattered_count_},
            .offsets = offsets_.data(),
            .hull = hull,
            .size = access.size};
  }
  if (affine == nullptr) {
    AddPieces(access);
  } else if (access.all_lanes) {
    AddWholeBlock(*affine);
  } else {
    AddAffineLanes(*affine, *access.lanes);
  }
  for (Tile& tile : std::span(tiles_.data(), tile_count_)) {
    Normalize(tile);
    const uint64_t last = tile.offset + (tile.count - 1) * tile.stride +
                          (tile.rows - 1) * tile.row_stride;
    hull = {std::min(hull.begin, tile.offset),
            std::max(hull.end, last + access.size)};
  }
  return {
      .tiles = {tiles_.data(), tile_count_},
      .scattered = {scattered_.data(), scattered_count_},
      .offsets = access.offsets,
      .hull =
          scattered_count_ == 0 ? hull : ByteRange{access.begin, access.end},
      .size = access.size,
  };
}

Pattern PatternBuilder::BuildInOrder(const Access& access,
                                     const LaneMask& lanes) {
  scattered_count_ = 0;
  const uint64_t* offsets = access.offsets;
  if (access.affine != nullptr) {
    lanes.ForEach(
        [&](uint32_t lane) { offsets_[lane] = OffsetOf(access, lane); });
    offsets = offsets_.data();
  }
  // A lane is left out if those before and after it have its offset.
  LaneMask kept = lanes;
  uint64_t before = UINT64_MAX;
  uint32_t repeater = kMaxLanes;
  lanes.ForEach([&](uint32_t lane) {
    if (std::exchange(before, offsets[lane]) != offsets[lane]) {
      repeater = kMaxLanes;
      return;
    }
    if (repeater != kMaxLanes) {
      kept.set_word(repeater / 64,
                    kept.word(repeater / 64) & ~(uint64_t{1} << repeater % 64));
    }
    repeater = lane;
  });
  for (uint32_t first = 0; first < threads_; first += kChunkLanes) {
    if (const uint16_t mask = kept.chunk(first / kChunkLanes); mask != 0) {
      scattered_[scattered_count_++] = {0, static_cast<uint16_t>(first), mask,
                                        Piece::Step::kScattered};
    }
  }
  return {
      .scattered = {scattered_.data(), scattered_count_},
      .offsets = offsets,
      .hull = {access.begin, access.end},
      .size = access.size,
  };
}

void PatternBuilder::AddWholeBlock(const Affine& affine) {
  const uint32_t plane = block_.x * block_.y;
  if (IsLinear(affine)) {
    AddRow(affine.base, affine.x, 0, threads_);
    return;
  }
  for (uint32_t z = 0; z < block_.z; ++z) {
    tiles_[tile_count_++] = {
        .offset = affine.base + z * affine.z,
        .stride = static_cast<int64_t>(affine.x),
        .row_stride = static_cast<int64_t>(affine.y),
        .count = static_cast<uint16_t>(block_.x),
        .rows = static_cast<uint16_t>(block_.y),
        .thread = static_cast<uint16_t>(z * plane),
        .step = 1,
        .row_step = static_cast<int16_t>(block_.x),
    };
  }
}

void PatternBuilder::AddAffineLanes(const Affine& affine,
                                    const LaneMask& lanes) {
  const bool linear = IsLinear(affine);
  const auto add = [&](uint32_t first, uint32_t end) {
    if (linear && first < end) {
      AddRow(affine.base + first * affine.x, affine.x, first, end - first);
      return;
    }
    while (first < end) {
      const uint32_t row = first / block_.x;
      const Index3 at{first % block_.x, row % block_.y, row / block_.y};
      const uint32_t count = std::min(end - first, block_.x - at.x);
      AddRow(affine.At(at), affine.x, first, count);
      first += count;
    }
  };
  uint32_t begin = 0;
  uint32_t end = 0;
  for (uint32_t base = 0; base < threads_; base += 64) {
    ForEachRun(lanes.word(base / 64), [&](uint32_t first, uint32_t count) {
      if (base + first != end) {
        add(begin, end);
        begin = base + first;
      }
      end = base + first + count;
    });
  }
  add(begin, end);
}

ByteRange PatternBuilder::AddAffinePieces(const Access& access) {
  const uint64_t stride = access.affine->x;
  ByteRange hull{UINT64_MAX, 0};
  for (uint32_t first = 0; first < threads_; first += kChunkLanes) {
    const auto mask =
        static_cast<uint16_t>(access.lanes->chunk(first / kChunkLanes));
    if (mask == 0) continue;
    const uint64_t offset = OffsetOf(access, first);
    scattered_[scattered_count_++] = {
        offset, static_cast<uint16_t>(first), mask,
        stride == 0 ? Piece::Step::kSame : Piece::Step::kNext};
    const uint64_t last = offset + (std::bit_width(mask) - 1) * stride;
    hull = {std::min(hull.begin, offset + std::countr_zero(mask) * stride),
            std::max(hull.end, last + access.size)};
  }
  return hull;
}

ByteRange PatternBuilder::AddEachLane(const Access& access) {
  ByteRange hull{UINT64_MAX, 0};
  for (uint32_t first = 0; first < threads_; first += kChunkLanes) {
    const auto mask =
        static_cast<uint16_t>(access.lanes->chunk(first / kChunkLanes));
    if (mask == 0) continue;
    scattered_[scattered_count_++] = {0, static_cast<uint16_t>(first), mask,
                                      Piece::Step::kScattered};
    for (uint32_t bit : SetBits(mask)) {
      const uint64_t offset = OffsetOf(access, first + bit);
      offsets_[first + bit] = offset;
      hull = {std::min(hull.begin, offset),
              std::max(hull.end, offset + access.size)};
    }
  }
  return hull;
}

bool PatternBuilder::IsFragmented(const LaneMask& lanes) const {
  // That is, some 64 lanes have more than four runs.
  for (uint32_t first = 0; first < threads_; first += 64) {
    const uint64_t word = lanes.word(first / 64);
    uint64_t starts = word & ~(word << 1);
    for (int run = 0; run < 4; ++run) starts &= starts - 1;
    if (starts != 0) return true;
  }
  return false;
}

void PatternBuilder::AddPieces(const Access& access) {
  struct {
    uint64_t offset;
    int64_t stride;
    uint32_t thread;
    uint32_t count;
  } row = {};
  const auto close_row = [&] {
    if (row.count != 0) AddRow(row.offset, row.stride, row.thread, row.count);
  };
  for (const Piece& piece : access.pieces) {
    uint64_t start = piece.offset;
    int64_t stride = piece.step == Piece::Step::kNext ? access.size : 0;
    if (piece.step == Piece::Step::kScattered) {
      const uint64_t* offsets = access.offsets + piece.first_lane;
      if (piece.mask != kWholeChunk || !AreEvenlySpaced(offsets)) {
        scattered_[scattered_count_++] = piece;
        continue;
      }
      start = offsets[0];
      stride = static_cast<int64_t>(offsets[1] - start);
    }
    ForEachRun(piece.mask, [&](uint32_t first, uint32_t count) {
      const uint64_t offset = start + first * stride;
      const uint32_t thread = piece.first_lane + first;
      if (stride != row.stride || thread != row.thread + row.count ||
          offset != row.offset + row.count * stride) {
        close_row();
        row = {offset, stride, thread, 0};
      }
      row.count += count;
    });
  }
  close_row();
}

void PatternBuilder::AddRow(uint64_t offset, int64_t stride, uint32_t thread,
                            uint32_t count) {
  if (count == 1) stride = 0;
  if (tile_count_ != 0) {
    Tile& tile = tiles_[tile_count_ - 1];
    if (tile.count == count && tile.stride == stride) {
      if (tile.rows == 1) {
        tile.row_stride = static_cast<int64_t>(offset - tile.offset);
        tile.row_step = static_cast<int16_t>(thread - tile.thread);
      }
      if (offset == tile.offset + tile.rows * tile.row_stride &&
          std::cmp_equal(thread, tile.thread + tile.rows * tile.row_step)) {
        ++tile.rows;
        return;
      }
    }
  }
  tiles_[tile_count_++] = {
      .offset = offset,
      .stride = stride,
      .count = static_cast<uint16_t>(count),
      .rows = 1,
      .thread = static_cast<uint16_t>(thread),
      .step = 1,
  };
}

bool PatternBuilder::IsLinear(const Affine& affine) const {
  return (block_.y == 1 || affine.y == affine.x * block_.x) &&
         (block_.z == 1 || affine.z == affine.x * block_.x * block_.y);
}

}  // namespace mgpu::sim::kernel
