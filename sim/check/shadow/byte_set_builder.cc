#include "sim/check/shadow/byte_set_builder.h"

#include <algorithm>

namespace mgpu::sim {

void ByteSetBuilder::Add(ByteRange range, Arena& arena) {
  while (!range.empty()) {
    const uint64_t index = range.begin / kPageBytes;
    const ByteRange part{range.begin,
                         std::min(range.end, (index + 1) * kPageBytes)};
    range.begin = part.end;
    if (part.size() == kPageBytes) {
      GetOrMake(table_.At(index, arena), [] { return &whole_page_; });
    }
    if (Page* page = PartialPage(index, arena)) {
      ForEachLine(part, [page](uint64_t line, LineMask mask) {
        page->Add(line % kPageLines, mask);
      });
    }
  }
}

bool ByteSetBuilder::Contains(ByteRange range, Arena& arena) {
  LineMask missing = 0;
  ForEachLine(range, [&](uint64_t line, LineMask mask) {
    if (missing != 0) return;
    if (Page* page = PartialPage(line / kPageLines, arena)) {
      missing = mask & ~std::atomic_ref(page->lines[line % kPageLines])
                            .load(std::memory_order_relaxed);
    }
  });
  return missing == 0;
}

ByteSet ByteSetBuilder::Take(ByteRange hull) {
  ByteSet taken;
  table_.ForEach(hull, [&](uint64_t index, PageTable<Page>::Slot& slot) {
    const uint64_t first = index * kPageLines;
    Page* page = slot.load(std::memory_order_relaxed);
    if (page == &whole_page_) {
      taken.Append({first, first + kPageLines, kWholeLine});
      slot.store(nullptr, std::memory_order_relaxed);
      return;
    }
    LineMask any = 0;
    LineMask all = kWholeLine;
    for (LineMask mask : page->lines) {
      any |= mask;
      all &= mask;
    }
    if (any == 0) return;
    if (any == all) {
      taken.Append({first, first + kPageLines, all});
    } else {
      for (uint64_t line = 0, next = 0; line < kPageLines; line = next) {
        const LineMask mask = page->lines[line];
        while (next < kPageLines && page->lines[next] == mask) ++next;
        taken.Append({first + line, first + next, mask});
      }
    }
    page->lines = {};
  });
  return taken;
}

}  // namespace mgpu::sim
