#include "sim/check/kernel/reports/wording.h"

#include <string_view>

#include "runtime/kind.h"
#include "sim/kernel/lanes.h"
#include "support/format.h"
#include "support/text.h"

namespace mgpu::sim::kernel {
namespace {

// Null for dynamic shared memory.
const exec::SharedVariable* VariableAt(const exec::KernelInfo& kernel,
                                       uint64_t address) {
  for (const exec::SharedVariable& variable : kernel.shared_variables) {
    if (address - variable.address < variable.size) return &variable;
  }
  return nullptr;
}

// Leaves out the last dimensions where the size is 1.
std::string DescribeIndex(const exec::Index3& size, uint64_t linear) {
  const exec::Index3 at = size.Position(linear);
  if (size.z > 1) return Format("({}, {}, {})", at.x, at.y, at.z);
  return size.y > 1 ? Format("({}, {})", at.x, at.y) : Format("{}", at.x);
}

std::string DescribeBytes(const exec::KernelInfo& kernel, const Buffer* buffer,
                          ByteRange bytes) {
  std::string memory = "dynamic shared memory";
  uint64_t start = 0;
  if (buffer != nullptr) {
    memory = buffer->Describe();
  } else {
    start = SharedVariableStart(kernel, bytes.begin);
    if (const exec::SharedVariable* variable =
            VariableAt(kernel, bytes.begin)) {
      memory = "shared variable " + Quote(Demangle(variable->name));
    }
  }
  return Format("bytes [{}, {}) of {}", bytes.begin - start, bytes.end - start,
                memory);
}

std::string_view Verb(const AccessRecord& event) {
  if (event.mode() == Mode::kAtomicUpdate) return "updated atomically";
  if (event.mode() == Mode::kAtomicWrite) return "written (atomic or volatile)";
  if (event.mode() == Mode::kWrite) return "written";
  return event.observes() ? "read (atomic or volatile)" : "read";
}

bool IsCopyEngine(const exec::LaunchInfo& launch, uint32_t thread) {
  return thread >= launch.block.Volume();
}

Note DescribeAccess(const exec::LaunchInfo& launch,
                    const Conflict::Party& party, bool in_flight) {
  const std::string actor =
      IsCopyEngine(launch, party.thread)
          ? "an asynchronous copy"
          : DescribeThread(launch, party.event.block, party.thread);
  return {.text = Format("{}{} by {}", Verb(party.event),
                         in_flight ? " asynchronously" : "", actor),
          .in_kernel = launch.kernel->sites[party.event.site()]};
}

Note DescribeLaunch(const exec::LaunchInfo& launch, const Call& call) {
  return {.text = Format("in one launch of kernel {}",
                         Quote(Demangle(launch.kernel->name))),
          .call = call};
}

std::string_view Remedy(const exec::LaunchInfo& launch, const Buffer* buffer,
                        const Conflict& conflict) {
  const auto& [earlier, earlier_thread] = conflict.earlier;
  const auto& [later, later_thread] = conflict.later;
  if (conflict.in_flight || IsCopyEngine(launch, earlier_thread)) {
    return "The asynchronous access may not have ended. Wait for its group or "
           "its mbarrier first; a thread that does not wait itself needs a "
           "barrier after another's wait.";
  }
  if (earlier.block != later.block) {
    return buffer == nullptr
               ? "Nothing orders them. Put a cluster barrier between the two, "
                 "where every thread of the cluster reaches it."
               : "Nothing orders two blocks. Give each its own bytes, or move "
                 "one access to a later launch. If their order does not "
                 "matter, make both atomic. A block may wait for another's "
                 "fence and flag only if that one is sure to be running, as in "
                 "a cooperative launch.";
  }
  if (earlier.site() == later.site() && earlier.time == later.time) {
    return "Nothing orders them, and they store different values. Give each "
           "thread its own bytes, let one thread store, or use an atomic.";
  }
  if (earlier_thread / exec::kWarpLanes == later_thread / exec::kWarpLanes) {
    return "Nothing orders them: the threads of a warp need not run in step. "
           "Put a barrier (gpu.barrier, __syncthreads) between the two, where "
           "every thread of the block reaches it, or __syncwarp if no other "
           "warp takes part. If their order does not matter, make both atomic.";
  }
  return "Nothing orders them. Put a barrier (gpu.barrier, __syncthreads) "
         "between the two, where every thread of the block reaches it. If "
         "their order does not matter, make both atomic.";
}

}  // namespace

uint32_t SharedVariableStart(const exec::KernelInfo& kernel, uint64_t address) {
  const exec::SharedVariable* variable = VariableAt(kernel, address);
  return variable != nullptr ? variable->address
                             : kernel.dynamic_shared_address;
}

std::string DescribeThread(const exec::LaunchInfo& launch, uint32_t block,
                           uint32_t thread) {
  return Format("thread {} of block {}", DescribeIndex(launch.block, thread),
                DescribeIndex(launch.grid, block));
}

Finding DescribeRace(const exec::LaunchInfo& launch, const Call& call,
                     const Buffer* buffer, const Conflict& conflict) {
  const ByteRange bytes = FirstRangeOf(conflict.line, conflict.mask);
  return {
      .kind = Kind::kKernelRace,
      .summary = "on " + DescribeBytes(*launch.kernel, buffer, bytes),
      .allocated_at = buffer != nullptr ? buffer->made_by() : Call{},
      .notes = {DescribeAccess(launch, conflict.earlier, conflict.in_flight),
                DescribeAccess(launch, conflict.later, false),
                DescribeLaunch(launch, call)},
      .advice = std::string(Remedy(launch, buffer, conflict)),
      .kernels = {launch.kernel->name},
  };
}

Finding DescribeUnwrittenRead(const exec::LaunchInfo& launch, const Call& call,
                              const AccessRecord& event,
                              const UnwrittenRead& read) {
  return {
      .kind = Kind::kUninitializedRead,
      .severity = Severity::kWarning,
      .summary = "of " + DescribeBytes(*launch.kernel, nullptr, read.bytes),
      .notes = {DescribeAccess(launch, {event, read.thread}, false),
                DescribeLaunch(launch, call)},
      .advice =
          "No thread of the block had written them, and shared memory starts "
          "with whatever was there. Write them first, unless the value is "
          "never used.",
      .kernels = {launch.kernel->name},
  };
}

}  // namespace mgpu::sim::kernel
