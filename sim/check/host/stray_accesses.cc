#include "sim/check/host/stray_accesses.h"

#include <string>
#include <utility>

#include "runtime/format.h"
#include "sim/check/host/faulting_access.h"

namespace mgpu::sim::host {
namespace {

Finding DeviceMemoryFinding(const Buffer* buffer, const HostAccess& access,
                            Note note) {
  Finding finding{
      .kind = Kind::kDeviceMemoryAccess,
      .summary = Format("at {:#x}, in device memory but in no live buffer",
                        access.address),
      .notes = {std::move(note)},
      .advice =
          "The host cannot touch device memory. Copy the bytes (gpu.memcpy), "
          "or allocate them as host_shared."};
  if (buffer == nullptr) return finding;
  const auto first = static_cast<int64_t>(access.address - buffer->address());
  finding.summary =
      Format("on bytes [{}, {}) of {}", first,
             first + static_cast<int64_t>(access.bytes), buffer->Describe());
  finding.allocated_at = buffer->made_by();
  return finding;
}

}  // namespace

bool StrayAccesses::Owns(uintptr_t address) {
  const Lookup lookup = memory_.Find(address, 1);
  return lookup.buffer ? lookup.buffer->kind() != BufferKind::kRegistered
                       : lookup.outcome != Lookup::Outcome::kHost;
}

bool StrayAccesses::OnFault(uintptr_t address, ucontext_t& context) {
  const HostAccess access = FaultingAccess(address, context);
  const Lookup lookup = memory_.Find(address, 1);
  Note note{access.is_write ? "written by the host" : "read by the host",
            {.return_address = access.return_address}};
  if (!lookup.buffer || !lookup.buffer->host_visible()) {
    findings_.Report(
        DeviceMemoryFinding(lookup.buffer.get(), access, std::move(note)));
  } else if (lookup.outcome != Lookup::Outcome::kHit) {
    Finding finding =
        ExplainMiss(lookup, access.address, access.bytes, std::move(note));
    if (finding.kind == Kind::kUseAfterFree) {
      finding.advice = "Free the buffer only after the host's last use of it.";
    }
    findings_.Report(finding);
  }
  return false;
}

}  // namespace mgpu::sim::host
