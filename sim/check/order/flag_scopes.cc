#include "sim/check/order/flag_scopes.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "sim/check/order/messages.h"

namespace mgpu::sim::order {
namespace {

using Site = BufferFootprint::Site;

// Those of its bytes that no instruction touched after such an acquire.
ByteSet Lacking(const Touch& touch, Acquired acquired) {
  ByteSet bytes = touch.bytes();
  for (const Site& site : touch.access->footprint.sites) {
    if (site.use == touch.use && site.acquired >= acquired) {
      bytes.Remove(site.hull);
    }
  }
  return bytes;
}

}  // namespace

bool ReleasesToSystem(const BufferFootprint& part) {
  bool narrow = false;
  for (const Site& site : part.sites) {
    if (site.use != Use::kReleased) continue;
    if (!site.within_device) return true;
    narrow = true;
  }
  return !narrow;
}

void FlagScopes::OnFlag(const TrackedOperation& kernel,
                        const BufferAccess* writer) {
  if (!kernel.is_kernel()) return;
  Reader& reader =
      readers_.try_emplace(kernel.id, Reader{kernel.clock}).first->second;
  if (writer == nullptr || writer->by_host()) return;
  const TrackedOperation& other = *writer->operation;
  if (other.is_kernel() && other.device != kernel.device) {
    reader.reached[other.id] |= ReleasesToSystem(writer->footprint);
  } else {
    reader.needed = Acquired::kFromDevice;
  }
}

void FlagScopes::Check(const std::shared_ptr<const BufferAccess>& access) {
  const auto reader = readers_.find(access->operation->id);
  if (reader == readers_.end()) return;
  for (const auto& [use, earlier_use] :
       {std::pair(Use::kRead, Use::kWritten),
        std::pair(Use::kRead, Use::kAtomicWritten),
        std::pair(Use::kWritten, Use::kWritten),
        std::pair(Use::kWritten, Use::kRead)}) {
    if (Check(reader->second, {access, use}, earlier_use)) return;
  }
}

bool FlagScopes::Check(const Reader& reader, const Touch& touch,
                       Use earlier_use) {
  const BufferAccess& access = *touch.access;
  const bool all_reached = std::ranges::all_of(
      reader.reached, [](const auto& writer) { return writer.second; });
  const ByteSet unacquired = Lacking(touch, reader.needed);
  const ByteSet& bytes = all_reached ? unacquired : touch.bytes();
  if (bytes.empty()) return false;
  for (const Touch& earlier : history_.Unordered(
           access.buffer(), earlier_use, bytes, reader.start, SIZE_MAX)) {
    const BufferAccess& other = *earlier.access;
    // What nothing orders is an ordinary race, and a flag is not its own data.
    if (other.operation == access.operation ||
        !chains_.HappensBefore(other.epoch, access.clock) ||
        access.footprint[Use::kAtomicRead].Intersects(earlier.bytes())) {
      continue;
    }
    const auto writer = other.by_host()
                            ? reader.reached.end()
                            : reader.reached.find(other.operation->id);
    if (writer != reader.reached.end() && !writer->second) {
      findings_.Report(NarrowReleaseFinding(earlier, touch));
      return true;
    }
    if (!unacquired.Intersects(earlier.bytes())) continue;
    Finding finding = MissingAcquireFinding(
        earlier, touch, reader.needed == Acquired::kFromSystem);
    // A store cannot pass the branch that awaits the flag, and NVIDIA's own
    // code takes a barrier for an acquire.
    const BufferFootprint::Site* site = access.footprint.SiteOf(
        touch.use, unacquired.Intersection(earlier.bytes()).Hull().begin);
    if (touch.writes() ||
        (site != nullptr && site->acquired == Acquired::kByBarrier)) {
      finding.severity = Severity::kWarning;
    }
    findings_.Report(finding);
    return true;
  }
  return false;
}

}  // namespace mgpu::sim::order
