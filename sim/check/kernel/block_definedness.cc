#include "sim/check/kernel/block_definedness.h"

#include <algorithm>
#include <utility>

#include "sim/check/kernel/reports/wording.h"
#include "sim/check/shadow/initialized_bytes.h"
#include "sim/check/shadow/line.h"

namespace mgpu::sim::kernel {
namespace {

ByteRange RangeOf(const MemoryBytes& bytes) {
  return {bytes.offset, bytes.offset + bytes.size};
}

// Between the bits of a line and those that count from `offset`.

uint64_t FromLine(uint64_t offset, uint64_t line, LineMask mask) {
  const uint64_t start = line * kLineBytes;
  return start <= offset ? mask >> (offset - start) : mask << (start - offset);
}

LineMask ToLine(uint64_t offset, uint64_t line, uint64_t mask) {
  const uint64_t start = line * kLineBytes;
  return start <= offset ? mask << (offset - start) : mask >> (start - offset);
}

}  // namespace

// The lanes that may read an undefined byte.
LaneMask BlockDefinedness::FindReaders(const Access& access, Pattern pattern) {
  const InitializedBytes* const state =
      access.buffer != nullptr ? &access.buffer->Attached<InitializedBytes>()
                               : nullptr;
  const SharedWrites& shared =
      cluster_.block(state != nullptr ? rank_ : access.rank).writes;
  const auto may_be_undefined = [&](uint64_t offset) {
    const uint64_t line = offset / kLineBytes;
    const uint64_t first = offset % kLineBytes;
    const LineMask unwritten = state != nullptr
                                   ? state->MissingIn(line, kWholeLine)
                                   : shared.UnwrittenIn(line);
    return first + access.size > kLineBytes ||
           (unwritten >> first & FirstBytes(access.size)) != 0;
  };
  LaneMask lanes;
  // One test does for all the rows of a tile that repeat its first.
  for (const Tile& tile : std::exchange(pattern.tiles, {})) {
    for (uint32_t i = 0; i < tile.count; ++i) {
      const uint64_t offset = tile.offset + i * tile.stride;
      if (tile.row_stride == 0 && !may_be_undefined(offset)) continue;
      for (uint32_t row = 0; row < tile.rows; ++row) {
        if (tile.row_stride == 0 ||
            may_be_undefined(offset + row * tile.row_stride)) {
          lanes.Add(tile.thread + row * tile.row_step + i * tile.step);
        }
      }
    }
  }
  pattern.every_thread = true;
  pattern.ForEachThread([&](uint64_t offset, uint32_t lane) {
    if (may_be_undefined(offset)) lanes.Add(lane);
  });
  return lanes;
}

// Where nothing follows the value, a load counts as its use. One that has some
// defined bytes may be of a struct with padding.
void BlockDefinedness::OnUndefinedRead(const Access& access,
                                       const Pattern& pattern,
                                       const PatternBuilder& patterns) {
  if (follower_ != nullptr) {
    if (access.site->kind != AccessKind::kLoad) {
      return follower_->OnUndefinedRead(access);
    }
    const LaneMask lanes = FindReaders(access, pattern);
    Access narrowed = access;
    narrowed.lanes = &lanes;
    return follower_->OnUndefinedRead(narrowed);
  }
  access.lanes->ForEach([&](uint32_t lane) {
    const UndefinedLoad load = {{access.buffer, access.rank,
                                 std::min<uint32_t>(access.size, kLineBytes),
                                 patterns.OffsetOf(access, lane)},
                                access.site->id};
    if (FindUndefined(load.bytes) != FirstBytes(load.bytes.size)) return;
    if (access.site->kind != AccessKind::kLoad) SetUndefined(load.bytes, 0);
    Note note = DescribeLaunch(launch_.info, launch_.call);
    note.text = "read by <thread> of <kernel>";
    note.in_kernel = launch_.info.kernel->sites[load.site];
    note.actor =
        ThreadActor(launch_.info, cluster_.block(rank_).order.block(), lane);
    note.actor.kernel = launch_.info.kernel->name;
    OnUse({&load, 1}, {&note, 1});
  });
}

uint64_t BlockDefinedness::FindUndefined(const MemoryBytes& bytes) {
  uint64_t found = 0;
  ForEachLine(RangeOf(bytes), [&](uint64_t line, LineMask mask) {
    found |= FromLine(
        bytes.offset, line,
        bytes.buffer != nullptr
            ? bytes.buffer->Attached<InitializedBytes>().Check(line, mask)
            : cluster_.block(bytes.rank).writes.UnwrittenIn(line) & mask);
  });
  return found;
}

void BlockDefinedness::SetUndefined(const MemoryBytes& bytes, uint64_t mask) {
  ForEachLine(RangeOf(bytes), [&](uint64_t line, LineMask all) {
    const LineMask undefined = ToLine(bytes.offset, line, mask) & all;
    if (bytes.buffer == nullptr) {
      return cluster_.block(bytes.rank).writes.Set(line, all, undefined);
    }
    auto& state = bytes.buffer->Attached<InitializedBytes>();
    state.MarkIn(line, all & ~undefined);
    state.UnmarkIn(line, undefined);
  });
}

void BlockDefinedness::OnUse(std::span<const UndefinedLoad> loads,
                             std::span<const Note> notes) {
  launch_.unwritten.AddUse(cluster_.block(rank_).order.block(), loads, notes);
}

void BlockDefinedness::OnCopy(const UndefinedCopy& copy) {
  auto& copied = copy.buffer->Attached<CopiedBytes>();
  for (const MemoryBytes& bytes : copy.bytes) {
    ForEachLine(RangeOf(bytes), [&](uint64_t line, LineMask mask) {
      copied.MarkIn(line, mask);
    });
  }
  launch_.unwritten.AddCopy(copy);
}

}  // namespace mgpu::sim::kernel
