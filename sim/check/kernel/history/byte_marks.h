// A quick proof that accesses to a buffer do not race.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_BYTE_MARKS_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_BYTE_MARKS_H_

#include <array>
#include <atomic>
#include <cstdint>

#include "sim/check/kernel/history/pattern.h"
#include "sim/check/shadow/arena.h"
#include "sim/check/shadow/line.h"
#include "sim/check/shadow/page_table.h"

namespace mgpu::sim::kernel {

// Two bits for each byte: it is untouched, read once, read again, or written.
// Lines that are marked whole take no room, nor does a page whose lines are all
// alike. Thread-safe.
class ByteMarks {
 private:
  struct Lines;

 public:
  // One worker's pages that are not in use.
  class Spares {
    friend class ByteMarks;
    Lines* first_ = nullptr;
  };
  enum class Change : uint8_t {
    kRead,       // Of bytes that nobody has written.
    kStore,      // Of bytes that nobody has touched.
    kOverwrite,  // Of bytes that the same threads alone have touched.
  };

  ByteMarks(uint64_t size, bool locking) : locking_(locking), pages_(size) {}

  // Returns whether the bytes were as `change` expects. The arena must outlive
  // the marks.
  bool Mark(Change change, const Pattern& pattern, Spares& spares,
            Arena& arena);

 private:
  struct Line {
    bool operator==(const Line&) const = default;

    // Applies the change, and returns the bytes that were not as it expects.
    template <Change kChange>
    LineMask Mark(LineMask mask);

    // A byte that is written is in both.
    LineMask once;
    LineMask again;
  };
  struct Lines {
    std::array<Line, kPageLines> lines;
    Lines* next_spare;
  };
  struct Page {
    std::atomic<bool> locked;
    uint64_t made;  // The lines that are in `own`.
    std::atomic<Lines*> own;
    // One of these two is empty, and the other has the rest of the lines.
    Line whole;  // With a bit for each line, and not for each byte.
    Line usual;
  };

  class Cursor;

  template <Change kChange>
  bool MarkAs(const Pattern& pattern, Spares& spares, Arena& arena);
  Page& PageAt(uint64_t index, Arena& arena) {
    return *GetOrMake(pages_.At(index, arena),
                      [&] { return arena.New<Page>(); });
  }
  void Prefetch(const Pattern& pattern, Arena& arena);

  const bool locking_;
  PageTable<Page> pages_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HISTORY_BYTE_MARKS_H_
