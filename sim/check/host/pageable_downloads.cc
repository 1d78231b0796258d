#include "sim/check/host/pageable_downloads.h"

#include <algorithm>

#include "runtime/call.h"

namespace mgpu::sim::host {

void PageableDownloads::OnQueued(
    const std::shared_ptr<const order::TrackedOperation>& tracked,
    const Operation& operation) {
  if (!tracked->copies) return;
  const StridedAccess& write = operation.accesses.back();
  if (!write.ends_with_call) return;
  const ByteRange addresses = order::OffsetsOf(write.first_row);
  Drop(addresses);
  latest_call_ = operation.call.number;
  // A copy from host to host is promised to end with its call.
  if (operation.accesses.front().first_row.on_host()) return;
  by_end_[addresses.end] = {addresses.begin, tracked};
  hull_ = hull_.Hull(addresses);
}

void PageableDownloads::OnHostWaited() {
  if (CurrentCall().number == latest_call_) return;  // The driver's own wait.
  by_end_.clear();
  hull_ = {};
}

void PageableDownloads::OnHostAccess(const HostAccess& access) {
  const ByteRange addresses{access.address, access.address + access.bytes};
  const auto first = by_end_.upper_bound(addresses.begin);
  if (first == by_end_.end() || first->second.begin >= addresses.end) return;
  // After a write the memory may hold something else altogether.
  if (!access.is_write) {
    order_.ReportEarlyRead(first->second.copy,
                           {std::max(addresses.begin, first->second.begin),
                            std::min(addresses.end, first->first)},
                           access.return_address);
  }
  Drop(addresses);
}

void PageableDownloads::Drop(ByteRange addresses) {
  auto next = by_end_.upper_bound(addresses.begin);
  while (next != by_end_.end() && next->second.begin < addresses.end) {
    next = by_end_.erase(next);
  }
  if (by_end_.empty()) hull_ = {};
}

}  // namespace mgpu::sim::host
