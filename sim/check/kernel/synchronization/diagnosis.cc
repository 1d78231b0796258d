#include "sim/check/kernel/synchronization/diagnosis.h"

#include "sim/check/kernel/synchronization/message.h"

namespace mgpu::sim::kernel {

Diagnosis Diagnose(const Conflict& conflict, const ThreadOrder& order,
                   bool read_flag) {
  using enum Diagnosis::Lack;
  const auto& [earlier, actor] = conflict.earlier;
  const auto& [later, thread] = conflict.later;
  const Reach distance = order.DistanceTo(earlier.block);
  if (later.manner().role == Manner::Role::kReadOnly) {
    return {kCoherentLoad, distance};
  }
  const bool atomics = IsAtomic(earlier.mode()) && IsAtomic(later.mode());
  const Unacquired met = order.UnacquiredBy(thread);
  const bool released = met.Within(Reach::kDevice).Knows(earlier, actor);
  // Atomics that a flag was meant to order need no wider scope.
  if (atomics && !earlier.manner().Reaches(later.manner(), distance) &&
      (!released || later.observes())) {
    return {kAtomicScope, distance};
  }
  if (order.InStep(earlier, actor, thread)) {
    return {kWaveBarrier, distance, true};
  }
  const bool in_effect = met.in_effect.Knows(earlier, actor);
  if (released) {
    // An atomic or volatile access meets no stale copy in a cache.
    return {kAcquire, distance, in_effect || IsAtomic(later.mode())};
  }
  if (met.unreached.Knows(earlier, actor)) {
    return {kReleaseScope, distance, in_effect};
  }
  if (atomics && !earlier.manner().FitsSize(later.manner())) {
    return {kOneSize, distance, true};
  }
  const bool one_wave =
      distance == Reach::kBlock &&
      order.width().WaveOf(actor) == order.width().WaveOf(thread);
  if (atomics) return {kAtomicity, distance, one_wave};
  return {read_flag && distance != Reach::kBlock ? kRelease : kOrder, distance};
}

}  // namespace mgpu::sim::kernel
