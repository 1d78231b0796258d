#include "sim/check/kernel/history/proxy_fences.h"

#include <cstddef>

#include "runtime/report/output.h"

namespace mgpu::sim::kernel {
namespace {

// An older fence counts as before all that is to come.
constexpr size_t kMostFences = 1024;

}  // namespace

void ProxyFences::Clear() {
  fences_.clear();
  forgotten_ = {};
}

const ThreadClock& ProxyFences::Add(ThreadOrder& order, const LaneMask& lanes) {
  if (fences_.size() == kMostFences) {
    forgotten_.Join(fences_.back().after);
    fences_.pop_back();
  }
  Fence& fence = fences_.emplace_front();
  fence.event.block = order.block();
  fence.event.time = order.now();
  fence.lanes = lanes;
  fence.after = order.Past(lanes);
  return fence.after;
}

bool ProxyFences::Lacking(const Conflict::Party& generic,
                          const ThreadOrder& order, uint32_t thread) const {
  if (!order.Before(generic.event, generic.thread, thread)) return false;
  for (const Fence& fence : fences_) {
    if (!fence.after.Knows(generic.event, generic.thread)) continue;
    if (order.BeforeAll(fence.event)) return false;
    bool before = false;
    fence.lanes.ForEach([&](uint32_t lane) {
      before = before || order.Before(fence.event, lane, thread);
    });
    if (before) return false;
  }
  if (!forgotten_.Knows(generic.event, generic.thread)) return true;
  NoteUnchecked(
      "the proxy fences of some accesses, because more than 1,024 fences have "
      "followed them");
  return false;
}

}  // namespace mgpu::sim::kernel
