#include "sim/check/kernel/history/byte_marks.h"

#include <new>
#include <utility>

#include "sim/check/kernel/history/page_lock.h"

namespace mgpu::sim::kernel {

template <ByteMarks::Change kChange>
LineMask ByteMarks::Line::Mark(LineMask mask) {
  if (kChange == Change::kRead) {
    const LineMask written = once & again & mask;
    const LineMask touched = (once | again) & mask;
    once = ((once | mask) & ~touched) | written;
    again |= touched;
    return written;
  }
  const LineMask taken =
      mask & (kChange == Change::kStore ? once | again : again & ~once);
  once |= mask;
  again |= mask;
  return taken;
}

// Has one page at hand, and its lock.
class ByteMarks::Cursor {
 public:
  Cursor(ByteMarks& marks, Spares& spares, Arena& arena, bool shrinks)
      : marks_(marks), spares_(spares), arena_(arena), shrinks_(shrinks) {}
  Cursor(const Cursor&) = delete;
  Cursor& operator=(const Cursor&) = delete;
  ~Cursor() { Leave(); }

  template <Change kChange>
  LineMask Mark(uint64_t line, LineMask mask) {
    if (line / kPageLines != index_) Enter(line / kPageLines);
    const uint64_t bit = uint64_t{1} << line % kPageLines;
    if (mask == kWholeLine && (made_ & bit) == 0 && !has_usual_) {
      return whole_.Mark<kChange>(bit);
    }
    if (lines_ == nullptr) TakeLines();
    Line marks = At(line % kPageLines);
    const LineMask unexpected = marks.Mark<kChange>(mask);
    Line& place = lines_->lines[line % kPageLines];
    place.once = marks.once;
    place.again = marks.again;
    made_ |= bit;
    return unexpected;
  }

 private:
  Line At(uint64_t index) const {
    if ((made_ >> index & 1) != 0) return lines_->lines[index];
    if (has_usual_) return page_->usual;
    return {-(whole_.once >> index & 1), -(whole_.again >> index & 1)};
  }

  void Enter(uint64_t index) {
    Leave();
    index_ = index;
    page_ = &marks_.PageAt(index, arena_);
    if (marks_.locking_) lock_.MoveTo(page_->locked);
    made_ = page_->made;
    lines_ = page_->own.load(std::memory_order_relaxed);
    whole_ = {page_->whole.once, page_->whole.again};
    has_usual_ = (page_->usual.once | page_->usual.again) != 0;
  }

  void TakeLines() {
    Lines*& spare = spares_.first_;
    lines_ = spare != nullptr ? std::exchange(spare, spare->next_spare)
                              : new (arena_.Allocate(sizeof(Lines))) Lines;
    page_->own.store(lines_, std::memory_order_relaxed);
  }

  void Leave() {
    if (page_ == nullptr) return;
    page_->made = made_;
    page_->whole.once = whole_.once;
    page_->whole.again = whole_.again;
    if (!shrinks_ || made_ == 0 ||
        (made_ | whole_.once | whole_.again) != ~uint64_t{0}) {
      return;
    }
    const Line last = At(kPageLines - 1);
    for (uint64_t index = 0; index < kPageLines - 1; ++index) {
      if (At(index) != last) return;
    }
    const bool is_whole = last == Line{-(last.once & 1), -(last.again & 1)};
    page_->whole = is_whole ? last : Line{};
    page_->usual = is_whole ? Line{} : last;
    page_->made = 0;
    page_->own.store(nullptr, std::memory_order_relaxed);
    lines_->next_spare = std::exchange(spares_.first_, lines_);
  }

  ByteMarks& marks_;
  Spares& spares_;
  Arena& arena_;
  const bool shrinks_;
  PageLock lock_;
  uint64_t index_ = UINT64_MAX;
  Page* page_ = nullptr;
  Lines* lines_ = nullptr;
  uint64_t made_ = 0;
  Line whole_ = {};
  bool has_usual_ = false;
};

template <ByteMarks::Change kChange>
[[gnu::flatten]] bool ByteMarks::MarkAs(const Pattern& pattern, Spares& spares,
                                        Arena& arena) {
  const bool scattered =
      pattern.HasOffsets() || (!pattern.tiles.empty() &&
                               pattern.tiles[0].stride >= int64_t{kPageBytes});
  if (scattered && pattern.IsFarFlung()) Prefetch(pattern, arena);
  // Scattered accesses would look at a page far more often than they fill one.
  Cursor cursor(*this, spares, arena, /*shrinks=*/!scattered);
  LineMask unexpected = 0;
  pattern.ForEachTouch([&](uint64_t line, LineMask mask, Owners /*owners*/) {
    unexpected |= cursor.Mark<kChange>(line, mask);
  });
  return unexpected == 0;
}

bool ByteMarks::Mark(Change change, const Pattern& pattern, Spares& spares,
                     Arena& arena) {
  switch (change) {
    case Change::kRead:
      return MarkAs<Change::kRead>(pattern, spares, arena);
    case Change::kStore:
      return MarkAs<Change::kStore>(pattern, spares, arena);
    default:
      return MarkAs<Change::kOverwrite>(pattern, spares, arena);
  }
}

// A lock makes the processor wait for one miss of its cache before the next.
void ByteMarks::Prefetch(const Pattern& pattern, Arena& arena) {
  pattern.ForEachThread([&](uint64_t offset, uint32_t /*thread*/) {
    const Page& page = PageAt(offset / kPageBytes, arena);
    PrefetchToWrite(&page);
    if (const Lines* lines = page.own.load(std::memory_order_relaxed)) {
      PrefetchToWrite(&lines->lines[offset / kLineBytes % kPageLines]);
    }
  });
}

}  // namespace mgpu::sim::kernel
