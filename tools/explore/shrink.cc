#include "tools/explore/shrink.h"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <utility>

namespace mgpu::tools {

// Delta debugging: drops ever shorter runs of delays, from the front.
sim::Plan::Delays Shrink(
    sim::Plan::Delays delays,
    const std::function<bool(const sim::Plan::Delays&)>& fails) {
  size_t length = delays.size();
  for (bool dropped = true; length > 1 || dropped;) {
    length = std::max<size_t>((std::min(length, delays.size()) + 1) / 2, 1);
    dropped = false;
    for (size_t first = 0; first < delays.size();) {
      sim::Plan::Delays fewer = delays;
      const auto from = std::next(fewer.begin(), first);
      fewer.erase(from,
                  std::next(from, std::min(length, fewer.size() - first)));
      if (fails(fewer)) {
        delays = std::move(fewer);
        dropped = true;
      } else {
        first += length;
      }
    }
  }
  return delays;
}

}  // namespace mgpu::tools
