#include "sim/check/kernel/history/access_log.h"

#include <bit>
#include <new>
#include <queue>
#include <tuple>
#include <utility>
#include <vector>

namespace mgpu::sim::kernel {
namespace {

// A loop's first and last iterations tend to start series of their own.
constexpr int kRecentSeries = 4;
constexpr size_t kCountedAtOnce = size_t{16} << 10;

}  // namespace

void AccessLog::Open(const AccessRecord& event, const Pattern& pattern,
                     Arena& arena) {
  const uint32_t slot = event.site() % kSlots;
  void* place = arena.Allocate(sizeof(Series));
  auto* series =
      new (place) Series{SavedAccess(event, pattern, arena), next_,
                         newest_.load(std::memory_order_relaxed), open_[slot]};
  uncounted_ += sizeof(Series) + series->first.array_bytes();
  if (uncounted_ >= kCountedAtOnce) taken_ += std::exchange(uncounted_, 0);
  open_[slot] = series;
  used_slots_ |= uint64_t{1} << slot;
  newest_.store(series, std::memory_order_release);
}

const AccessRecord* AccessLog::FindPrecedent(const AccessRecord& event,
                                             const Pattern& pattern,
                                             Serial end) const {
  // The instructions just before this one are the likeliest.
  const uint32_t own = event.site() % kSlots;
  for (uint64_t left = std::rotr(used_slots_, own + 1); left != 0;
       left ^= std::bit_floor(left)) {
    const Series* series = open_[(own + std::bit_width(left)) % kSlots];
    for (int i = 0; i < kRecentSeries && series != nullptr; ++i) {
      const AccessRecord& first = series->first.event();
      const uint32_t last = series->count.load(std::memory_order_relaxed) - 1;
      if (first.block + series->StepTo(last).block != event.block) break;
      if (series->Covers(event.block, pattern, end)) return &first;
      series = series->displaced;
    }
  }
  return nullptr;
}

bool AccessLog::Series::Covers(uint32_t block, const Pattern& pattern,
                               Serial end) const {
  const Pattern start = first.pattern();
  const auto covers = [&](uint32_t index) {
    const Step moved = StepTo(index);
    return serial + moved.serial < end &&
           first.event().block + moved.block == block &&
           pattern.IsWithin(start, moved.offset);
  };
  const uint32_t last = count.load(std::memory_order_relaxed) - 1;
  if (covers(last)) return true;
  if (last == 0 || step.block != 0) return false;
  if (step.offset == 0) return covers(0);
  const uint64_t index = (pattern.hull.begin - start.hull.begin) / step.offset;
  return index < last && covers(index);
}

void AccessLog::ForEach(
    const std::function<void(const AccessRecord&, const Pattern&, Serial)>&
        visit) const {
  // For each series, the latest access that is yet to be visited.
  std::priority_queue<std::tuple<Serial, uint32_t, const Series*>> latest;
  const auto add = [&](const Series* series, uint32_t left) {
    if (left == 0) return;
    latest.emplace(series->serial + series->StepTo(left - 1).serial, left - 1,
                   series);
  };
  for (const Series* series = newest_.load(std::memory_order_acquire);
       series != nullptr; series = series->previous) {
    add(series, series->count.load(std::memory_order_acquire));
  }
  std::vector<Tile> tiles;
  while (!latest.empty()) {
    const auto [serial, index, series] = latest.top();
    latest.pop();
    add(series, index);
    const Series::Step moved = series->StepTo(index);
    AccessRecord event = series->first.event();
    event.block += moved.block;
    event.time += moved.time;
    Pattern pattern = series->first.pattern();
    tiles.assign(pattern.tiles.begin(), pattern.tiles.end());
    for (Tile& tile : tiles) tile.offset += moved.offset;
    pattern.tiles = tiles;
    pattern.hull = {pattern.hull.begin + moved.offset,
                    pattern.hull.end + moved.offset};
    visit(event, pattern, serial);
  }
}

}  // namespace mgpu::sim::kernel
