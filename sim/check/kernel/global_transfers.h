// The global side of one cluster's asynchronous copies, from issue to wait.

#ifndef MGPU_SIM_CHECK_KERNEL_GLOBAL_TRANSFERS_H_
#define MGPU_SIM_CHECK_KERNEL_GLOBAL_TRANSFERS_H_

#include <functional>
#include <optional>
#include <vector>

#include "sim/check/kernel/buffer_state.h"
#include "sim/check/kernel/history/buffer_transfers.h"
#include "sim/check/kernel/history/in_flight.h"
#include "sim/check/kernel/launch_state.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/kernel/synchronization/thread_order.h"
#include "sim/kernel/lanes.h"

namespace mgpu::sim::kernel {

// A write goes to its buffer's `BufferTransfers` at once. Reads are many, and
// seldom meet a write, so they go there only when one may be ordered after
// their issue: when the cluster writes that buffer, or any flag. Other writes
// race with the issue itself, which the buffer's history has.
class GlobalTransfers {
 public:
  using Ended = std::function<bool(const AsyncAccess&)>;

  // For another cluster. What nobody waited for stays with its buffer.
  void Clear();
  void OnResume(Worker& worker) { worker_ = &worker; }

  void Add(BufferState& buffer, const AsyncAccess& access);
  // As `InFlight::Split`. Only reads come in runs.
  void Split(const LaneMask& lanes) {
    SplitRuns(reads_, [&](const Transfer& run) { return run.IsCutBy(lanes); });
  }
  // Comes before the check of each of the cluster's accesses to a buffer.
  void BeforeAccess(const BufferState& buffer, Mode mode) {
    if (!private_sources_.empty() && Writes(mode)) BeforeWrite(buffer, mode);
  }

  // The bytes and events must not be changed.
  void ForEachRead(const std::function<void(AsyncAccess&)>& visit);
  // As `ClusterState::EndTransfers`.
  bool EndReads(const Ended& ended, Time now, const ThreadOrder* engine) {
    return End(reads_, ended, now, engine);
  }
  void EndWrites(const Ended& ended, Time now) {
    End(writes_, ended, now, nullptr);
  }

 private:
  struct Transfer : AsyncAccess {
    BufferState* buffer = nullptr;
    std::optional<BufferTransfers::Handle> handle;
  };

  void BeforeWrite(const BufferState& buffer, Mode mode);
  bool End(std::vector<Transfer>& transfers, const Ended& ended, Time now,
           const ThreadOrder* engine);

  Worker* worker_ = nullptr;
  std::vector<Transfer> reads_;
  std::vector<Transfer> writes_;
  std::vector<const BufferState*> private_sources_;  // Of reads with no handle.
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_GLOBAL_TRANSFERS_H_
