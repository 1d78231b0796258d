#include "tools/timeline/layout.h"

#include <algorithm>
#include <limits>
#include <map>
#include <optional>

namespace mgpu::tools {
namespace {

using Meaning = Layout::Link::Meaning;

void PlaceLanes(const std::vector<Step>& steps, Layout& layout) {
  std::map<std::string, size_t> index;
  for (const bool on_host : {true, false}) {
    for (size_t row = 0; row < steps.size(); ++row) {
      if (steps[row].on_host != on_host) continue;
      const auto [entry, is_new] =
          index.try_emplace(steps[row].lane, layout.lanes.size());
      if (is_new)
        layout.lanes.push_back({.name = steps[row].lane, .first_row = row});
      layout.lanes[entry->second].last_row = row;
    }
  }
  std::vector<size_t> free_from_row;  // By column.
  for (Layout::Lane& lane : layout.lanes) {
    const auto free = std::ranges::find_if(
        free_from_row, [&](size_t row) { return row <= lane.first_row; });
    lane.column = free - free_from_row.begin();
    if (free == free_from_row.end()) free_from_row.emplace_back();
    // A lane's name takes the row above its first step.
    free_from_row[lane.column] = steps[lane.first_row].on_host
                                     ? std::numeric_limits<size_t>::max()
                                     : lane.last_row + 2;
  }
  layout.columns = free_from_row.size();
  for (const Step& step : steps)
    layout.column_of_row.push_back(layout.lanes[index[step.lane]].column);
}

void LinkSteps(const History& history, Layout& layout) {
  std::map<uint64_t, size_t> row_of_step;
  std::map<std::string, size_t> last_row_of_lane;
  std::optional<size_t> last_host_wait;
  for (size_t row = 0; row < history.steps.size(); ++row) {
    const Step& step = history.steps[row];
    const auto [previous, is_first] =
        last_row_of_lane.try_emplace(step.lane, row);
    if (!is_first)
      layout.links.push_back({Meaning::kSameLane, previous->second, row});
    if (const auto awaited = row_of_step.find(step.awaits);
        awaited != row_of_step.end()) {
      layout.links.push_back({Meaning::kWait, awaited->second, row});
    }
    if (!step.on_host && last_host_wait &&
        (is_first || previous->second < *last_host_wait)) {
      layout.links.push_back({Meaning::kQueuedAfterWait, *last_host_wait, row});
    }
    if (step.on_host && step.is_wait) last_host_wait = row;
    previous->second = row;
    row_of_step[step.id] = row;
  }
  for (const TracedFinding& finding : history.findings) {
    std::vector<size_t> rows;
    for (const TracedFinding::Note& note : finding.notes) {
      if (row_of_step.contains(note.step))
        rows.push_back(row_of_step[note.step]);
    }
    if (finding.kind == "race" && rows.size() >= 2) {
      layout.links.push_back({Meaning::kRace, std::min(rows[0], rows[1]),
                              std::max(rows[0], rows[1])});
    }
  }
}

}  // namespace

Layout LayOut(const History& history) {
  Layout layout;
  PlaceLanes(history.steps, layout);
  LinkSteps(history, layout);
  return layout;
}

}  // namespace mgpu::tools
