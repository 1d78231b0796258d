#include "sim/check/host/page_guard.h"

#include <sys/mman.h>
#include <unistd.h>

#include <utility>

namespace mgpu::sim::host {
namespace {

// Each separate range of pages takes two of the process's limited mappings.
constexpr uint64_t kMostRanges = 128;

uint64_t PageBytes() { return getpagesize(); }

ByteSet Without(ByteSet set, const ByteSet& other) {
  set.Remove(other);
  return set;
}

ByteSet WithFewRanges(const ByteSet& pages) {
  uint64_t ranges = 0;
  pages.ForEachRange([&](ByteRange /*range*/) { ++ranges; });
  return ranges <= kMostRanges ? pages : ByteSet(pages.Hull());
}

}  // namespace

PageGuard::PageGuard(const Buffer& buffer)
    : address_(buffer.address()),
      page_count_((buffer.size() - 1) / PageBytes() + 1) {}

void PageGuard::Add(const ByteSet& bytes, Use use) {
  const bool hides = use == Use::kWritten || use == Use::kReleased;
  if (!hides && use != Use::kRead) return;
  const uint64_t lines_per_page = PageBytes() / kLineBytes;
  ByteSet pages;
  uint64_t end = 0;
  for (const ByteSet::Run& run : bytes.runs()) {
    const uint64_t run_end = (run.end - 1) / lines_per_page + 1;
    if (std::exchange(end, run_end) != run_end) {
      pages.Add(ByteRange{run.begin / lines_per_page, run_end});
    }
  }
  touched_.unwritable.Add(pages);
  if (hides) touched_.unreadable.Add(pages);
}

PageGuard::Pages PageGuard::Wanted() const {
  if (!wants_faults()) return {};
  if (holds_ > 0) {
    const ByteSet all({0, page_count_});
    return {all, all};
  }
  Pages wanted{WithFewRanges(touched_.unwritable),
               WithFewRanges(touched_.unreadable)};
  wanted.unwritable.Add(wanted.unreadable);
  return wanted;
}

bool PageGuard::Apply() {
  const Pages old = std::exchange(applied_, Wanted());
  if (old == applied_) return true;
  const auto read_only = [](const Pages& pages) {
    return Without(pages.unwritable, pages.unreadable);
  };
  const bool opened = Protect(Without(old.unwritable, applied_.unwritable),
                              PROT_READ | PROT_WRITE);
  const bool limited =
      Protect(Without(read_only(applied_), read_only(old)), PROT_READ);
  const bool closed =
      Protect(Without(applied_.unreadable, old.unreadable), PROT_NONE);
  return opened && limited && closed;
}

void PageGuard::Open(uintptr_t address) const {
  const uint64_t page = PageOf(address);
  Protect(ByteSet({page, page + 1}), PROT_READ | PROT_WRITE);
}

void PageGuard::Close(uintptr_t address) const {
  const uint64_t page = PageOf(address);
  if (!applied_.unwritable.Contains(page)) return;
  Protect(ByteSet({page, page + 1}),
          applied_.unreadable.Contains(page) ? PROT_NONE : PROT_READ);
}

bool PageGuard::Covers(uintptr_t address) const {
  return PageOf(address) < page_count_;
}

uint64_t PageGuard::PageOf(uintptr_t address) const {
  return (address - address_) / PageBytes();
}

bool PageGuard::Protect(const ByteSet& pages, int protection) const {
  bool succeeded = true;
  pages.ForEachRange([&](ByteRange range) {
    void* const start =
        reinterpret_cast<void*>(address_ + range.begin * PageBytes());
    succeeded &= mprotect(start, range.size() * PageBytes(), protection) == 0;
  });
  return succeeded;
}

}  // namespace mgpu::sim::host
