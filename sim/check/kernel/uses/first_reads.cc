#include "sim/check/kernel/uses/first_reads.h"

#include <algorithm>
#include <bit>
#include <tuple>

namespace mgpu::sim::kernel {
namespace {

constexpr size_t kMostBytes = size_t{1} << 20;

// One past the highest lane.
uint32_t EndOf(const LaneMask& lanes) {
  uint32_t word = LaneMask::kWords - 1;
  while (word > 0 && lanes.word(word) == 0) --word;
  return word * 64 + std::bit_width(lanes.word(word));
}

}  // namespace

void RacingWrites::Add(const Conflict& conflict, const Conflict::Party& write) {
  writes_.push_back({conflict.line, conflict.mask, write, conflict.in_flight});
  hull_ = hull_.Hull(
      {conflict.line * kLineBytes, (conflict.line + 1) * kLineBytes});
}

void RacingWrites::Sort() {
  const auto key = [](const Write& write) {
    const AccessRecord& event = write.party.event;
    return std::tuple(write.line, write.mask, write.party.thread, event.block,
                      event.time, event.site());
  };
  std::ranges::sort(writes_, {}, key);
  writes_.erase(std::ranges::unique(writes_, {}, key).begin(), writes_.end());
}

void RacingWrites::Meet(const Conflict::Party& reader, ByteRange bytes,
                        bool reads_later, const ThreadOrder& order,
                        std::vector<Conflict>& conflicts) const {
  if (!bytes.Overlaps(hull_)) return;
  ForEachLine(bytes, [&](uint64_t line, LineMask mask) {
    for (const Write& write :
         std::ranges::equal_range(writes_, line, {}, &Write::line)) {
      if ((write.mask & mask) == 0) continue;
      const Conflict::Party& earlier = reads_later ? write.party : reader;
      const Conflict::Party& later = reads_later ? reader : write.party;
      if (!write.in_flight &&
          order.Before(earlier.event, earlier.thread, later.thread)) {
        continue;
      }
      conflicts.push_back({.line = line,
                           .mask = write.mask & mask,
                           .earlier = earlier,
                           .later = later,
                           .in_flight = write.in_flight,
                           .occurrences = 0});
    }
  });
}

void FirstReads::Clear() {
  for (const Read& read : reads_) latest_[read.event.site()] = 0;
  reads_.clear();
  offsets_.clear();
}

void FirstReads::AddIfFirst(const Access& load, const AccessRecord& event) {
  if (event.site() >= latest_.size()) latest_.resize(event.site() + 1);
  uint32_t& latest = latest_[event.site()];
  LaneMask so_far = *load.lanes;
  if (latest != 0) {
    so_far |= reads_[latest - 1].so_far;
    if (so_far == reads_[latest - 1].so_far) return;
  }
  if (bytes() >= kMostBytes) return;
  Read& read = reads_.emplace_back(Read{.event = event,
                                        .by_all = load.all_lanes,
                                        .buffer = load.buffer,
                                        .rank = load.rank,
                                        .size = load.size,
                                        .hull = {load.begin, load.end},
                                        .lanes = *load.lanes,
                                        .so_far = so_far});
  latest = reads_.size();
  if (load.affine != nullptr) {
    read.affine = *load.affine;
    return;
  }
  const uint32_t first = read.lanes.Lowest();
  read.origin = offsets_.size() - first;
  offsets_.insert(offsets_.end(), load.offsets + first,
                  load.offsets + EndOf(read.lanes));
}

void FirstReads::Meet(const Access& store, const RacingWrites& writes,
                      const ThreadOrder& order,
                      std::vector<Conflict>& conflicts) const {
  for (const Read& read : reads_) {
    if (read.buffer != store.buffer ||
        (read.buffer == nullptr && read.rank != store.rank) ||
        !read.hull.Overlaps(writes.hull()) || order.BeforeAll(read.event)) {
      continue;
    }
    read.lanes.ForEach([&](uint32_t lane) {
      const uint64_t offset = read.affine
                                  ? read.affine->At(block_.Position(lane))
                                  : offsets_[read.origin + lane];
      writes.Meet({read.event, lane}, {offset, offset + read.size},
                  /*reads_later=*/false, order, conflicts);
    });
  }
}

}  // namespace mgpu::sim::kernel
