#include "sim/check/shadow/footprint.h"

namespace mgpu::sim {

const BufferFootprint::Site* BufferFootprint::SiteOf(Use use,
                                                     uint64_t byte) const {
  const Site* best = nullptr;
  for (const Site& site : sites) {
    if (site.use == use && site.hull.Overlaps({byte, byte + 1}) &&
        (best == nullptr || site.hull.begin > best->hull.begin)) {
      best = &site;
    }
  }
  return best;
}

}  // namespace mgpu::sim
