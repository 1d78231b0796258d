// Tells what a history would have kept of a log that is walked newest first.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_LATER_ACCESSES_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_LATER_ACCESSES_H_

#include <array>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "sim/check/kernel/history/line_history.h"
#include "sim/check/kernel/history/pattern.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/shadow/line.h"
#include "sim/check/shadow/page_table.h"

namespace mgpu::sim::kernel {

// A plain store takes the place of earlier ones, since a log has no race. And
// an atomic read that is used takes the place of earlier atomic writes.
class LaterAccesses {
 public:
  explicit LaterAccesses(uint64_t lines) : pages_(lines / kPageLines + 1) {}

  // Adds an access. Returns what is left of it.
  const std::vector<std::pair<uint64_t, LineAccess>>& Add(
      const AccessRecord& event, const Pattern& pattern);
  // Adds an atomic access. Returns whether later ones observed all its bytes.
  bool AddAtomic(const AccessRecord& event, const Pattern& pattern);

 private:
  struct Masks {
    LineMask stored = 0;
    LineMask observed = 0;
  };
  using Page = std::array<Masks, kPageLines>;

  Masks& At(uint64_t line) {
    std::unique_ptr<Page>& page = pages_[line / kPageLines];
    if (!page) page = std::make_unique<Page>();
    return (*page)[line % kPageLines];
  }

  std::vector<std::unique_ptr<Page>> pages_;
  std::vector<std::pair<uint64_t, LineAccess>> left_;  // With their lines.
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HISTORY_LATER_ACCESSES_H_
