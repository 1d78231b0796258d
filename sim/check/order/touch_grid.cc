#include "sim/check/order/touch_grid.h"

#include <algorithm>
#include <bit>
#include <cstddef>

namespace mgpu::sim::order {
namespace {

// Enough for a touch of each byte of a line, several times over.
constexpr uint64_t kWorkForEachRun = 4 * kLineBytes;

size_t LevelOf(const ByteSet::Run& run) {
  return std::bit_width(run.end - run.begin - 1);
}

}  // namespace

void TouchGrid::Insert(const ByteSet& bytes, uint64_t serial) {
  for (const ByteSet::Run& run : bytes.runs()) {
    const size_t level = LevelOf(run);
    if (level >= levels_.size()) levels_.resize(level + 1);
    levels_[level][run.begin >> level].push_back({run, serial});
  }
  runs_ += bytes.runs().size();
}

void TouchGrid::Erase(const ByteSet& bytes, uint64_t serial) {
  for (const ByteSet::Run& run : bytes.runs()) {
    Level& level = levels_[LevelOf(run)];
    const auto cell = level.find(run.begin >> LevelOf(run));
    if (cell == level.end()) continue;  // It went with another of these runs.
    if (cell->second.size() > kWorkForEachRun) {
      ++left_behind_;
      continue;
    }
    std::erase_if(cell->second,
                  [&](const Piece& piece) { return piece.serial == serial; });
    if (cell->second.empty()) level.erase(cell);
  }
  runs_ -= bytes.runs().size();
}

std::optional<std::vector<uint64_t>> TouchGrid::Find(const ByteSet& bytes,
                                                     uint64_t& work) const {
  const uint64_t most_work = work + kWorkForEachRun * bytes.runs().size() +
                             std::min(bytes.size() / kLineBytes, runs_);
  std::vector<uint64_t> found;
  for (size_t level = 0; level < levels_.size(); ++level) {
    if (levels_[level].empty()) continue;
    const uint64_t reach = (uint64_t{1} << level) - 1;
    for (const ByteSet::Run& run : bytes.runs()) {
      const uint64_t first = (run.begin - std::min(run.begin, reach)) >> level;
      const uint64_t end = ((run.end - 1) >> level) + 1;
      if (work + (end - first) > most_work) return std::nullopt;
      work += end - first;
      for (uint64_t index = first; index < end; ++index) {
        const auto cell = levels_[level].find(index);
        if (cell == levels_[level].end()) continue;
        if (work + cell->second.size() > most_work) return std::nullopt;
        work += cell->second.size();
        for (const auto& [other, serial] : cell->second) {
          if ((other.mask & run.mask) != 0 && other.begin < run.end &&
              run.begin < other.end &&
              (found.empty() || found.back() != serial)) {
            found.push_back(serial);
          }
        }
      }
    }
  }
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

}  // namespace mgpu::sim::order
