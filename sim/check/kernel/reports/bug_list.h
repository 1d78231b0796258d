// Sorts what a launch does wrong into bugs, and reports each once.

#ifndef MGPU_SIM_CHECK_KERNEL_REPORTS_BUG_LIST_H_
#define MGPU_SIM_CHECK_KERNEL_REPORTS_BUG_LIST_H_

#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <utility>

#include "runtime/call.h"
#include "runtime/finding.h"
#include "sim/check/kernel/history/in_flight.h"
#include "sim/check/kernel/synchronization/event.h"
#include "sim/kernel/observer.h"
#include "sim/memory/buffer.h"

namespace mgpu::sim::kernel {

// A bug is a buffer or shared variable, and a pair of source lines.
// Instructions do not tell bugs apart, since unrolling gives one access many.
// Thread-safe.
class BugList {
 public:
  // `launch` and `sink` outlive this.
  BugList(const LaunchInfo& launch, const Call& call, FindingSink& sink)
      : launch_(launch), call_(call), sink_(sink) {}

  // The races of one instruction, on `buffer` or else on shared memory. A new
  // bug is reported at once, ahead of whatever it goes on to cause.
  void AddRaces(const Buffer* buffer, std::span<const Conflict> races);
  void AddMissingProxyFence(const Buffer* buffer, const Conflict& conflict);
  void AddEarlyExit(uint32_t block, const AsyncAccess& visit);
  void AddAbandonedCopy(uint32_t block, const AsyncAccess& copy);
  void AddEarlyBarrierUse(const AsyncAccess& setup, const Conflict::Party& use,
                          bool in_step);
  void AddRegisterHazard(uint32_t block, const RegisterHazard& hazard);

  // On `buffer`, or else on the shared variable at `offset`.
  bool HasRace(const Buffer* buffer, uint64_t offset);
  // Reports the repeats.
  void Finish();

 private:
  // A buffer's number and 0, or 0 and a shared variable's address.
  using Memory = std::pair<uint64_t, uint32_t>;
  struct Key {
    auto operator<=>(const Key&) const = default;

    Memory memory;
    std::pair<uint32_t, uint32_t> lines;  // The lesser first.
    bool warning = false;                 // So that a warning hides no error.
  };
  // A finding's count is of the occurrences that are yet to be reported.
  using Bugs = std::map<Key, Finding>;
  enum class Hazard : uint8_t {
    kUnfencedWrite,
    kUnfencedRead,
    kEarlyExit,
    kAbandonedCopy,
    kEarlyBarrierUse,
    kProductNotAwaited,
    kProductNotFenced,
  };

  template <typename Describe>
  void AddHazard(Hazard hazard, const Key& key, Describe describe);

  Key KeyOf(const Buffer* buffer, uint64_t offset, const AccessRecord& a,
            const AccessRecord& b) const;
  Memory MemoryOf(const Buffer* buffer, uint64_t offset) const;
  void Report(Finding& finding);

  const LaunchInfo& launch_;
  const Call call_;
  FindingSink& sink_;
  std::mutex mutex_;
  Bugs races_;
  std::map<std::pair<Hazard, Key>, Finding> hazards_;
};

}  // namespace mgpu::sim::kernel

#endif  // MGPU_SIM_CHECK_KERNEL_REPORTS_BUG_LIST_H_
