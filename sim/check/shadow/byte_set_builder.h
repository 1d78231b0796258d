// Collects a set of a buffer's bytes from many threads, in any order.

#ifndef MGPU_SIM_CHECK_SHADOW_BYTE_SET_BUILDER_H_
#define MGPU_SIM_CHECK_SHADOW_BYTE_SET_BUILDER_H_

#include <array>
#include <atomic>
#include <cstdint>

#include "sim/check/shadow/arena.h"
#include "sim/check/shadow/byte_set.h"
#include "sim/check/shadow/line.h"
#include "sim/check/shadow/page_table.h"

namespace mgpu::sim {

// A sparse bitmap, in which a page that is added whole takes no room.
class ByteSetBuilder {
 public:
  explicit ByteSetBuilder(uint64_t buffer_size) : table_(buffer_size) {}

  // Thread-safe, given the thread's own arena, which must outlive the builder.
  void Add(ByteRange range, Arena& arena);
  void Add(uint64_t line, LineMask mask, Arena& arena) {
    if (Page* page = PartialPage(line / kPageLines, arena)) {
      page->Add(line % kPageLines, mask);
    }
  }

  // Comes some time before an `Add` that would miss the processor's cache.
  void Prefetch(uint64_t line, Arena& arena) {
    if (const Page* page = PartialPage(line / kPageLines, arena)) {
      PrefetchToWrite(&page->lines[line % kPageLines]);
    }
  }

  // Whether all of `range` was added. Thread-safe, as `Add` is.
  bool Contains(ByteRange range, Arena& arena);

  // Moves out what was added, which must lie within `hull`. Not thread-safe.
  ByteSet Take(ByteRange hull);

 private:
  struct Page {
    void Add(uint64_t line, LineMask mask) {
      const std::atomic_ref bits(lines[line]);
      if (mask == kWholeLine) {
        bits.store(mask, std::memory_order_relaxed);
      } else if ((mask & ~bits.load(std::memory_order_relaxed)) != 0) {
        bits.fetch_or(mask, std::memory_order_relaxed);
      }
    }

    uint64_t whole;  // Lines that are all there, whatever `lines` has.
    std::array<LineMask, kPageLines> lines;
  };

  // Null if the page is there whole.
  Page* PartialPage(uint64_t index, Arena& arena) {
    Page* page =
        GetOrMake(table_.At(index, arena), [&] { return arena.New<Page>(); });
    return page == &whole_page_ ? nullptr : page;
  }

  // Only its address is used.
  static inline Page whole_page_;

  PageTable<Page> table_;
};

}  // namespace mgpu::sim

#endif  // MGPU_SIM_CHECK_SHADOW_BYTE_SET_BUILDER_H_
