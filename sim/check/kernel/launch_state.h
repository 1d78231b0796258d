// What the checkers of a launch's blocks share.

#ifndef MGPU_SIM_CHECK_KERNEL_LAUNCH_STATE_H_
#define MGPU_SIM_CHECK_KERNEL_LAUNCH_STATE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "runtime/call.h"
#include "runtime/finding.h"
#include "sim/check/kernel/buffer_state.h"
#include "sim/check/kernel/external_order.h"
#include "sim/check/kernel/footprint_recorder.h"
#include "sim/check/kernel/history/pattern_builder.h"
#include "sim/check/kernel/history/proxy_fences.h"
#include "sim/check/kernel/pending_stores.h"
#include "sim/check/kernel/reports/bug_list.h"
#include "sim/check/kernel/reports/unwritten_list.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/check/kernel/uses/racing_loads.h"
#include "sim/check/shadow/arena.h"
#include "sim/kernel/observer.h"

namespace mgpu::sim::kernel {

// What one of the launch's workers uses without a lock.
struct Worker {
  Worker(uint32_t index, const LaunchInfo& launch, BufferStates& buffers,
         FlagTraffic& traffic)
      : number(index),
        footprint(buffers, traffic, arena),
        patterns(launch.block) {}

  const uint32_t number;
  Arena arena;
  FootprintRecorder footprint;
  std::vector<Conflict> conflicts;  // Of the access at hand.
  PatternBuilder patterns;
};

struct LaunchState {
  LaunchState(LaunchInfo launch, const Call& made_by, FindingSink& sink,
              const std::function<void()>& before_release)
      : info(std::move(launch)),
        call(made_by),
        before_release_to_host(before_release),
        bugs(info, call, sink),
        unwritten(info),
        buffers(info.workers),
        stores(info.workers),
        workers(info.workers) {
    if (info.kernel->uses) racing_loads.emplace(info, bugs);
  }

  // For that worker's thread alone.
  Worker& WorkerAt(uint32_t number) {
    std::unique_ptr<Worker>& worker = workers[number];
    if (!worker) {
      worker = std::make_unique<Worker>(number, info, buffers, traffic);
    }
    return *worker;
  }

  const LaunchInfo info;
  const Call call;
  const std::function<void()>& before_release_to_host;
  BugList bugs;
  UnwrittenList unwritten;
  std::optional<RacingLoads> racing_loads;  // If a load may be discarded.
  BufferStates buffers;
  FlagTraffic traffic;
  ExternalOrder external_order;
  PendingStores stores;
  FencedAccesses proxy_fenced;  // For the asynchronous proxy, in global memory.
  FencedAccesses map_released;  // For the proxy of tensor maps.
  std::vector<std::unique_ptr<Worker>> workers;  // Null until they run a block.
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_LAUNCH_STATE_H_
