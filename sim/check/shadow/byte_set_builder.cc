#include "sim/check/shadow/byte_set_builder.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <span>
#include <utility>

namespace mgpu::sim {
namespace {

// Lines are skipped in groups of this many, so a page with few costs little.
constexpr size_t kGroupLines = 8;
// Fewer are quicker to store than to add to `Page::whole`.
constexpr uint64_t kFewLines = 4;

void AppendGroup(uint64_t first, std::span<const LineMask, kGroupLines> lines,
                 ByteSet& to) {
  LineMask any = 0;
  LineMask all = kWholeLine;
#pragma GCC unroll 8
  for (const LineMask mask : lines) {
    any |= mask;
    all &= mask;
  }
  if (any == 0) return;
  if (any == all) {
    to.Append({first, first + kGroupLines, all});
  } else {
    for (size_t i = 0; i < kGroupLines; ++i) {
      to.Append({first + i, first + i + 1, lines[i]});
    }
  }
}

}  // namespace

void ByteSetBuilder::Add(ByteRange range, Arena& arena) {
  while (!range.empty()) {
    const uint64_t index = range.begin / kPageBytes;
    const ByteRange part{range.begin,
                         std::min(range.end, (index + 1) * kPageBytes)};
    range.begin = part.end;
    if (part.size() == kPageBytes) {
      GetOrMake(table_.At(index, arena), [] { return &whole_page_; });
    }
    Page* page = PartialPage(index, arena);
    if (page == nullptr) continue;
    const auto add = [page](uint64_t line, LineMask mask) {
      page->Add(line % kPageLines, mask);
    };
    // The whole lines.
    const uint64_t first = (part.begin + kLineBytes - 1) / kLineBytes;
    const uint64_t end = part.end / kLineBytes;
    if (end < first + kFewLines) {
      ForEachLine(part, add);
      continue;
    }
    std::atomic_ref(page->whole)
        .fetch_or(FirstBytes(end - first) << first % kPageLines,
                  std::memory_order_relaxed);
    for (const ByteRange rest : {ByteRange{part.begin, first * kLineBytes},
                                 ByteRange{end * kLineBytes, part.end}}) {
      if (!rest.empty()) ForEachLine(rest, add);
    }
  }
}

bool ByteSetBuilder::Contains(ByteRange range, Arena& arena) {
  LineMask missing = 0;
  ForEachLine(range, [&](uint64_t line, LineMask mask) {
    if (missing != 0) return;
    Page* page = PartialPage(line / kPageLines, arena);
    if (page != nullptr &&
        (std::atomic_ref(page->whole).load(std::memory_order_relaxed) >>
             line % kPageLines &
         1) == 0) {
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
    const uint64_t whole = std::exchange(page->whole, 0);
    for (uint64_t line = 0; line < kPageLines;) {
      const uint64_t ahead = whole >> line;
      const auto rest = std::span(page->lines).subspan(line);
      if (const uint64_t count = std::countr_one(ahead); count != 0) {
        taken.Append({first + line, first + line + count, kWholeLine});
        line += count;
      } else if (rest.size() >= kGroupLines &&
                 ahead % (1 << kGroupLines) == 0) {
        AppendGroup(first + line, rest.first<kGroupLines>(), taken);
        line += kGroupLines;
      } else {
        taken.Append({first + line, first + line + 1, rest.front()});
        ++line;
      }
    }
    page->lines = {};
  });
  return taken;
}

}  // namespace mgpu::sim
