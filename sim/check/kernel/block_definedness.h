// Tells one block's launch which bytes are defined, and hears what it does with
// the others.

#ifndef MGPU_SIM_CHECK_KERNEL_BLOCK_DEFINEDNESS_H_
#define MGPU_SIM_CHECK_KERNEL_BLOCK_DEFINEDNESS_H_

#include <cstdint>
#include <span>

#include "runtime/finding.h"
#include "sim/check/kernel/cluster.h"
#include "sim/check/kernel/history/pattern.h"
#include "sim/check/kernel/history/pattern_builder.h"
#include "sim/check/kernel/launch_state.h"
#include "sim/kernel/definedness.h"
#include "sim/kernel/observer.h"

namespace mgpu::sim::kernel {

class BlockDefinedness final : public DefinedBytes {
 public:
  BlockDefinedness(LaunchState& launch, ClusterState& cluster, uint32_t rank)
      : launch_(launch), cluster_(cluster), rank_(rank) {}

  // Null for a launch that cannot follow values.
  void set_follower(UndefinedReads* follower) { follower_ = follower; }
  // Some byte that `access` reads is undefined.
  void OnUndefinedRead(const Access& access, const Pattern& pattern,
                       const PatternBuilder& patterns);

  uint64_t FindUndefined(const MemoryBytes& bytes) override;
  void SetUndefined(const MemoryBytes& bytes, uint64_t mask) override;
  void OnUse(std::span<const UndefinedLoad> loads,
             std::span<const Note> notes) override;
  void OnCopy(const UndefinedCopy& copy) override;

 private:
  LaneMask FindReaders(const Access& access, Pattern pattern);

  LaunchState& launch_;
  ClusterState& cluster_;
  const uint32_t rank_;
  UndefinedReads* follower_ = nullptr;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_BLOCK_DEFINEDNESS_H_
