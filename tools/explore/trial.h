// One run of the program under one schedule, and the verdict on it.

#ifndef MGPU_TOOLS_EXPLORE_TRIAL_H_
#define MGPU_TOOLS_EXPLORE_TRIAL_H_

#include <cstddef>
#include <optional>
#include <shared_mutex>
#include <string>

#include "runtime/result.h"
#include "sim/stream/plan.h"
#include "sim/stream/schedule_log.h"
#include "tools/explore/output.h"
#include "tools/program/program.h"

namespace mgpu::tools {

struct Trial {
  sim::Plan plan;
  ProgramRun run;
  sim::ScheduleRecord record;
};

// Runs `program` so that the same plan gives the same run, as far as it can.
// Thread-safe.
Result<Trial> RunTrial(const Program& program, const sim::Plan& plan,
                       double timeout_seconds);

struct Symptom {
  // Such as "the output changes". Equal for failures of the same sort.
  std::string headline;
  std::string details;  // Whole lines.
  bool unsupported = false;
};

// The symptoms that need no other run to compare with: a finding, a hang, a
// crash or an exit code other than 0.
std::optional<Symptom> OwnSymptom(const Trial& trial);

// Thread-safe.
class Judge {
 public:
  // Takes two runs under the eager schedule.
  Judge(const Trial& eager, const Trial& again);

  // From now on, passes over the numbers in which `trial` differs from eager.
  void LearnFrom(const Trial& trial);

  std::optional<Symptom> Examine(const Trial& trial) const;

  // How many printed numbers change from run to run whatever the schedule.
  size_t varying_numbers() const;

 private:
  mutable std::shared_mutex mutex_;
  ExpectedText out_;
  ExpectedText err_;
  ExpectedText kernels_;
  bool has_warnings_;
};

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_EXPLORE_TRIAL_H_
