// What becomes of a finding in a user's process.

#ifndef MGPU_RUNTIME_REPORT_REPORTER_H_
#define MGPU_RUNTIME_REPORT_REPORTER_H_

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "runtime/finding.h"
#include "runtime/options.h"
#include "runtime/report/report_file.h"
#include "runtime/report/suppressions.h"
#include "runtime/result.h"

namespace mgpu {

// Drops suppressed findings, counts repeats, prints the rest, adds them to the
// report file, and ends the process when it must. Under the strict profile, a
// warning about undefined behaviour is an error.
class Reporter final : public FindingSink {
 public:
  // Hears each finding after it is printed and before the process may end. It
  // must not report.
  using Listener = std::function<void(const Finding&)>;

  // Fails if the suppressions or the report file that `options` names are bad.
  static Result<std::unique_ptr<Reporter>> Create(const Options& options,
                                                  Listener listener);

  void Report(const Finding& finding) override;

  // Says how often each finding occurred, if that is more than was printed.
  void PrintRepeats();

  // Whether this process is to exit with kExitFinding when it ends by itself.
  bool FailsTheProcess() const;

 private:
  struct Bug {
    std::string headline;
    uint64_t printed_count;
    uint64_t count;
  };

  Reporter(const Options& options, Listener listener);

  void Handle(const Finding& finding);
  void Publish(const Finding& finding);

  const CheckMode mode_;
  const bool is_strict_;
  const Listener listener_;
  Suppressions suppressions_;

  std::atomic<pid_t> failed_process_ = 0;

  std::mutex mutex_;
  std::optional<ReportFile> report_;
  bool report_failed_ = false;
  std::vector<Bug> bugs_;  // In the order of their first occurrences.
  std::unordered_map<std::string, size_t> bug_index_;
};

}  // namespace mgpu

#endif  // MGPU_RUNTIME_REPORT_REPORTER_H_
