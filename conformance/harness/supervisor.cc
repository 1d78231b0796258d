// The supervisor sends the index of a test. The worker answers with these:
//
//   failure FILE LINE TEXT   an assertion failed
//   skip FILE LINE REASON
//   observed SUBJECT TEXT    see `Observe`
//   progress STEP            see `ReportProgress`
//   done [DESCRIPTION]       the test ended, or the library opened
//   refused REASON           the library cannot be tested

#include "conformance/harness/supervisor.h"

#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "conformance/harness/device.h"
#include "conformance/harness/program.h"
#include "conformance/harness/rules.h"
#include "conformance/harness/test.h"

namespace mgpu::conformance {
namespace {

using std::chrono::milliseconds;

// Starting and stopping a driver is slow, whatever --timeout says of tests.
constexpr milliseconds kDriverTimeout(60000);

const tools::Channel* supervisor = nullptr;  // Set in the worker.

std::vector<TestCase>& Tests() {
  static auto* const tests = new std::vector<TestCase>;
  return *tests;
}

// Sends each result at once, so that none is lost if the test then hangs.
class ForwardingReporter : public testing::ScopedFakeTestPartResultReporter {
 public:
  ForwardingReporter()
      : ScopedFakeTestPartResultReporter(INTERCEPT_ALL_THREADS, nullptr) {}

  void ReportTestPartResult(const testing::TestPartResult& result) override {
    if (result.passed()) return;
    supervisor->Send({result.skipped() ? "skip" : "failure",
                      result.file_name() != nullptr ? result.file_name() : "",
                      std::to_string(result.line_number()), result.message()});
  }
};

void Serve(const Settings& settings) {
  Device device = {settings};
  if (const Status opened = device.Open(); !opened) {
    supervisor->Send({"refused", opened.error().message});
    return;
  }
  Program(device).WarmUp(device.kernels);
  supervisor->Send({"done", device.Describe()});

  const ForwardingReporter reporter;
  while (const auto request = supervisor->Receive()) {
    {
      Program program(device);
      Tests()[std::stoul(request->front())].body(program);
    }
    supervisor->Send({"done"});
  }
  device.abi.ModuleUnload(device.kernels.module);
}

std::string DescribeEnd(const tools::Outcome& end) {
  if (end.timed_out) return "hung";
  if (end.signal != 0) return Format("crashed ({})", strsignal(end.signal));
  return Format("ended the process with status {}", end.exit_code);
}

}  // namespace

bool AddTest(const TestCase& test) {
  Tests().push_back(test);
  return true;
}

void Observe(const std::string& subject, const std::string& outcome) {
  supervisor->Send({"observed", subject, outcome});
}

void ReportProgress(const std::string& step) {
  supervisor->Send({"progress", step});
}

class Supervisor::ForwardedTest : public testing::Test {
 public:
  ForwardedTest(Supervisor& owner, size_t index)
      : owner_(owner), index_(index) {}
  void TestBody() override { owner_.Run(index_); }

 private:
  Supervisor& owner_;
  size_t index_;
};

class Supervisor::Shutdown : public testing::Environment {
 public:
  explicit Shutdown(tools::Worker& worker) : worker_(worker) {}
  void TearDown() override {
    if (!worker_.running()) return;
    const tools::Outcome end = worker_.Finish(kDriverTimeout);
    if (!end.ok()) ADD_FAILURE() << "At exit, the library " << DescribeEnd(end);
  }

 private:
  tools::Worker& worker_;
};

void Supervisor::RegisterTests() {
  size_t registered = 0;
  for (const Rule& rule : kRules) {
    for (size_t i = 0; i < Tests().size(); ++i) {
      const TestCase& test = Tests()[i];
      if (test.rule != rule.name) continue;
      testing::RegisterTest(test.rule, test.name, nullptr, nullptr, test.file,
                            test.line,
                            [this, i] { return new ForwardedTest(*this, i); });
      ++registered;
    }
  }
  GTEST_CHECK_(registered == Tests().size()) << "A test names no rule.";
  testing::AddGlobalTestEnvironment(new Shutdown(worker_));
}

void Supervisor::Run(size_t test_index) {
  const TestCase& test = Tests()[test_index];
  if (started_ && !worker_.running()) started_ = Start();
  if (!started_) {
    ADD_FAILURE_AT(test.file, test.line)
        << "Cannot start: " << started_.error().message;
    return;
  }
  worker_.Send({std::to_string(test_index)});
  const milliseconds timeout(settings_.timeout_ms);
  std::string step;
  std::string skip_reason;
  auto message = worker_.Receive(timeout);
  for (; message && message->front() != "done";
       message = worker_.Receive(timeout)) {
    const tools::Message& fields = *message;
    if (fields[0] == "failure") {
      GTEST_MESSAGE_AT_(fields[1].c_str(), std::stoi(fields[2]),
                        fields[3].c_str(),
                        testing::TestPartResult::kNonFatalFailure);
    } else if (fields[0] == "skip") {
      skip_reason = fields[3];
    } else if (fields[0] == "observed") {
      testing::Test::RecordProperty(fields[1], fields[2]);
    } else {
      step = " in " + fields[1];
    }
  }
  if (!message) {
    const tools::Outcome& end = message.error();
    ADD_FAILURE_AT(test.file, test.line)
        << "Rule " << test.rule << ": the library " << DescribeEnd(end) << step
        << (end.timed_out ? Format(", for {} ms", timeout.count()) : "");
  }
  if (testing::Test::HasFailure()) {
    worker_.Kill();
  } else if (!skip_reason.empty()) {
    GTEST_SKIP() << skip_reason;
  }
}

Status Supervisor::Start() {
  MGPU_RETURN_IF_ERROR(worker_.Start([this](const tools::Channel& parent) {
    supervisor = &parent;
    Serve(settings_);
    std::exit(0);  // The library's exit handlers are under test too.
  }));
  const auto answer = worker_.Receive(
      std::max(kDriverTimeout, milliseconds(settings_.timeout_ms)));
  if (!answer) {
    return Fail(Kind::kDriverError, "the library {}",
                DescribeEnd(answer.error()));
  }
  if (answer->front() == "refused") {
    worker_.Finish(kDriverTimeout);
    return Fail(Kind::kUnsupported, "{}", answer->back());
  }
  description_ = answer->back();
  return {};
}

}  // namespace mgpu::conformance
