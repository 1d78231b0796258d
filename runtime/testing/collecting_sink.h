// A sink for tests.

#ifndef MGPU_RUNTIME_TESTING_COLLECTING_SINK_H_
#define MGPU_RUNTIME_TESTING_COLLECTING_SINK_H_

#include <mutex>
#include <string_view>
#include <vector>

#include "runtime/finding.h"

namespace mgpu {

// Keeps every finding, repeats too, and never ends the process.
class CollectingSink final : public FindingSink {
 public:
  void Report(const Finding& finding) override {
    const std::lock_guard lock(mutex_);
    findings_.push_back(finding);
  }

  std::vector<Finding> findings() const {
    const std::lock_guard lock(mutex_);
    return findings_;
  }

  // The kind of each finding of `severity` so far, by name.
  std::vector<std::string_view> Kinds(
      Severity severity = Severity::kError) const {
    std::vector<std::string_view> kinds;
    for (const Finding& finding : findings()) {
      if (finding.severity == severity) kinds.push_back(KindName(finding.kind));
    }
    return kinds;
  }

 private:
  mutable std::mutex mutex_;
  std::vector<Finding> findings_;
};

}  // namespace mgpu

#endif  // MGPU_RUNTIME_TESTING_COLLECTING_SINK_H_
