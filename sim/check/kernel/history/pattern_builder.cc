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

[[gnu::flatten]] Pattern PatternBuilder::Build(const Access& access) {
  const uint64_t* offsets = access.offsets;
  tile_count_ = 0;
  scattered_count_ = 0;
  if (access.affine != nullptr && access.all_lanes) {
    AddWholeBlock(*access.affine);
  } else if (access.buffer == nullptr && !access.all_lanes &&
             IsFragmented(*access.lanes)) {
    // Tiles would save nothing that shared memory keeps for long.
    AddEachLane(access);
    offsets = access.affine != nullptr ? offsets_.data() : offsets;
  } else if (access.affine == nullptr) {
    AddPieces(access);
  } else {
    AddAffineLanes(*access.affine, *access.lanes);
  }
  ByteRange hull{UINT64_MAX, 0};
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
      .offsets = offsets,
      .hull =
          scattered_count_ == 0 ? hull : ByteRange{access.begin, access.end},
      .size = access.size,
  };
}

Pattern PatternBuilder::BuildInOrder(const Access& access,
                                     const LaneMask& lanes) {
  scattered_count_ = 0;
  uint32_t last = kMaxLanes;
  const auto keep = [&](uint32_t lane) {
    const auto chunk = static_cast<uint16_t>(lane - lane % kChunkLanes);
    if (scattered_count_ == 0 ||
        scattered_[scattered_count_ - 1].first_lane != chunk) {
      scattered_[scattered_count_++] = {0, chunk, 0, Piece::Step::kScattered};
    }
    scattered_[scattered_count_ - 1].mask |= 1 << (lane - chunk);
  };
  lanes.ForEach([&](uint32_t lane) {
    offsets_[lane] = OffsetOf(access, lane);
    if (last == kMaxLanes) {
      keep(lane);
    } else if (offsets_[lane] != offsets_[last]) {
      keep(last);
      keep(lane);
    }
    last = lane;
  });
  if (last != kMaxLanes) keep(last);
  return {
      .scattered = {scattered_.data(), scattered_count_},
      .offsets = offsets_.data(),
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

void PatternBuilder::AddEachLane(const Access& access) {
  for (uint32_t first = 0; first < threads_; first += kChunkLanes) {
    const auto mask =
        static_cast<uint16_t>(access.lanes->chunk(first / kChunkLanes));
    if (mask == 0) continue;
    scattered_[scattered_count_++] = {0, static_cast<uint16_t>(first), mask,
                                      Piece::Step::kScattered};
    if (access.affine == nullptr) continue;
    for (uint32_t bit : SetBits(mask))
      offsets_[first + bit] = OffsetOf(access, first + bit);
  }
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
    if (piece.step == Piece::Step::kScattered) {
      scattered_[scattered_count_++] = piece;
      continue;
    }
    const int64_t stride = piece.step == Piece::Step::kNext ? access.size : 0;
    ForEachRun(piece.mask, [&](uint32_t first, uint32_t count) {
      const uint64_t offset = piece.offset + first * stride;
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
