// The part of a block's observer that finds what goes wrong although accesses
// are ordered, or outside them: a missing proxy fence, an early exit, a
// barrier's early use, a product's registers.

#ifndef MGPU_SIM_CHECK_KERNEL_HAZARD_OBSERVER_H_
#define MGPU_SIM_CHECK_KERNEL_HAZARD_OBSERVER_H_

#include <cstdint>

#include "sim/check/kernel/buffer_state.h"
#include "sim/check/kernel/cluster.h"
#include "sim/check/kernel/history/pattern.h"
#include "sim/check/kernel/launch_state.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/shadow/arena.h"
#include "sim/kernel/lanes.h"
#include "sim/kernel/observer.h"

namespace mgpu::sim::kernel {

class HazardObserver : public SyncObserver {
 public:
  void OnProxyFence(const LaneMask& lanes, ProxyFence fence) final;
  void OnRegisterHazard(const RegisterHazard& hazard) final {
    launch_.bugs.AddRegisterHazard(block_.order.block(), hazard);
  }
  void BeforeArrive(const SyncObject& object, const LaneMask& lanes,
                    uint32_t site) final;
  void OnBarrierAccess(const SyncObject& object, const LaneMask& lanes,
                       uint32_t site, bool initializes) final;
  void OnExit(const LaneMask& lanes) final;

 protected:
  HazardObserver(LaunchState& launch, ClusterState& cluster, uint32_t rank)
      : SyncObserver(cluster, rank), launch_(launch) {}

  void OnSharedAccess(const Access& access, const AccessRecord& event,
                      const Pattern& pattern) {
    if (cluster_.proxies.needed()) CheckProxy(access, event, pattern);
    if (access.rank != rank_) {
      NoteVisit(access, event, pattern);
    } else if (event.observes()) {
      cluster_.visits.OnPoll(rank_, pattern.hull);
    }
  }
  // For an asynchronous access to a buffer, once it has been recorded.
  void CheckBufferProxy(const Access& access, const AccessRecord& event,
                        const Pattern& pattern, BufferState& buffer,
                        Arena& arena);

  LaunchState& launch_;

 private:
  void CheckProxy(const Access& access, const AccessRecord& event,
                  const Pattern& pattern);
  void NoteVisit(const Access& access, const AccessRecord& event,
                 const Pattern& pattern);
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_HAZARD_OBSERVER_H_
