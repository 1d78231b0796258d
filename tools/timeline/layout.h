// Places a history on a grid: step i is in row i, and each lane in a column.

#ifndef MGPU_TOOLS_TIMELINE_LAYOUT_H_
#define MGPU_TOOLS_TIMELINE_LAYOUT_H_

#include <cstddef>
#include <string>
#include <vector>

#include "tools/timeline/history.h"

namespace mgpu::tools {

struct Layout {
  struct Lane {
    std::string name;
    size_t column = 0;
    size_t first_row = 0;
    size_t last_row = 0;
  };

  struct Link {
    enum class Meaning {
      kSameLane,
      kWait,
      kQueuedAfterWait,  // The host had waited when it queued the later step.
      kRace,             // Nothing orders them.
    };

    Meaning meaning;
    size_t from_row;
    size_t to_row;

    bool operator==(const Link&) const = default;
  };

  // Host threads come first. MLIR makes a stream per launch, so a column is
  // used again when its stream has no more steps.
  std::vector<Lane> lanes;
  size_t columns = 0;
  std::vector<size_t> column_of_row;
  std::vector<Link> links;
};

Layout LayOut(const History& history);

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_TIMELINE_LAYOUT_H_
