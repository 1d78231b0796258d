#include "sim/check/host/stray_accesses.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <string>
#include <utility>

#include "support/format.h"

namespace mgpu::sim::host {
namespace {

Finding DeviceMemoryFinding(const Buffer* buffer, const HostAccess& access,
                            Note note) {
  Finding finding{
      .kind = Kind::kDeviceMemoryAccess,
      .subject = Format("at {:#x}, in device memory but in no live buffer",
                        access.address),
      .notes = {std::move(note)},
      .advice =
          "The host cannot touch device memory. Copy the bytes (gpu.memcpy), "
          "or allocate them as host_shared."};
  if (buffer == nullptr) return finding;
  finding.subject =
      Format("at byte {} of {}",
             static_cast<int64_t>(access.address - buffer->address()),
             buffer->Describe());
  finding.origin = buffer->origin();
  return finding;
}

bool IsRegisteredButUnmapped(const Lookup& lookup, uintptr_t address) {
  if (!lookup.buffer || lookup.buffer->kind() != BufferKind::kRegistered ||
      !lookup.buffer->Contains(address, 1)) {
    return false;
  }
  const uintptr_t page = address - address % getpagesize();
  return msync(reinterpret_cast<void*>(page), 1, MS_ASYNC) != 0 &&
         errno == ENOMEM;
}

}  // namespace

bool StrayAccesses::ReportIfUnmapped(uintptr_t address) {
  const Lookup lookup = memory_.Find(address, 1);
  if (!IsRegisteredButUnmapped(lookup, address)) return false;
  Finding finding{
      .kind = Kind::kUseAfterFree,
      .subject =
          Format("of byte {} of {}, whose memory the program has freed",
                 address - lookup.buffer->address(), lookup.buffer->Describe()),
      .advice =
          "Wait for the work that uses it and unregister it "
          "(gpu.host_unregister) before freeing it."};
  finding.origin = lookup.buffer->origin();
  findings_.Report(finding);
  return true;
}

bool StrayAccesses::Owns(uintptr_t address) {
  const Lookup lookup = memory_.Find(address, 1);
  if (IsRegisteredButUnmapped(lookup, address)) return true;
  return lookup.buffer ? lookup.buffer->kind() != BufferKind::kRegistered
                       : lookup.outcome != Lookup::Outcome::kHost;
}

bool StrayAccesses::OnFault(const HostAccess& access) {
  const Lookup lookup = memory_.Find(access.address, 1);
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
