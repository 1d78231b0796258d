#include "tools/explore/explore.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "runtime/kind.h"
#include "runtime/options.h"
#include "sim/stream/plan.h"
#include "sim/stream/schedule_log.h"
#include "support/format.h"
#include "tools/explore/diagnosis.h"
#include "tools/explore/progress_bar.h"
#include "tools/explore/shard.h"
#include "tools/explore/trial.h"
#include "tools/process/failure.h"
#include "tools/process/shell.h"

namespace mgpu::tools {
namespace {

using sim::Plan;
using sim::ScheduleRecord;

// With n choices in the eager run there are at least 2^n orders, and mostly far
// more. Past this many they are not listed, whatever the budget.
constexpr size_t kMaxChoices = 20;
// After every order of operations, this many seeds order blocks and warps.
constexpr size_t kSeedsAfterAllOrders = 16;
constexpr double kMaxTimeout = 1e6;

// The orders in which operations and calls can go form a tree, with the eager
// one at its root. A child follows its parent up to some operation's start,
// lets that turn pass, and is eager from there on. So each occurs exactly once.
struct Order {
  Plan::Delays delays;
  size_t settled = 0;  // How many starts it has in common with its parent.
};

// `record` is of a run of `parent`.
void AddChildren(const Order& parent, const ScheduleRecord& record,
                 std::vector<Order>& children) {
  for (size_t i = parent.settled; i < record.starts.size(); ++i) {
    if (!record.starts[i].had_choice) continue;
    children.push_back({parent.delays, i});
    ++children.back().delays[record.starts[i].operation];
  }
}

class Explorer {
 public:
  Explorer(const Program& program, const ExploreOptions& options)
      : program_(program),
        options_(options),
        shard_(options.shard),
        budget_((options.runs + shard_.count - 1) / shard_.count),
        progress_(options.terminal) {}

  Result<int> Run(const std::optional<Plan>& replay) {
    MGPU_RETURN_IF_ERROR(RunEager());
    if (!failure_ && eager_.processes != 0) {
      MGPU_RETURN_IF_ERROR(replay ? Try({*replay}, 1).map([](const auto&) {})
                                  : Search());
    }
    if (!failure_) return Pass();
    if (judge_ && !replay) {
      MGPU_ASSIGN_OR_RETURN(
          failure_,
          Minimize(*failure_, RetryWithin(ShrinkTimeout()), progress_));
    }
    MGPU_ASSIGN_OR_RETURN(
        const std::string text,
        Diagnose(*failure_, RetryWithin(options_.timeout_seconds)));
    Print(Format("{}Replay it with:\n  {}\n", text, ReplayLine()));
    return failure_->symptom.unsupported ? kExitUnsupported : kExitFinding;
  }

 private:
  Result<Trial> RunOne(const Plan& plan) const {
    return RunTrial(program_, plan, options_.timeout_seconds);
  }

  Retry RetryWithin(double seconds) const {
    return [this, seconds](const Plan& plan) {
      return RunTrial(program_, plan, seconds).map([this](Trial trial) {
        return Examine(trial);
      });
    };
  }

  // Shrinking a hang is less patient than finding and confirming it.
  double ShrinkTimeout() const {
    if (!failure_->trial.run.outcome.timed_out) return options_.timeout_seconds;
    return std::min(options_.timeout_seconds, 5 + 20 * eager_time_.count());
  }

  std::optional<FailedTrial> Examine(Trial& trial) const {
    std::optional<Symptom> symptom =
        judge_ ? judge_->Examine(trial) : OwnSymptom(trial);
    if (!symptom) return std::nullopt;
    return FailedTrial{std::move(trial), *std::move(symptom)};
  }

  // Runs `plan`. A time may be the same in the first two eager runs by chance,
  // so if only the output changes, this looks for more numbers that vary by
  // themselves: in another eager run, and in a change that does not repeat.
  Result<Trial> RunAndLearn(const Plan& plan) {
    MGPU_ASSIGN_OR_RETURN(Trial trial, RunOne(plan));
    if (OwnSymptom(trial) || !judge_->Examine(trial)) return trial;
    MGPU_ASSIGN_OR_RETURN(const Trial eager, RunOne(Plan()));
    if (!OwnSymptom(eager)) judge_->LearnFrom(eager);
    if (!trial.record.repeatable || !judge_->Examine(trial)) return trial;
    MGPU_ASSIGN_OR_RETURN(const Trial again, RunOne(plan));
    if (!judge_->Examine(again)) judge_->LearnFrom(trial);
    return trial;
  }

  // Twice, to learn what changes from run to run by itself.
  Status RunEager() {
    progress_.Show(0, budget_, "schedules");
    const auto start = std::chrono::steady_clock::now();
    MGPU_ASSIGN_OR_RETURN(Trial eager, RunOne(Plan()));
    eager_time_ = std::chrono::steady_clock::now() - start;
    failure_ = Examine(eager);
    if (failure_) return {};
    MGPU_ASSIGN_OR_RETURN(Trial again, RunOne(Plan()));
    judge_.emplace(eager, again);
    failure_ = Examine(again);
    eager_ = std::move(eager.record);
    tried_ = 1;
    return {};
  }

  Status Search() {
    if (options_.runs > 1 && shard_.Owns(0)) {
      MGPU_RETURN_IF_ERROR(Try({Plan::Lazy()}, budget_));
    }
    if (!failure_) MGPU_RETURN_IF_ERROR(TryAllOrders());
    size_t seeds = budget_ - std::min(budget_, tried_);
    if (orders_) seeds = std::min(seeds, kSeedsAfterAllOrders);
    const size_t total = tried_ + seeds;
    // In batches, since a budget may be far too large to list.
    for (uint64_t next = 0; tried_ < total && !failure_;) {
      std::vector<Plan> plans;
      while (plans.size() < std::min<size_t>(total - tried_, 1024)) {
        plans.push_back(
            Plan::Random(options_.seed + next++ * shard_.count + shard_.index));
      }
      MGPU_RETURN_IF_ERROR(Try(plans, total));
    }
    return {};
  }

  // Sets `orders_` if they all fit in three quarters of the budget. Each level
  // of the tree has one more delay, so simple failures come first.
  Status TryAllOrders() {
    std::vector<Order> choices;
    AddChildren({}, eager_, choices);
    const auto can_be_listed = [](const ScheduleRecord& record) {
      return record.repeatable && record.processes == 1;
    };
    if (!can_be_listed(eager_) || choices.size() > kMaxChoices ||
        (1 << choices.size()) > options_.runs) {
      return {};
    }
    std::vector<Order> level;
    for (size_t i = 0; Order& child : choices) {
      if (shard_.Owns(i++)) level.push_back(std::move(child));
    }
    size_t orders = 1;
    while (!level.empty()) {
      if (tried_ + level.size() > budget_ - budget_ / 4) return {};
      std::vector<Plan> plans;
      plans.reserve(level.size());
      for (const Order& order : level) plans.emplace_back(order.delays);
      MGPU_ASSIGN_OR_RETURN(const auto records, Try(plans, budget_));
      if (failure_ || !std::ranges::all_of(records, can_be_listed)) return {};
      orders += level.size();
      std::vector<Order> next;
      for (size_t i = 0; i < level.size(); ++i) {
        AddChildren(level[i], records[i], next);
      }
      level = std::move(next);
    }
    orders_ = orders;
    return {};
  }

  // Runs `plans` in parallel, and sets `failure_` to the first that fails.
  // Returns the records of those without a seed.
  Result<std::vector<ScheduleRecord>> Try(const std::vector<Plan>& plans,
                                          size_t total) {
    std::vector<ScheduleRecord> records(plans.size());
    std::mutex mutex;
    Status status;
    size_t next = 0;
    size_t end = plans.size();
    const auto work = [&] {
      std::unique_lock lock(mutex);
      while (next < end && status) {
        const size_t index = next++;
        lock.unlock();
        Result<Trial> trial = RunAndLearn(plans[index]);
        std::optional<FailedTrial> failure;
        if (trial) failure = Examine(*trial);
        lock.lock();
        progress_.Show(++tried_, total, "schedules");
        if (!trial) {
          status = Failure(trial.error());
        } else if (failure && index < end) {
          end = index;
          failure_ = std::move(failure);
        } else if (!failure && !plans[index].seed()) {
          records[index] = std::move(trial->record);
        }
      }
    };
    const size_t jobs = ThreadCount({.threads = options_.jobs});
    std::vector<std::thread> threads(std::min(jobs, plans.size()));
    for (std::thread& thread : threads) thread = std::thread(work);
    for (std::thread& thread : threads) thread.join();
    MGPU_RETURN_IF_ERROR(status);
    return records;
  }

  int Pass() {
    std::string text =
        eager_.processes == 0
            ? "the program made no GPU call, so it has only one schedule\n"
            : Format("{} schedule{}: no finding, and the same output\n", tried_,
                     tried_ == 1 ? "" : "s");
    if (orders_) {
      text += Format("  Exhaustive: tried {} of its operations{}.\n",
                     *orders_ == 1 ? "the only order"
                                   : Format("all {} distinct orders", *orders_),
                     shard_.count == 1 ? "" : " in this shard");
    }
    if (const size_t varying = judge_->varying_numbers(); varying != 0) {
      text += Format(
          "  Not compared: {} printed number{} that even two runs of one "
          "schedule differ in.\n",
          varying, varying == 1 ? "" : "s");
    }
    Print(text);
    return 0;
  }

  // `mgpu run` would not notice that the output changes, or that it hangs.
  std::string ReplayLine() const {
    std::vector<std::string> words =
        program_.CommandLine({{"MGPU_REPLAY", failure_->trial.plan.Token()}});
    words.at(1) = "explore";
    if (options_.timeout_seconds != ExploreOptions::kDefaultTimeout) {
      words.insert(words.begin() + 2,
                   Format("--timeout={}", options_.timeout_seconds));
    }
    return ShellLine(words);
  }

  void Print(const std::string& text) {
    progress_.Clear();
    std::fputs(Format("mgpu {}: {}", options_.command, text).c_str(),
               options_.out);
    std::fflush(options_.out);
  }

  const Program& program_;
  const ExploreOptions& options_;
  const Shard shard_;
  const size_t budget_;  // This shard's runs.
  ProgressBar progress_;
  std::optional<Judge> judge_;
  ScheduleRecord eager_;
  std::chrono::duration<double> eager_time_ = {};
  size_t tried_ = 0;
  std::optional<size_t> orders_;  // Their number, if all were tried.
  std::optional<FailedTrial> failure_;
};

}  // namespace

Status CheckExploreOptions(const ExploreOptions& options) {
  if (options.runs < 1) {
    return Fail(kWrongUsage, "--runs is {}, but must be at least 1",
                options.runs);
  }
  if (options.jobs < 0) {
    return Fail(kWrongUsage, "--jobs is {}, but must not be negative",
                options.jobs);
  }
  if (!(options.timeout_seconds > 0 &&
        options.timeout_seconds <= kMaxTimeout)) {
    return Fail(kWrongUsage,
                "--timeout is {}, but must be above 0 and at most {} seconds",
                options.timeout_seconds, kMaxTimeout);
  }
  return {};
}

Result<int> Explore(const Program& program, const ExploreOptions& options) {
  MGPU_RETURN_IF_ERROR(CheckExploreOptions(options));
  std::optional<Plan> replay;
  if (!options.replay.empty()) {
    MGPU_ASSIGN_OR_RETURN(replay, Plan::Parse(options.replay));
  }
  return Explorer(program, options).Run(replay);
}

}  // namespace mgpu::tools
