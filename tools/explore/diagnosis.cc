#include "tools/explore/diagnosis.h"

#include <cstddef>
#include <utility>
#include <vector>

#include "support/format.h"
#include "support/text.h"
#include "tools/explore/shrink.h"

namespace mgpu::tools {
namespace {

constexpr size_t kShrinkRuns = 200;
// Each run that hangs takes the whole timeout.
constexpr size_t kRunsForOneHang = 20;
// A token travels in an environment variable.
constexpr size_t kMaxTokenBytes = 100'000;
constexpr size_t kOperationsNamed = 8;

std::string NameOf(const sim::ScheduleRecord& record, uint64_t operation) {
  const auto found = record.names.find(operation);
  if (found == record.names.end()) return Format("operation {}", operation);
  const std::string& name = found->second;
  return name.starts_with("a ") ? "the" + name.substr(1) : name;
}

// Such as "when the copy at a.mlir:12 finishes late".
std::string Condition(const sim::Plan& plan,
                      const sim::ScheduleRecord& record) {
  std::vector<std::string> names;
  for (const auto& [operation, delay] : record.delays) {
    if (names.size() == kOperationsNamed) {
      names.push_back(Format("{} more", record.delays.size() - names.size()));
      break;
    }
    names.push_back(NameOf(record, operation));
  }
  std::vector<std::string> conditions;
  if (!names.empty()) {
    conditions.push_back(Format("{} {} late", Join(names, " and "),
                                names.size() == 1 ? "finishes" : "finish"));
  }
  if (plan.seed()) {
    conditions.emplace_back("blocks and warps run in another order");
  }
  return conditions.empty() ? "even under the eager schedule"
                            : "when " + Join(conditions, ", and ");
}

}  // namespace

Result<FailedTrial> Minimize(FailedTrial failure, const Retry& retry,
                             ProgressBar& progress) {
  const sim::Plan::Delays all = failure.trial.record.delays;
  std::optional<uint64_t> seed = failure.trial.plan.seed();
  Status status;
  size_t runs = 0;
  // Keeps each failure that it finds, so the last is the smallest.
  const auto fails = [&](const sim::Plan::Delays& delays) {
    const sim::Plan plan(delays, seed);
    if (!status || runs >= kShrinkRuns || (delays.empty() && !seed) ||
        plan.Token().size() > kMaxTokenBytes) {
      return false;
    }
    progress.Show(runs++, kShrinkRuns, "shrinking the schedule");
    Result<std::optional<FailedTrial>> again = retry(plan);
    if (!again) status = Failure(again.error());
    if (!again || !*again) return false;
    if ((*again)->trial.run.outcome.timed_out) runs += kRunsForOneHang;
    if ((*again)->symptom.headline != failure.symptom.headline) return false;
    failure = **std::move(again);
    return true;
  };
  if (const std::optional<uint64_t> original = std::exchange(seed, {});
      !fails(all)) {
    seed = original;
  }
  if (!seed || !fails({})) Shrink(all, fails);
  MGPU_RETURN_IF_ERROR(status);
  return failure;
}

Result<std::string> Diagnose(const FailedTrial& failure, const Retry& retry) {
  const Trial& trial = failure.trial;
  sim::Plan named = trial.plan;
  named.named = true;
  std::optional<FailedTrial> again = failure;
  if (!trial.record.delays.empty()) {
    MGPU_ASSIGN_OR_RETURN(again, retry(named));
  }
  const bool repeats =
      again && again->symptom.headline == failure.symptom.headline;
  std::string text =
      Format("{} {}\n{}", failure.symptom.headline,
             Condition(trial.plan, again ? again->trial.record : trial.record),
             failure.symptom.details);
  if (!repeats) {
    text += "  It did not fail in this way when it was run again.\n";
  } else if (!trial.record.repeatable && !trial.record.delays.empty()) {
    text +=
        "  The program polls, or calls from several threads, so a replay may "
        "differ.\n";
  }
  return text;
}

}  // namespace mgpu::tools
