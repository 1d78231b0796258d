#include "sim/check/kernel/history/shared_writes.h"

#include <span>

namespace mgpu::sim::kernel {

SharedWrites::SharedWrites(const LaunchInfo& launch, const SharedLayout& layout)
    : layout_(layout), unwritten_(layout.lines()) {
  const auto add = [&](ByteRange range) {
    range.end = std::min<uint64_t>(range.end, launch.shared_end);
    if (range.empty()) return;
    ForEachLine(
        range, [&](uint64_t line, LineMask mask) { unwritten_[line] |= mask; });
  };
  for (const SharedVariable& variable : launch.kernel->shared_variables) {
    // Library code reads the driver's reserved region without writing it first.
    if (variable.name.starts_with("%reserved")) continue;
    add({variable.address, uint64_t{variable.address} + variable.size});
  }
  add({launch.kernel->dynamic_shared_address, launch.shared_end});
}

[[gnu::flatten]] void SharedWrites::Mark(const Pattern& pattern) {
  pattern.ForEachTouch([&](uint64_t line, LineMask mask, Owners /*owners*/) {
    unwritten_[line] &= ~mask;
  });
}

bool SharedWrites::FindUnwritten(const Pattern& pattern) {
  const uint32_t count = layout_.region_lines();
  for (uint32_t region : SetBits(layout_.RegionsOf(pattern.hull) & ~whole_)) {
    LineMask any = 0;
    for (LineMask mask : std::span(&unwritten_[region * count], count)) {
      any |= mask;
    }
    if (any == 0) whole_ |= Regions{1} << region;
  }
  if (IsKnownWritten(pattern)) return false;
  LineMask found = 0;
  pattern.ForEachTouch([&](uint64_t line, LineMask mask, Owners /*owners*/) {
    found |= mask & unwritten_[line];
  });
  return found != 0;
}

}  // namespace mgpu::sim::kernel
