#include "tests/support/process.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <string_view>

#include "support/format.h"
#include "support/text.h"

namespace mgpu::sim::test {
namespace {

constexpr int kTimeLimitSeconds = 50;

class MemoryFile {
 public:
  explicit MemoryFile(std::string_view text = "") {
    Require(write(file_, text.data(), text.size()) == std::ssize(text));
  }
  ~MemoryFile() { close(file_); }

  int descriptor() const { return file_; }
  std::string path() const { return Format("/proc/self/fd/{}", file_); }

  std::string Read() const {
    std::string text(lseek(file_, 0, SEEK_END), '\0');
    Require(pread(file_, text.data(), text.size(), 0) == std::ssize(text));
    return text;
  }

 private:
  const int file_ = memfd_create("mgpu", 0);
};

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "exit code " << outcome.exit_code << ", output:\n"
                << outcome.output;
}

Outcome RunProgram(const Settings& settings,
                   const std::function<void()>& program) {
  const MemoryFile output;
  const MemoryFile report;
  const MemoryFile suppressions(settings.suppressions);
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(kTimeLimitSeconds);
    const rlimit no_core = {};
    setrlimit(RLIMIT_CORE, &no_core);
    dup2(output.descriptor(), STDERR_FILENO);
    const auto set = [](const char* name, const std::string& value) {
      setenv(name, value.c_str(), /*replace=*/1);
    };
    set("MGPU_BACKEND", "sim");
    set("MGPU_IDLE_MS", "4");
    // A real one takes longer to start than most of these programs to run.
    set("MGPU_SYMBOLIZER", "false");
    set("MGPU_SCHEDULE", settings.schedule);
    set("MGPU_PROFILE", settings.profile);
    set("MGPU_CHECK", settings.check);
    set("MGPU_SEED", std::to_string(settings.seed));
    set("MGPU_LEAKS", settings.leaks ? "1" : "0");
    set("MGPU_INSTRUMENTED", settings.instrumented ? "1" : "0");
    set("MGPU_REPORT", report.path());
    set("MGPU_SUPPRESSIONS",
        settings.suppressions.empty() ? "" : suppressions.path());
    program();
    std::exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  Outcome outcome{
      WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
      output.Read()};
  const std::string lines = report.Read();
  for (const std::string_view line : Lines(lines)) {
    if (line.empty()) continue;
    const auto finding = nlohmann::json::parse(line);
    const bool is_error = finding.at("severity") == "error";
    outcome.findings.push_back((is_error ? "" : "warning: ") +
                               finding.at("kind").get<std::string>());
  }
  return outcome;
}

void Require(bool condition) {
  if (!condition) _exit(1);
}

void ExpectFindings(const Findings& findings,
                    const std::function<void()>& program, Settings settings) {
  for (const char* schedule : kSchedules) {
    settings.schedule = schedule;
    const Outcome outcome = RunProgram(settings, program);
    EXPECT_EQ(outcome.findings, findings) << schedule << ": " << outcome;
    EXPECT_EQ(outcome.exit_code, 0) << schedule << ": " << outcome;
  }
}

}  // namespace mgpu::sim::test
