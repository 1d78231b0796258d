// Unwritten bytes that were copied to an instrumented host, which may never
// look at them. They are judged when it does.

#ifndef MGPU_SIM_CHECK_ORDER_UNWRITTEN_DOWNLOADS_H_
#define MGPU_SIM_CHECK_ORDER_UNWRITTEN_DOWNLOADS_H_

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>

#include "runtime/backend.h"
#include "runtime/finding.h"
#include "sim/check/shadow/byte_set.h"
#include "sim/check/shadow/line.h"

namespace mgpu::sim::order {

struct UnwrittenDownload {
  ByteRange addresses;  // Of the whole copy, on the host.
  uint64_t offset = 0;  // Where it began in its source.
  ByteSet bytes;        // The unwritten offsets there, which hold the fill.
  Finding if_read;
  // For a host that takes the bytes in bulk, or unseen. Nothing for padding.
  std::optional<Finding> by_shape;
  std::function<void(Finding)> report;
};

class UnwrittenDownloads {
 public:
  void Add(UnwrittenDownload download);
  void OnHostAccess(const HostAccess& access);
  void OnExit();

  bool empty() const { return watched_.empty(); }
  // Calls `visit(addresses)` for the ranges whose accesses matter.
  void ForEachRange(const std::function<void(ByteRange)>& visit) const;

 private:
  struct Watched {
    ByteRange Range() const;
    bool HoldsFill(ByteRange offsets) const;
    // Returns whether there is nothing more to watch.
    bool Judge(const HostAccess& access);
    void JudgeUnseen();

    UnwrittenDownload download;
    uint64_t shift = 0;    // From an offset to its address.
    bool is_seen = false;  // The host has read some of the copy.
  };

  std::deque<Watched> watched_;
};

}  // namespace mgpu::sim::order

#endif  // MGPU_SIM_CHECK_ORDER_UNWRITTEN_DOWNLOADS_H_
