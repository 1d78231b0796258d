#include "conformance/harness/worker.h"

#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "conformance/harness/channel.h"
#include "conformance/harness/device.h"
#include "conformance/harness/program.h"
#include "conformance/harness/settings.h"
#include "conformance/harness/test.h"

namespace mgpu::conformance {
namespace {

int supervisor_socket = -1;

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
    Send(supervisor_socket,
         {result.skipped() ? Message::Type::kSkip : Message::Type::kFailure,
          result.line_number(),
          result.file_name() != nullptr ? result.file_name() : "",
          result.message()});
  }
};

void Serve(const Settings& settings) {
  Device device = {settings};
  if (const std::string error = device.Open(); !error.empty()) {
    Send(supervisor_socket, {.type = Message::Type::kFailure, .text = error});
    return;
  }
  Program(device).WarmUp(device.kernels);
  Send(supervisor_socket,
       {.type = Message::Type::kDone, .text = device.Describe()});

  const ForwardingReporter reporter;
  for (Message request = Receive(supervisor_socket, -1);
       request.type == Message::Type::kRun;
       request = Receive(supervisor_socket, -1)) {
    {
      Program program(device);
      Tests()[request.number].body(program);
    }
    Send(supervisor_socket, {Message::Type::kDone});
  }
  device.abi.ModuleUnload(device.kernels.module);
}

}  // namespace

bool AddTest(const TestCase& test) {
  Tests().push_back(test);
  return true;
}

const std::vector<TestCase>& AllTests() { return Tests(); }

void Observe(const std::string& subject, const std::string& outcome) {
  Send(supervisor_socket, {Message::Type::kObserved, 0, subject, outcome});
}

void ReportProgress(const std::string& step) {
  Send(supervisor_socket, {.type = Message::Type::kProgress, .text = step});
}

void RunWorker(const Settings& settings, int socket) {
  supervisor_socket = socket;
  Serve(settings);
  std::exit(0);
}

}  // namespace mgpu::conformance
