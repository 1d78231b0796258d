#include "sim/check/order/segments.h"

#include <algorithm>
#include <utility>

namespace mgpu::sim::order {
namespace {

using Site = BufferFootprint::Site;

Footprint Take(Footprint& footprint, Use flag_use, bool Site::* is_outside) {
  Footprint taken;
  if (std::ranges::all_of(footprint, [&](const BufferFootprint& part) {
        return part[flag_use].empty();
      })) {
    return taken;
  }
  for (BufferFootprint& part : footprint) {
    BufferFootprint outside{.buffer = part.buffer};
    for (const Use use : {Use::kRead, Use::kWritten}) {
      outside[use] = part[use];
      for (const Site& site : part.sites) {
        if (site.use != use) continue;
        if (site.*is_outside) {
          outside.sites.push_back(site);
        } else {
          outside[use].Remove(site.hull);
        }
      }
      part[use].Remove(outside[use]);
    }
    if (!outside.sites.empty()) taken.push_back(std::move(outside));
  }
  return taken;
}

}  // namespace

Footprint TakeBeforeFlagReads(Footprint& footprint) {
  return Take(footprint, Use::kAtomicRead, &Site::precedes_flag_reads);
}

Footprint TakeAfterReleases(Footprint& footprint) {
  return Take(footprint, Use::kReleased, &Site::follows_releases);
}

}  // namespace mgpu::sim::order
