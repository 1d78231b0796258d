// Reads an MGPU_REPORT file while a program writes it.

#ifndef MGPU_TOOLS_PROGRAM_REPORT_H_
#define MGPU_TOOLS_PROGRAM_REPORT_H_

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "runtime/report/report_file.h"
#include "tools/program/program.h"

namespace mgpu::tools {

// Each run reports to a file of its own, since other processes may share the
// user's, and their findings are not this run's.
class ReportFollower {
 public:
  // Lines are also appended to `copy`, if there is one.
  ReportFollower(std::string path, std::optional<ReportFile> copy)
      : path_(std::move(path)), copy_(std::move(copy)) {}

  // Takes the whole lines that have come since the last call.
  void Poll();

  const std::vector<ReportedFinding>& findings() const { return findings_; }

 private:
  std::string path_;
  std::optional<ReportFile> copy_;
  size_t offset_ = 0;
  std::vector<ReportedFinding> findings_;
};

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_PROGRAM_REPORT_H_
