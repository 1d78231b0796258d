#include "sim/check/kernel/reports/wording.h"

#include <string_view>
#include <utility>

#include "runtime/kind.h"
#include "sim/check/kernel/reports/async_wording.h"
#include "sim/check/kernel/reports/order_advice.h"
#include "sim/kernel/lanes.h"
#include "support/format.h"
#include "support/text.h"

namespace mgpu::sim::kernel {
namespace {

// Null for dynamic shared memory.
const SharedVariable* VariableAt(const KernelInfo& kernel, uint64_t address) {
  for (const SharedVariable& variable : kernel.shared_variables) {
    if (address - variable.address < variable.size) return &variable;
  }
  return nullptr;
}

// Leaves out the last dimensions where the size is 1.
GridIndex IndexIn(const Index3& size, uint64_t linear) {
  const Index3 at = size.Position(linear);
  return {at.x, at.y, at.z, size.z > 1 ? 3 : size.y > 1 ? 2 : 1};
}

std::string_view Verb(const AccessRecord& event) {
  if (event.mode() == Mode::kAtomicUpdate) return "updated atomically";
  if (event.mode() == Mode::kAtomicWrite) return "written (atomic or volatile)";
  if (event.mode() == Mode::kWrite) return "written";
  return event.observes() ? "read (atomic or volatile)" : "read";
}

bool IsCopyEngine(const LaunchInfo& launch, uint32_t thread) {
  return thread >= launch.block.Volume();
}

std::string Remedy(const LaunchInfo& launch, const Buffer* buffer,
                   const Conflict& conflict) {
  const Chip& chip = *launch.chip;
  const auto& [earlier, earlier_thread] = conflict.earlier;
  const auto& [later, later_thread] = conflict.later;
  if (auto advice = AdviseWait(launch, earlier, conflict.in_flight)) {
    return *std::move(advice);
  }
  if (std::string advice = OrderAdvice(chip, conflict.diagnosis);
      !advice.empty()) {
    if (conflict.diagnosis.lack == Diagnosis::Lack::kRelease &&
        IsAtomic(earlier.mode()) != IsAtomic(later.mode())) {
      advice.insert(0,
                    "Only one of the two is atomic. If these bytes are a lock, "
                    "a flag or a counter, make both atomic. ");
    }
    return advice;
  }
  if (earlier.block != later.block) {
    return buffer == nullptr
               ? "Nothing orders them. Put a cluster barrier between the two, "
                 "where every thread of the cluster reaches it."
               : "Nothing orders two blocks. Give each its own bytes, or move "
                 "one access to a later launch. If their order does not "
                 "matter, make both atomic. A block may wait for another's "
                 "fence and flag only if that one is sure to be running, as in "
                 "a cooperative launch. If one thread waits for its block, the "
                 "others need a barrier after it.";
  }
  if (earlier.site() == later.site() && earlier.time == later.time) {
    return "Nothing orders them, and they store different values. Give each "
           "thread its own bytes, let one thread store, or use an atomic.";
  }
  if (chip.waves.WaveOf(earlier_thread) == chip.waves.WaveOf(later_thread)) {
    return Format(
        "Nothing orders them: the threads of a {0} need not run in step. Put a "
        "barrier (gpu.barrier, __syncthreads) between the two, where every "
        "thread of the block reaches it, or {1} if no other {0} takes part. If "
        "their order does not matter, make both atomic.",
        chip.wave_term, chip.wave_barrier_term);
  }
  return "Nothing orders them. Put a barrier (gpu.barrier, __syncthreads) "
         "between the two, where every thread of the block reaches it. If "
         "their order does not matter, make both atomic.";
}

}  // namespace

std::string DescribeBytes(const KernelInfo& kernel, const Buffer* buffer,
                          ByteRange bytes) {
  std::string memory = "dynamic shared memory";
  uint64_t start = 0;
  if (buffer != nullptr) {
    memory = buffer->Describe();
  } else {
    start = SharedVariableStart(kernel, bytes.begin);
    if (const SharedVariable* variable = VariableAt(kernel, bytes.begin)) {
      memory = "shared variable " + QuotedSymbol(variable->name);
    }
  }
  return Format("bytes [{}, {}) of {}", bytes.begin - start, bytes.end - start,
                memory);
}

Note DescribeAccess(const LaunchInfo& launch, const Conflict::Party& party,
                    bool in_flight) {
  const bool by_copy = IsCopyEngine(launch, party.thread);
  return {.text = Format("{}{} by {}", Verb(party.event),
                         in_flight ? " asynchronously" : "",
                         by_copy ? "an asynchronous copy" : "<thread>"),
          .in_kernel = launch.kernel->sites[party.event.site()],
          .actor = by_copy
                       ? Actor()
                       : ThreadActor(launch, party.event.block, party.thread)};
}

Note DescribeLaunch(const LaunchInfo& launch, const Call& call) {
  return {.text = "in one launch of <kernel>",
          .call = call,
          .actor = {.kernel = launch.kernel->name}};
}

uint32_t SharedVariableStart(const KernelInfo& kernel, uint64_t address) {
  const SharedVariable* variable = VariableAt(kernel, address);
  return variable != nullptr ? variable->address
                             : kernel.dynamic_shared_address;
}

Actor ThreadActor(const LaunchInfo& launch, uint32_t block, uint32_t thread) {
  return {.block = IndexIn(launch.grid, block),
          .thread = IndexIn(launch.block, thread)};
}

Finding DescribeRace(const LaunchInfo& launch, const Call& call,
                     const Buffer* buffer, const Conflict& conflict) {
  const ByteRange bytes = FirstRangeOf(conflict.line, conflict.mask);
  return {
      .kind = Kind::kKernelRace,
      .severity =
          conflict.diagnosis.warning ? Severity::kWarning : Severity::kError,
      .subject = "on " + DescribeBytes(*launch.kernel, buffer, bytes),
      .origin = buffer != nullptr ? buffer->origin() : BufferOrigin{},
      .notes = {DescribeAccess(launch, conflict.earlier, conflict.in_flight),
                DescribeAccess(launch, conflict.later, false),
                DescribeLaunch(launch, call)},
      .advice = Remedy(launch, buffer, conflict),
      .kernels = {launch.kernel->name},
  };
}

}  // namespace mgpu::sim::kernel
