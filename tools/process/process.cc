#include "tools/process/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "support/descriptor.h"
#include "support/file.h"
#include "tools/process/environment.h"
#include "tools/process/failure.h"
#include "tools/process/interrupt.h"

namespace mgpu::tools {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kLargestOutput = size_t{1} << 30;
constexpr std::chrono::seconds kTimeForLastWords{5};

Failure SystemFailure(std::string_view call, int error = errno) {
  return Fail(kToolFailed, "{} failed: {}", call, std::strerror(error));
}

struct Pipe {
  Descriptor reader;
  Descriptor writer;

  Status Open() {
    std::array<int, 2> ends;
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return SystemFailure("pipe");
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
    fcntl(reader.get(), F_SETFL, O_NONBLOCK);
    return {};
  }

  // Takes what has arrived. One read empties a pipe of the default size.
  void Drain(std::string& text) {
    if (!reader.is_open()) return;
    std::array<char, 1 << 16> buffer;
    const ssize_t size = read(reader.get(), buffer.data(), buffer.size());
    if (size == 0) reader = Descriptor();
    if (size > 0 && text.size() < kLargestOutput) {
      text.append(buffer.data(), size);
    }
  }
};

// The child's streams, when they are captured.
struct Streams {
  Descriptor in;
  Pipe out;
  Pipe err;

  Status Open(std::string_view input) {
    in = Descriptor(memfd_create("input", MFD_CLOEXEC));
    const int error = in.is_open() ? WriteAll(in.get(), input) : errno;
    if (error != 0) return SystemFailure("buffering a program's input", error);
    lseek(in.get(), 0, SEEK_SET);
    MGPU_RETURN_IF_ERROR(out.Open());
    return err.Open();
  }
};

std::vector<std::string> Assignments(const Environment& changes) {
  std::vector<std::string> assignments;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!changes.contains(std::string(*entry, std::strcspn(*entry, "=")))) {
      assignments.emplace_back(*entry);
    }
  }
  for (const auto& [name, value] : changes) {
    assignments.push_back(Format("{}={}", name, value));
  }
  return assignments;
}

std::vector<char*> Pointers(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& string : strings) {
    pointers.push_back(const_cast<char*>(string.c_str()));
  }
  pointers.push_back(nullptr);
  return pointers;
}

// Uses `fork`, since `posix_spawn` cannot tie the child's life to ours.
Result<pid_t> Start(const Command& command, Streams& streams) {
  const std::string& name = command.arguments.front();
  const auto path = command.environment.find("PATH");
  const std::optional<std::string> program =
      FindProgram(name, path == command.environment.end() ? "" : path->second);
  if (!program) {
    return Fail(kWrongUsage, "cannot run {}: it is not on PATH", Quote(name));
  }
  const std::vector<std::string> assignments = Assignments(command.environment);
  const std::vector<char*> argv = Pointers(command.arguments);
  const std::vector<char*> envp = Pointers(assignments);
  Pipe exec_error;
  MGPU_RETURN_IF_ERROR(exec_error.Open());

  const pid_t child = fork();
  if (child < 0) return SystemFailure("fork");
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (streams.in.is_open()) {
      setpgid(0, 0);
      dup2(streams.in.get(), STDIN_FILENO);
      dup2(streams.out.writer.get(), STDOUT_FILENO);
      dup2(streams.err.writer.get(), STDERR_FILENO);
    }
    execvpe(program->c_str(), argv.data(), envp.data());
    const char error = static_cast<char>(errno);
    WriteAll(exec_error.writer.get(), {&error, 1});
    _exit(127);
  }

  streams.out.writer = Descriptor();
  streams.err.writer = Descriptor();
  exec_error.writer = Descriptor();
  fcntl(exec_error.reader.get(), F_SETFL, 0);
  unsigned char error = 0;
  if (TEMP_FAILURE_RETRY(read(exec_error.reader.get(), &error, 1)) == 1) {
    waitpid(child, nullptr, 0);
    return Fail(kWrongUsage, "cannot run {}: {}", Quote(name),
                std::strerror(error));
  }
  return child;
}

Result<Outcome> Await(pid_t child, Streams& streams,
                      const RunOptions& options) {
  const Clock::time_point start = Clock::now();
  // Readable once the child has ended. Before Linux 5.3, poll often instead.
  const Descriptor ended(static_cast<int>(syscall(SYS_pidfd_open, child, 0)));
  const int tick_ms = ended.is_open() ? 50 : 2;
  Outcome outcome;
  std::optional<Clock::time_point> asked_to_end;
  const pid_t target = options.capture ? -child : child;
  int forwarded = 0;
  int status = 0;
  while (true) {
    std::array<pollfd, 3> events = {{{ended.get(), POLLIN},
                                     {streams.out.reader.get(), POLLIN},
                                     {streams.err.reader.get(), POLLIN}}};
    poll(events.data(), events.size(), tick_ms);
    const pid_t reaped = waitpid(child, &status, WNOHANG);
    if (reaped < 0) return SystemFailure("waitpid");
    streams.out.Drain(outcome.out);
    streams.err.Drain(outcome.err);
    if (reaped == child) break;

    const Interrupt interrupt = LatestInterrupt();
    const Clock::time_point now = Clock::now();
    outcome.timed_out = options.timeout && now - start > *options.timeout;
    if ((asked_to_end && now - *asked_to_end > kTimeForLastWords) ||
        (options.keep_running && !options.keep_running())) {
      kill(target, SIGKILL);
    } else if (outcome.timed_out ||
               (options.capture && interrupt.signal != 0)) {
      if (asked_to_end) continue;
      asked_to_end = now;
      kill(target, SIGTERM);
    } else if (interrupt.signal != forwarded && !interrupt.from_terminal) {
      forwarded = interrupt.signal;
      kill(child, forwarded);
    }
  }
  // What the child started must not go on without it.
  if (asked_to_end && options.capture) kill(target, SIGKILL);
  outcome.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  outcome.exit_code =
      outcome.signal != 0 ? 128 + outcome.signal : WEXITSTATUS(status);
  return outcome;
}

Status CheckNotInterrupted() {
  if (LatestInterrupt().signal != 0) return Fail(kToolFailed, "interrupted");
  return {};
}

}  // namespace

std::string Outcome::Describe() const {
  if (timed_out) return "did not end in time";
  if (signal == 0) return Format("exited with {}", exit_code);
  const char* name = sigabbrev_np(signal);
  if (name == nullptr) return Format("was killed by signal {}", signal);
  return Format("was killed by SIG{} ({})", name, sigdescr_np(signal));
}

void PrepareToRunPrograms() {
  std::signal(SIGCHLD, SIG_DFL);
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDWR);
  }
}

Result<Outcome> Run(const Command& command, const RunOptions& options) {
  MGPU_RETURN_IF_ERROR(CheckNotInterrupted());
  Streams streams;
  if (options.capture) MGPU_RETURN_IF_ERROR(streams.Open(options.input));
  MGPU_ASSIGN_OR_RETURN(const pid_t child, Start(command, streams));
  MGPU_ASSIGN_OR_RETURN(Outcome outcome, Await(child, streams, options));
  if (!options.capture || LatestInterrupt().signal == 0) return outcome;
  // Of several children that were interrupted together, one speaks for all.
  static std::atomic_flag has_spoken;
  if (!outcome.err.empty() && !has_spoken.test_and_set()) {
    WriteAll(STDERR_FILENO, outcome.err);
  }
  return Fail(kToolFailed, "interrupted");
}

}  // namespace mgpu::tools
