#include "sim/api/leaks.h"

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/format.h"

namespace mgpu::sim {
namespace {

class LeakList {
 public:
  void Add(const std::string& name, const Call& made_by,
           std::string_view release) {
    const auto [place, is_first] =
        index_.try_emplace({made_by.return_address, release}, leaks_.size());
    if (!is_first) {
      ++leaks_[place->second].count;
      return;
    }
    leaks_.push_back({.kind = Kind::kLeak,
                      .severity = Severity::kWarning,
                      .subject = "of " + name,
                      .notes = {{"made", made_by}},
                      .advice = Format("Release it with {}.", release),
                      .identity = std::string(release)});
  }

  void ReportTo(FindingSink& findings) {
    for (Finding& leak : leaks_) {
      if (leak.count > 1) {
        leak.subject +=
            Format(", and {} more from the same place", leak.count - 1);
      }
      findings.Report(leak);
    }
  }

 private:
  std::vector<Finding> leaks_;
  std::map<std::pair<const void*, std::string_view>, size_t> index_;
};

}  // namespace

void ReportLeaks(const Handles& handles, const Memory& memory,
                 FindingSink& findings) {
  LeakList leaks;
  for (const auto& [kind, name, made_by] : handles.List()) {
    if (kind == HandleKind::kFunction) continue;
    leaks.Add(name, made_by,
              kind == HandleKind::kStream  ? "mgpuStreamDestroy"
              : kind == HandleKind::kEvent ? "mgpuEventDestroy"
                                           : "mgpuModuleUnload");
  }
  for (const auto& buffer : memory.LiveBuffers()) {
    if (buffer->kind() == BufferKind::kModuleData ||
        buffer->kind() == BufferKind::kDeviceHeap) {
      continue;
    }
    leaks.Add(Format("{} ({} bytes)", buffer->Describe(), buffer->size()),
              buffer->made_by(),
              buffer->kind() == BufferKind::kRegistered
                  ? "mgpuMemHostUnregister (gpu.host_unregister)"
                  : "mgpuMemFree (gpu.dealloc)");
  }
  leaks.ReportTo(findings);
}

}  // namespace mgpu::sim
