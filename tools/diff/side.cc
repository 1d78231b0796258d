#include "tools/diff/live_side.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "runtime/result.h"
#include "support/descriptor.h"
#include "support/file.h"
#include "support/format.h"
#include "tools/diff/case.h"
#include "tools/diff/library.h"
#include "tools/diff/side.h"
#include "tools/diff/suite.h"
#include "tools/process/failure.h"
#include "tools/process/interrupt.h"
#include "tools/process/process.h"

namespace mgpu::tools::diff {
namespace {

using Clock = std::chrono::steady_clock;

// A worker sends one message once its library is open, and one for each case.
// This comes first, then `size` bytes: the results, or why there are none.
struct Header {
  uint64_t ok;
  uint64_t size;
};

void Send(const Descriptor& pipe, const Result<std::string>& result) {
  const std::string& body = result ? *result : result.error().message;
  const Header header{result ? 1U : 0U, body.size()};
  std::fflush(stdout);  // Kernels may print.
  if (WriteAll(pipe.get(),
               {reinterpret_cast<const char*>(&header), sizeof(header)}) != 0 ||
      WriteAll(pipe.get(), body) != 0) {
    _exit(1);
  }
}

// A child process that answers every `jobs`th case.
class Worker {
 public:
  Worker(const Suite& suite, const LiveOptions& options)
      : suite_(suite), options_(options) {}
  ~Worker() { Stop(); }

  bool running() const { return child_ > 0; }

  Status Start(size_t first) {
    int ends[2];
    if (pipe(ends) != 0) return CannotStart();
    pipe_ = Descriptor(ends[0]);
    const Descriptor writer(ends[1]);
    std::fflush(nullptr);
    child_ = fork();
    if (child_ < 0) return CannotStart();
    if (child_ == 0) Serve(writer, first);
    greeted_ = false;
    return {};
  }

  Result<Answer> Next() {
    if (!std::exchange(greeted_, true)) {
      const Answer greeting = Receive();
      if (!greeting.failure.empty()) {
        return Fail(kUnavailable, "{}", greeting.failure);
      }
    }
    Answer answer = Receive();
    if (LatestInterrupt().signal != 0) return Fail(kToolFailed, "interrupted");
    return answer;
  }

 private:
  static Failure CannotStart() {
    return Fail(kToolFailed, "cannot start a process: {}",
                std::strerror(errno));
  }

  [[noreturn]] void Serve(const Descriptor& pipe, size_t first) const {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (const auto& [name, value] : options_.environment) {
      setenv(name.c_str(), value.c_str(), /*overwrite=*/1);
    }
    const Result<Library> library = Library::Open(options_.library);
    Send(pipe, library.map([](const Library&) { return std::string(); }));
    for (size_t i = first; library && i < suite_.size(); i += options_.jobs) {
      Send(pipe, library->Run(suite_[i].make()));
    }
    _exit(0);
  }

  Answer Receive() {
    const Clock::time_point deadline = Clock::now() + options_.timeout;
    Header header{};
    std::string body;
    if (Read(reinterpret_cast<char*>(&header), sizeof(header), deadline)) {
      body.resize(header.size);
      if (Read(body.data(), body.size(), deadline)) {
        return header.ok != 0 ? Answer{.bytes = std::move(body)}
                              : Answer{.failure = std::move(body)};
      }
    }
    const bool timed_out = Clock::now() >= deadline;
    const Outcome outcome = Stop();
    return {.failure = timed_out ? Format("gave no answer in {} s",
                                          options_.timeout.count())
                                 : outcome.Describe()};
  }

  bool Read(char* bytes, size_t size, Clock::time_point deadline) const {
    constexpr int kPollMilliseconds = 50;
    while (size > 0) {
      if (Clock::now() >= deadline || LatestInterrupt().signal != 0) {
        return false;
      }
      pollfd request{.fd = pipe_.get(), .events = POLLIN};
      if (poll(&request, 1, kPollMilliseconds) <= 0) continue;
      const ssize_t got = read(pipe_.get(), bytes, size);
      if (got <= 0) return false;
      bytes += got;
      size -= got;
    }
    return true;
  }

  // A child that has closed its pipe has its exit status already.
  Outcome Stop() {
    if (!running()) return {};
    kill(child_, SIGKILL);
    int status = 0;
    while (waitpid(child_, &status, 0) < 0 && errno == EINTR) {
    }
    child_ = 0;
    if (WIFEXITED(status)) return {.exit_code = WEXITSTATUS(status)};
    return {.exit_code = 128 + WTERMSIG(status), .signal = WTERMSIG(status)};
  }

  const Suite& suite_;
  const LiveOptions& options_;
  pid_t child_ = 0;
  Descriptor pipe_;
  bool greeted_ = false;
};

class LiveSide final : public Side {
 public:
  LiveSide(const Suite& suite, LiveOptions options)
      : suite_(suite), options_(std::move(options)) {
    for (size_t i = 0; i < options_.jobs; ++i) {
      workers_.push_back(std::make_unique<Worker>(suite, options_));
    }
  }

  // The first case runs alone, so that a side which cannot work says so once.
  Result<Answer> Get(size_t index) override {
    const size_t ahead = index == 0 ? 1 : options_.jobs;
    for (size_t i = index; i < std::min(index + ahead, suite_.size()); ++i) {
      Worker& worker = *workers_[i % options_.jobs];
      if (!worker.running()) MGPU_RETURN_IF_ERROR(worker.Start(i));
    }
    return workers_[index % options_.jobs]->Next();
  }

 private:
  const Suite& suite_;
  const LiveOptions options_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace

std::unique_ptr<Side> MakeLiveSide(const Suite& suite, LiveOptions options) {
  return std::make_unique<LiveSide>(suite, std::move(options));
}

}  // namespace mgpu::tools::diff
