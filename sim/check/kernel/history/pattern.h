// The addresses of one instruction's accesses, in a form that is quick to keep
// and to walk a line at a time.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_PATTERN_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_PATTERN_H_

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/shadow/line.h"
#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"

namespace mgpu::sim::kernel {

// For i below `count` and j below `rows`, thread `thread + i * step + j *
// row_step` accesses `offset + i * stride + j * row_stride`. No stride is
// negative, and `stride` is the lesser of those that are not 0.
struct Tile {
  bool operator==(const Tile&) const = default;
  bool IsMoved(const Tile& other, uint64_t distance) const {
    return offset == other.offset + distance && stride == other.stride &&
           row_stride == other.row_stride && count == other.count &&
           rows == other.rows && thread == other.thread && step == other.step &&
           row_step == other.row_step;
  }

  uint64_t offset;
  int64_t stride;
  int64_t row_stride;
  uint16_t count;
  uint16_t rows;
  uint16_t thread;
  int16_t step;
  int16_t row_step;
};

// A view, of a `PatternBuilder` or of a `SavedAccess`.
struct Pattern {
  // Calls `visit(line, mask, owners)` for each part of the accesses. Where a
  // tile or a series of pieces has many threads access the same bytes, it
  // visits only the first and the last, unless `every_thread`.
  template <typename Visit>
  void ForEachTouch(Visit visit) const {
    for (const Tile& tile : tiles) {
      ForEachIndex(tile.rows, tile.row_stride, [&](uint32_t row) {
        VisitRow(tile, tile.offset + row * tile.row_stride,
                 tile.thread + row * tile.row_step, visit);
      });
    }
    ForEachPiece([&](Piece piece) {
      if (piece.step == Piece::Step::kNext && std::has_single_bit(size) &&
          size <= Owners::kLongestStride && (piece.offset & (size - 1)) == 0) {
        VisitAdjacent(piece, visit);
      } else {
        ForEachLane(piece, [&](uint64_t offset, uint32_t thread) {
          VisitThread(offset, thread, visit);
        });
      }
    });
  }

  // Calls `visit(offset, thread)`, for the same threads.
  template <typename Visit>
  void ForEachThread(Visit visit) const {
    for (const Tile tile : tiles) {
      ForEachIndex(tile.rows, tile.row_stride, [&](uint32_t row) {
        ForEachIndex(tile.count, tile.stride, [&](uint32_t i) {
          visit(tile.offset + row * tile.row_stride + i * tile.stride,
                tile.thread + row * tile.row_step + i * tile.step);
        });
      });
    }
    ForEachPiece([&](Piece piece) { ForEachLane(piece, visit); });
  }

  // True only if no two threads access the same byte, though not of all such.
  bool IsDisjoint() const;
  // True only if each byte that both access is the same one thread's in both.
  bool AgreesWith(const Pattern& other) const;
  // True only if it is `other`, moved by `distance`.
  bool IsMoved(const Pattern& other, uint64_t distance) const {
    if (size != other.size || tiles.size() != other.tiles.size() ||
        every_thread != other.every_thread || !scattered.empty() ||
        !other.scattered.empty()) {
      return false;
    }
    for (size_t i = 0; i < tiles.size(); ++i) {
      if (!tiles[i].IsMoved(other.tiles[i], distance)) return false;
    }
    return true;
  }
  // True only if the two have the same accesses, though not of all such.
  bool Equals(const Pattern& other) const {
    return scattered.empty() ? IsMoved(other, 0) : EqualsScattered(other);
  }
  // True only if each of its threads accesses the same bytes in `other`, moved
  // by `distance`.
  bool IsWithin(const Pattern& other, uint64_t distance) const;
  // Whether the shadow of its hull is too large for the processor's cache.
  bool IsFarFlung() const { return hull.size() > (uint64_t{1} << 20); }
  // Whether some lanes follow no rule.
  bool HasOffsets() const {
    return std::ranges::any_of(scattered, [](const Piece& piece) {
      return piece.step == Piece::Step::kScattered;
    });
  }
  // Whether a tile or some pieces may have many threads access the same bytes.
  bool Repeats() const;

  std::span<const Tile> tiles;
  std::span<const Piece> scattered;  // The lanes that are in no tile.
  const void* offsets = nullptr;     // By lane, for pieces that have no rule.
  ByteRange hull;                    // May be wider than it need be.
  uint32_t size = 0;                 // Of one thread's access.
  bool every_thread = false;
  // The offsets have 32 bits and count from `hull.begin`, or else they have 64.
  bool packed = false;

 private:
  bool EqualsScattered(const Pattern& other) const;
  uint64_t OffsetAt(uint32_t lane) const {
    return packed ? hull.begin + static_cast<const uint32_t*>(offsets)[lane]
                  : static_cast<const uint64_t*>(offsets)[lane];
  }

  template <typename Visit>
  void ForEachIndex(uint32_t count, int64_t stride, Visit visit) const {
    if (stride != 0) {
      for (uint32_t i = 0; i < count; ++i) visit(i);
      return;
    }
    // The last comes second, since a history keeps only the first few.
    const uint32_t visits = every_thread ? count : std::min(count, 2U);
    for (uint32_t i = 0; i < visits; ++i) visit(i == 0 ? 0 : count - i);
  }

  template <typename Visit>
  void ForEachPiece(Visit visit) const {
    for (size_t i = 0; i < scattered.size(); ++i) {
      Piece piece = scattered[i];
      if (piece.step == Piece::Step::kSame && !every_thread) {
        const auto repeats = [&](size_t other) {
          return other < scattered.size() &&
                 scattered[other].step == piece.step &&
                 scattered[other].offset == piece.offset;
        };
        piece.mask = (repeats(i - 1) ? 0 : piece.mask & -piece.mask) |
                     (repeats(i + 1) ? 0 : std::bit_floor(piece.mask));
      }
      visit(piece);
    }
  }

  template <typename Visit>
  void ForEachLane(Piece piece, Visit&& visit) const {
    const uint64_t stride = piece.step == Piece::Step::kNext ? size : 0;
    for (uint32_t bit : SetBits(piece.mask)) {
      const uint32_t lane = piece.first_lane + bit;
      visit(piece.step == Piece::Step::kScattered ? OffsetAt(lane)
                                                  : piece.offset + bit * stride,
            lane);
    }
  }

  // For aligned accesses, of a size that `Owners` can have as a stride.
  template <typename Visit>
  void VisitAdjacent(Piece piece, Visit& visit) const {
    const int shift = std::countr_zero(size);
    const LineMask one = FirstBytes(size);
    for (uint32_t lanes = piece.mask; lanes != 0;) {
      const uint64_t line =
          (piece.offset + (std::countr_zero(lanes) << shift)) / kLineBytes;
      const uint64_t origin = piece.offset - line * kLineBytes;  // May wrap.
      LineMask mask = 0;
      for (; lanes != 0; lanes &= lanes - 1) {
        const uint64_t byte = origin + (std::countr_zero(lanes) << shift);
        if (byte >= kLineBytes) break;
        mask |= one << byte;
      }
      visit(line, mask,
            Owners(piece.first_lane - (origin >> shift), 1, size, 0));
    }
  }

  template <typename Visit>
  void VisitThread(uint64_t offset, uint32_t thread, Visit& visit) const {
    if (offset % kLineBytes + size <= kLineBytes) [[likely]] {
      visit(offset / kLineBytes, FirstBytes(size) << offset % kLineBytes,
            Owners::Only(thread));
      return;
    }
    ForEachLine({offset, offset + size}, [&](uint64_t line, LineMask mask) {
      visit(line, mask, Owners::Only(thread));
    });
  }

  template <typename Visit>
  void VisitRow(const Tile& tile, uint64_t offset, uint32_t thread,
                Visit& visit) const {
    if (tile.stride < size || tile.stride > Owners::kLongestStride) {
      ForEachIndex(tile.count, tile.stride, [&](uint32_t i) {
        VisitThread(offset + i * tile.stride, thread + i * tile.step, visit);
      });
      return;
    }
    const auto stride = static_cast<uint32_t>(tile.stride);
    const ByteRange range{offset, offset + (tile.count - 1) * stride + size};
    if (stride == size && ((size | offset) & (size - 1)) == 0) {
      // The usual row is aligned, and has no gaps.
      const int shift = std::countr_zero(size);
      ForEachLine(range, [&](uint64_t line, LineMask mask) {
        const uint32_t index = (line * kLineBytes - offset) >> shift;  // Wraps.
        visit(line, mask,
              Owners(thread + index * tile.step, tile.step, stride, 0));
      });
      return;
    }
    LineMask period = kWholeLine;  // The bytes accessed, in a line of phase 0.
    if (stride != size) {
      period = FirstBytes(size);
      for (uint32_t n = stride; n < kLineBytes; n *= 2) period |= period << n;
    }
    // The row's first thread is `lead` bytes into its first line.
    const uint32_t lead = offset % kLineBytes;
    const uint32_t before = Quotient(lead + stride - 1, stride);
    const uint32_t per_line = Quotient(kLineBytes, stride);
    uint32_t phase = before * stride - lead;
    thread -= before * tile.step;
    ForEachLine(range, [&](uint64_t line, LineMask mask) {
      visit(line, mask & (period >> phase | period << (stride - phase)),
            Owners(thread, tile.step, stride, phase));
      thread += per_line * tile.step;
      phase += kLineBytes - per_line * stride;
      if (phase >= stride) {
        phase -= stride;
        thread += tile.step;
      }
    });
  }
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HISTORY_PATTERN_H_
