// The bytes that a launch touched.

#ifndef MGPU_SIM_CHECK_SHADOW_FOOTPRINT_H_
#define MGPU_SIM_CHECK_SHADOW_FOOTPRINT_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "runtime/finding.h"
#include "sim/check/shadow/byte_set.h"
#include "sim/check/shadow/line.h"
#include "sim/memory/buffer.h"

namespace mgpu::sim {

// "Atomic" takes in volatile, and relaxed or stronger.
enum class Use : uint8_t {
  kRead,
  kWritten,
  kAtomicRead,     // Also the plain load that seeds a compare-and-swap.
  kAtomicWritten,  // A read-modify-write is both this and kAtomicRead.
  kReleased,       // Of kAtomicWritten: a release, or after a fence.
};
inline constexpr size_t kUses = 5;

constexpr bool IsAtomic(Use use) {
  return use == Use::kAtomicRead || use == Use::kAtomicWritten;
}
constexpr bool Writes(Use use) {
  return use == Use::kWritten || use == Use::kAtomicWritten;
}

// How far a launch has gone to acquire what its flags were released with.
enum class Acquired : uint8_t {
  kNothing,
  kByBarrier,  // Only a barrier has followed the read of a flag.
  kFromDevice,
  kFromSystem,
};

struct BufferFootprint {
  // One instruction that has a part in a use.
  struct Site {
    Use use = Use::kRead;
    ByteRange hull;
    KernelLocation location;
    // None of the launch's releases so far came after any of these accesses.
    bool follows_releases = false;
    // None of its atomic reads of a buffer came before any of them.
    bool precedes_flag_reads = false;
    // It is atomic, but its scope leaves out other devices. For kReleased, the
    // scope of each of the launch's fences and releases so far did.
    bool within_device = false;
    Acquired acquired = Acquired::kNothing;  // Before its latest access.
  };

  const ByteSet& operator[](Use use) const {
    return bytes[static_cast<size_t>(use)];
  }
  ByteSet& operator[](Use use) { return bytes[static_cast<size_t>(use)]; }

  // The instruction that used `byte` so, or null if none did. Of several that
  // reached across it, this is the one that began nearest to it.
  const Site* SiteOf(Use use, uint64_t byte) const {
    const Site* best = nullptr;
    for (const Site& site : sites) {
      if (site.use == use && site.hull.Overlaps({byte, byte + 1}) &&
          (best == nullptr || site.hull.begin > best->hull.begin)) {
        best = &site;
      }
    }
    return best;
  }

  std::shared_ptr<const Buffer> buffer;
  std::array<ByteSet, kUses> bytes;  // Offsets in the buffer.
  std::vector<Site> sites;
};

// One entry for each buffer, in order of their numbers. It stays valid after
// the launch and its module are gone.
using Footprint = std::vector<BufferFootprint>;

}  // namespace mgpu::sim

#endif  // MGPU_SIM_CHECK_SHADOW_FOOTPRINT_H_
