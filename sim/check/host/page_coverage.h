// The pages of a buffer that a changing set of bytes fills.

#ifndef MGPU_SIM_CHECK_HOST_PAGE_COVERAGE_H_
#define MGPU_SIM_CHECK_HOST_PAGE_COVERAGE_H_

#include <cstdint>
#include <map>

#include "sim/check/shadow/byte_set.h"

namespace mgpu::sim::host {

// Bytes are kept page by page, so a change costs only as much as the pages that
// it touches, however ragged the others are.
class PageCoverage {
 public:
  explicit PageCoverage(uint64_t buffer_size) : buffer_size_(buffer_size) {}

  void Add(const ByteSet& bytes);
  void Remove(const ByteSet& bytes);

  // Their numbers, counted from the buffer's first. The last one is full with
  // all of the buffer's bytes on it, since no correct program touches the rest.
  const ByteSet& pages() const { return full_; }

 private:
  ByteSet BytesOf(uint64_t page) const;
  void DropParts(ByteRange pages);

  uint64_t buffer_size_;
  ByteSet full_;
  std::map<uint64_t, ByteSet> parts_;  // Of the pages that are not full.
};

}  // namespace mgpu::sim::host

#endif  // MGPU_SIM_CHECK_HOST_PAGE_COVERAGE_H_
