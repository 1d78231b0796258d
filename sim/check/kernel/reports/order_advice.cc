#include "sim/check/kernel/reports/order_advice.h"

#include <string_view>

#include "support/format.h"

namespace mgpu::sim::kernel {
namespace {

std::string_view Scope(Reach reach) {
  if (reach == Reach::kBlock) return "block";
  return reach == Reach::kCluster ? "cluster" : "device";
}

std::string_view Fence(Reach reach) {
  if (reach == Reach::kBlock) return "__threadfence_block";
  return reach == Reach::kCluster ? "fence.acq_rel.cluster" : "__threadfence";
}

}  // namespace

std::string OrderAdvice(const Chip& chip, const Diagnosis& diagnosis) {
  using enum Diagnosis::Lack;
  const std::string_view scope = Scope(diagnosis.distance);
  const std::string fence = Format(R"({}, llvm.fence syncscope("{}"))",
                                   Fence(diagnosis.distance), scope);
  switch (diagnosis.lack) {
    case kOrder:
      break;
    case kRelease:
      return Format(
          "The second block has read a flag or counter, but no release of the "
          "first access came with it. If that is meant to order them, put a "
          "fence ({}) between the first access and the write of the flag, or "
          "make that write a release, and acquire it in the reader. If another "
          "thread writes the flag, a barrier must come before its fence. "
          "Otherwise "
          "give each block its own bytes, or move one access to a later "
          "launch.",
          fence);
    case kReleaseScope:
      return Format(
          "The first thread signals with a relaxed arrival, or with a fence or "
          "release whose scope leaves out the second. It needs a release of {} "
          "scope, or a fence ({}) before it signals.",
          scope, fence);
    case kAcquire:
      return Format(
          "The first access was released, but the second thread has no acquire "
          "of {} scope. Put a fence ({}) after the read of the flag or the "
          "wait, or make that an acquire of this scope.",
          scope, fence);
    case kAtomicScope:
      return Format(
          "Accesses are atomic only if the scope of each includes the other's "
          "thread. Give both {} scope.",
          scope);
    case kOneSize:
      return "Accesses are atomic only if they overlap completely. Give both "
             "the same size.";
    case kAtomicity:
      return Format(
          "Volatile neither orders accesses nor makes an update atomic. Use an "
          "atomic, or put a barrier between the two: gpu.barrier, "
          "__syncthreads, or {} within one {}. Between blocks, pass a flag "
          "with a fence on each side.",
          chip.wave_barrier_term, chip.wave_term);
    case kWaveBarrier:
      return Format(
          "Only a shuffle, a vote or the like lies between them, and those "
          "order no memory. Put {} between the two.",
          chip.wave_barrier_term);
    case kCoherentLoad:
      return "The load is read-only (ld.global.nc, from __ldg or a const "
             "__restrict__ pointer), so it may miss what its own launch "
             "writes, even after a barrier. Use an ordinary load.";
  }
  return {};
}

}  // namespace mgpu::sim::kernel
