// The copies to pageable memory that only the driver has waited for.

#ifndef MGPU_SIM_CHECK_HOST_PAGEABLE_DOWNLOADS_H_
#define MGPU_SIM_CHECK_HOST_PAGEABLE_DOWNLOADS_H_

#include <cstdint>
#include <map>
#include <memory>

#include "sim/check/order/access.h"
#include "sim/check/order/order_checker.h"
#include "sim/check/shadow/byte_set.h"
#include "sim/stream/operation.h"

namespace mgpu::sim::host {

// Under rule V1 such a copy ends with its call, which no vendor promises. So a
// read of its result gets a warning until the program next waits for anything.
// Not thread-safe.
class PageableDownloads {
 public:
  explicit PageableDownloads(order::OrderChecker& order) : order_(order) {}

  void OnQueued(const std::shared_ptr<const order::TrackedOperation>& tracked,
                const Operation& operation);
  void OnHostWaited();
  void OnHostAccess(const HostAccess& access);

  // Spans the addresses that are watched.
  ByteRange hull() const { return hull_; }

 private:
  struct Download {
    uint64_t begin = 0;
    std::shared_ptr<const order::TrackedOperation> copy;
  };

  void Drop(ByteRange addresses);

  order::OrderChecker& order_;
  std::map<uint64_t, Download> by_end_;  // No two overlap.
  ByteRange hull_;
  uint64_t latest_call_ = 0;
};

}  // namespace mgpu::sim::host

#endif  // MGPU_SIM_CHECK_HOST_PAGEABLE_DOWNLOADS_H_
