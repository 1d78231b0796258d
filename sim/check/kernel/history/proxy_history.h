// Finds accesses to a cluster's shared memory through the asynchronous proxy
// that follow a generic one, with no proxy fence between.

#ifndef MGPU_SIM_CHECK_KERNEL_HISTORY_PROXY_HISTORY_H_
#define MGPU_SIM_CHECK_KERNEL_HISTORY_PROXY_HISTORY_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/check/kernel/history/pattern.h"
#include "sim/check/kernel/history/proxy_fences.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/kernel/synchronization/thread_order.h"
#include "sim/kernel/observer.h"

namespace mgpu::sim::kernel {

class ProxyHistory {
 public:
  explicit ProxyHistory(const LaunchInfo& launch);

  // Whether the kernel uses the asynchronous proxy. If not, do not `Record`.
  bool needed() const { return chunks_per_block_ != 0; }
  void Clear();

  ProxyFences& fences() { return fences_; }
  // For an access by `order`'s block. Returns an earlier one that lacks a
  // fence, and a write rather than a read.
  std::optional<Conflict> Record(const Access& access,
                                 const AccessRecord& event,
                                 const Pattern& pattern,
                                 const ThreadOrder& order);

 private:
  // The latest generic accesses to the least that the other proxy can access.
  struct Chunk {
    std::optional<Conflict::Party> write;
    std::optional<Conflict::Party> read;
  };

  const uint32_t blocks_;
  uint32_t chunks_per_block_ = 0;
  std::vector<Chunk> chunks_;
  ProxyFences fences_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HISTORY_PROXY_HISTORY_H_
