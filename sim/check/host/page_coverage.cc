#include "sim/check/host/page_coverage.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

namespace mgpu::sim::host {
namespace {

// Calls `whole(pages)` for the ranges of pages that `bytes` fills, and
// `part(page, bytes_on_it)` for the other pages that it touches.
template <typename Whole, typename Part>
void SplitAtPages(const ByteSet& bytes, Whole whole, Part part) {
  const uint64_t lines = getpagesize() / kLineBytes;
  uint64_t open_page = 0;
  ByteSet open;
  for (ByteSet::Run run : bytes.runs()) {
    while (run.begin < run.end) {
      const uint64_t page = run.begin / lines;
      if (page != open_page && !open.empty()) {
        part(open_page, std::exchange(open, {}));
      }
      open_page = page;
      uint64_t end = std::min(run.end, (page + 1) * lines);
      if (run.mask == kWholeLine && end - run.begin == lines) {
        whole(ByteRange{page, run.end / lines});
        end = run.end / lines * lines;
      } else {
        open.Append({run.begin, end, run.mask});
      }
      run.begin = end;
    }
  }
  if (!open.empty()) part(open_page, open);
}

}  // namespace

void PageCoverage::Add(const ByteSet& bytes) {
  const auto fill = [&](ByteRange pages) {
    DropParts(pages);
    full_.Add(pages);
  };
  SplitAtPages(bytes, fill, [&](uint64_t page, const ByteSet& added) {
    if (full_.Contains(page)) return;
    ByteSet& part = parts_[page];
    part.Add(added);
    if (part == BytesOf(page)) fill({page, page + 1});
  });
}

void PageCoverage::Remove(const ByteSet& bytes) {
  const auto empty = [&](ByteRange pages) {
    DropParts(pages);
    full_.Remove(pages);
  };
  SplitAtPages(bytes, empty, [&](uint64_t page, const ByteSet& removed) {
    ByteSet& part = parts_[page];
    if (full_.Contains(page)) {
      full_.Remove(ByteRange{page, page + 1});
      part = BytesOf(page);
    }
    part.Remove(removed);
    if (part.empty()) parts_.erase(page);
  });
}

ByteSet PageCoverage::BytesOf(uint64_t page) const {
  const uint64_t size = getpagesize();
  return ByteSet({page * size, std::min((page + 1) * size, buffer_size_)});
}

void PageCoverage::DropParts(ByteRange pages) {
  parts_.erase(parts_.lower_bound(pages.begin), parts_.lower_bound(pages.end));
}

}  // namespace mgpu::sim::host
