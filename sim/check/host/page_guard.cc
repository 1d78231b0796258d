#include "sim/check/host/page_guard.h"

#include <sys/mman.h>
#include <unistd.h>

#include <utility>

#include "runtime/report/output.h"

namespace mgpu::sim::host {
namespace {

// Of each kind of protection, in one buffer.
constexpr size_t kMostRanges = 256;

uint64_t PageBytes() { return getpagesize(); }

// The pages that hold any of `bytes`, which is not empty.
ByteRange PagesOf(ByteRange bytes) {
  return {bytes.begin / PageBytes(), (bytes.end - 1) / PageBytes() + 1};
}

ByteSet Without(ByteSet set, const ByteSet& other) {
  set.Remove(other);
  return set;
}

// Adds the number of ranges that it keeps to `total`.
ByteSet FirstRanges(const ByteSet& pages, size_t& total) {
  size_t kept = 0;
  uint64_t end = 0;
  pages.ForEachRange([&](ByteRange range) {
    if (kept == kMostRanges) {
      NoteUnchecked(
          "uninstrumented accesses to the later pages of a host-shared buffer, "
          "because more than 256 ranges of its pages need protection");
      return;
    }
    ++kept;
    end = range.end;
  });
  total += kept;
  return pages.Intersection(ByteSet({0, end}));
}

}  // namespace

PageGuard::PageGuard(const Buffer& buffer)
    : buffer_(buffer),
      page_count_(PagesOf({0, buffer.size()}).end),
      used_(buffer.size()),
      written_(buffer.size()) {}

void PageGuard::Add(const ByteSet& bytes, Use use) {
  if (bytes.empty() || (use != Use::kRead && use != Use::kWritten)) return;
  used_.Add(bytes);
  if (use == Use::kWritten) written_.Add(bytes);
}

void PageGuard::Apply() {
  ranges_ = 0;
  const ByteSet was_inaccessible =
      std::exchange(inaccessible_, FirstRanges(written_.pages(), ranges_));
  const ByteSet was_read_only = std::exchange(
      read_only_, FirstRanges(Without(used_.pages(), inaccessible_), ranges_));
  ByteSet opened = was_inaccessible;
  opened.Add(was_read_only);
  opened.Remove(inaccessible_);
  opened.Remove(read_only_);
  if (!Protect(opened, PROT_READ | PROT_WRITE) ||
      !Protect(Without(read_only_, was_read_only), PROT_READ) ||
      !Protect(Without(inaccessible_, was_inaccessible), PROT_NONE)) {
    Open();  // This gives some mappings back.
    NoteUnchecked(
        "uninstrumented accesses to a host-shared buffer, because the process "
        "has no memory mappings left to protect it with");
  }
}

void PageGuard::Open() {
  Clear();
  was_opened_ = true;
  read_only_ = inaccessible_ = {};
  ranges_ = 0;
  Protect(ByteSet({0, page_count_}), PROT_READ | PROT_WRITE);
}

void PageGuard::Close() const { Protect(ByteSet({0, page_count_}), PROT_NONE); }

bool PageGuard::Covers(uintptr_t address) const {
  return (address - buffer_.address()) / PageBytes() < page_count_;
}

bool PageGuard::Stops(ByteRange addresses, bool is_write) const {
  const ByteRange pages = PagesOf(
      {addresses.begin - buffer_.address(), addresses.end - buffer_.address()});
  return inaccessible_.Intersects(pages) ||
         (is_write && read_only_.Intersects(pages));
}

bool PageGuard::Protect(const ByteSet& pages, int protection) const {
  bool succeeded = true;
  pages.ForEachRange([&](ByteRange range) {
    void* const start =
        reinterpret_cast<void*>(buffer_.address() + range.begin * PageBytes());
    succeeded &= mprotect(start, range.size() * PageBytes(), protection) == 0;
  });
  return succeeded;
}

}  // namespace mgpu::sim::host
