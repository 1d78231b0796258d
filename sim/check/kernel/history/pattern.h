// The addresses of one instruction's accesses, in a form that is quick to keep
// and to walk a line at a time.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_PATTERN_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_PATTERN_H_

#include <bit>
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

  uint64_t offset;
  int64_t stride;
  int64_t row_stride;
  uint16_t count;
  uint16_t rows;
  uint16_t thread;
  int16_t step;
  int16_t row_step;
};

// A view, of a `PatternBuilder` or of an `AccessLog`.
struct Pattern {
  // Calls `visit(line, mask, owners)` for each part of the accesses. Where a
  // tile has many threads access the same bytes, it visits only the first and
  // the last, unless `every_thread`.
  template <typename Visit>
  void ForEachTouch(Visit visit) const {
    for (const Tile& tile : tiles) {
      ForEachIndex(tile.rows, tile.row_stride, [&](uint32_t row) {
        VisitRow(tile, tile.offset + row * tile.row_stride,
                 tile.thread + row * tile.row_step, visit);
      });
    }
    ForEachScattered([&](uint64_t offset, uint32_t thread) {
      VisitThread(offset, thread, visit);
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
    ForEachScattered(visit);
  }

  // True only if no two threads access the same byte, though not of all such.
  bool IsDisjoint() const;
  // True only if each byte that both access is the same one thread's in both.
  bool AgreesWith(const Pattern& other) const;
  // Whether it is walked about as fast by thread as by line.
  bool IsSparse() const;
  // Whether a tile has many threads access the same bytes.
  bool Repeats() const;

  std::span<const Tile> tiles;
  // The lanes that are in no tile. Each accesses `offsets[lane]`.
  std::span<const Piece> scattered;
  const uint64_t* offsets = nullptr;
  ByteRange hull;     // May be wider than it need be.
  uint32_t size = 0;  // Of one thread's access.
  bool every_thread = false;

 private:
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
  void ForEachScattered(Visit visit) const {
    const uint64_t* const by_lane = offsets;
    for (const Piece piece : scattered) {
      for (uint32_t bit : SetBits(piece.mask)) {
        visit(by_lane[piece.first_lane + bit], piece.first_lane + bit);
      }
    }
  }

  template <typename Visit>
  void VisitThread(uint64_t offset, uint32_t thread, Visit& visit) const {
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
