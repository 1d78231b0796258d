#include "conformance/harness/supervisor.h"

#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <string>

#include "conformance/harness/channel.h"
#include "conformance/harness/rules.h"
#include "conformance/harness/test.h"
#include "conformance/harness/worker.h"

namespace mgpu::conformance {
namespace {

// Starting and stopping a driver is slow, whatever --timeout says of tests.
constexpr int kDriverTimeoutMs = 60000;

std::string DescribeEnd(int status) {
  if (WIFSIGNALED(status)) {
    return std::string("crashed (") + strsignal(WTERMSIG(status)) + ")";
  }
  if (WEXITSTATUS(status) == 0) return "";
  return "ended the process with status " + std::to_string(WEXITSTATUS(status));
}

}  // namespace

class Supervisor::ForwardedTest : public testing::Test {
 public:
  ForwardedTest(Supervisor& supervisor, int index)
      : supervisor_(supervisor), index_(index) {}
  void TestBody() override { supervisor_.Run(index_); }

 private:
  Supervisor& supervisor_;
  int index_;
};

class Supervisor::Shutdown : public testing::Environment {
 public:
  explicit Shutdown(Supervisor& supervisor) : supervisor_(supervisor) {}
  void TearDown() override {
    if (supervisor_.worker_ == 0) return;
    const std::string end = supervisor_.Stop(/*by_force=*/false);
    if (!end.empty()) ADD_FAILURE() << "At exit, the library " << end;
  }

 private:
  Supervisor& supervisor_;
};

void Supervisor::RegisterTests() {
  size_t registered = 0;
  for (const Rule& rule : kRules) {
    for (int i = 0; i < std::ssize(AllTests()); ++i) {
      const TestCase& test = AllTests()[i];
      if (test.rule != rule.name) continue;
      testing::RegisterTest(test.rule, test.name, nullptr, nullptr, test.file,
                            test.line,
                            [this, i] { return new ForwardedTest(*this, i); });
      ++registered;
    }
  }
  GTEST_CHECK_(registered == AllTests().size()) << "A test names no rule.";
  testing::AddGlobalTestEnvironment(new Shutdown(*this));
}

void Supervisor::Run(int test_index) {
  const TestCase& test = AllTests()[test_index];
  if (worker_ == 0 && start_error_.empty()) Start();
  if (!start_error_.empty()) {
    ADD_FAILURE_AT(test.file, test.line) << "Cannot start: " << start_error_;
    return;
  }
  Send(socket_, {Message::Type::kRun, test_index});
  std::string step;
  std::string skip_reason;
  Message message;
  do {
    message = Receive(socket_, settings_.timeout_ms);
    if (message.type == Message::Type::kFailure) {
      GTEST_MESSAGE_AT_(message.subject.c_str(), message.number,
                        message.text.c_str(),
                        testing::TestPartResult::kNonFatalFailure);
    } else if (message.type == Message::Type::kSkip) {
      skip_reason = message.text;
    } else if (message.type == Message::Type::kObserved) {
      testing::Test::RecordProperty(message.subject, message.text);
    } else if (message.type == Message::Type::kProgress) {
      step = " in " + message.text;
    }
  } while (message.type < Message::Type::kDone);

  if (message.type == Message::Type::kTimeout) {
    ADD_FAILURE_AT(test.file, test.line)
        << "Rule " << test.rule << ": the library hung" << step << ", for "
        << settings_.timeout_ms << " ms";
  } else if (message.type == Message::Type::kClosed) {
    const std::string end = Stop(/*by_force=*/false);
    ADD_FAILURE_AT(test.file, test.line)
        << "Rule " << test.rule << ": the library "
        << (end.empty() ? "ended the process" : end) << step;
  }
  if (testing::Test::HasFailure()) {
    if (worker_ != 0) Stop(/*by_force=*/true);
  } else if (!skip_reason.empty()) {
    GTEST_SKIP() << skip_reason;
  }
}

void Supervisor::Start() {
  std::array<int, 2> sockets = {};
  GTEST_CHECK_(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0,
                          sockets.data()) == 0);
  std::fflush(nullptr);
  worker_ = fork();
  GTEST_CHECK_(worker_ >= 0) << "Cannot fork.";
  if (worker_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(sockets[0]);
    RunWorker(settings_, sockets[1]);
  }
  close(sockets[1]);
  socket_ = sockets[0];

  const Message answer =
      Receive(socket_, std::max(kDriverTimeoutMs, settings_.timeout_ms));
  if (answer.type == Message::Type::kDone) {
    description_ = answer.text;
    return;
  }
  const bool hung = answer.type == Message::Type::kTimeout;
  const std::string end = Stop(/*by_force=*/hung);
  start_error_ = answer.type == Message::Type::kFailure
                     ? answer.text
                     : "the library " + (hung ? "hung" : end);
}

std::string Supervisor::Stop(bool by_force) {
  shutdown(socket_, SHUT_WR);
  const bool hung = !by_force && Receive(socket_, kDriverTimeoutMs).type ==
                                     Message::Type::kTimeout;
  if (by_force || hung) kill(worker_, SIGKILL);
  int status = 0;
  waitpid(worker_, &status, 0);
  close(socket_);
  worker_ = 0;
  return hung ? "hung" : DescribeEnd(status);
}

}  // namespace mgpu::conformance
