#include "tools/process/worker.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <utility>

#include "support/file.h"
#include "tools/process/failure.h"

namespace mgpu::tools {
namespace {

using Clock = Channel::Clock;

bool ReadAll(int socket, void* to, size_t size, Clock::time_point deadline) {
  for (size_t done = 0; done < size;) {
    const int64_t left_ms =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now())
            .count();
    if (left_ms <= 0) return false;
    pollfd readable = {.fd = socket, .events = POLLIN};
    if (poll(&readable, 1, std::min<int64_t>(left_ms, INT_MAX)) <= 0) continue;
    const ssize_t got =
        read(socket, static_cast<char*>(to) + done, size - done);
    if (got <= 0) return false;
    done += got;
  }
  return true;
}

}  // namespace

// A message is the number of its fields, then the size and bytes of each.
void Channel::Send(const Message& message) const {
  const auto write_size = [&](size_t size) {
    WriteAll(socket_.get(), {reinterpret_cast<char*>(&size), sizeof size});
  };
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  write_size(message.size());
  for (const std::string& field : message) {
    write_size(field.size());
    WriteAll(socket_.get(), field);
  }
}

std::optional<Message> Channel::Receive(Clock::time_point deadline) const {
  const auto read = [&](void* to, size_t size) {
    return ReadAll(socket_.get(), to, size, deadline);
  };
  size_t size = 0;
  if (!read(&size, sizeof size)) return std::nullopt;
  Message message(size);
  for (std::string& field : message) {
    if (!read(&size, sizeof size)) return std::nullopt;
    field.resize(size);
    if (!read(field.data(), size)) return std::nullopt;
  }
  return message;
}

void Channel::StopSending() const { shutdown(socket_.get(), SHUT_WR); }

Status Worker::Start(const std::function<void(const Channel&)>& body) {
  Kill();
  std::array<int, 2> ends = {-1, -1};
  const bool connected =
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
  Channel parents_end(ends[0]);
  const Channel childs_end(ends[1]);
  std::fflush(nullptr);  // Or the child would print it again.
  child_ = connected ? fork() : -1;
  if (child_ < 0) {
    return Fail(kToolFailed, "cannot start a process: {}",
                std::strerror(errno));
  }
  if (child_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    parents_end = Channel();
    body(childs_end);
    _exit(0);
  }
  channel_ = std::move(parents_end);
  return {};
}

tl::expected<Message, Outcome> Worker::Receive(Clock::duration timeout) {
  const Clock::time_point deadline = Clock::now() + timeout;
  if (auto message = channel_.Receive(deadline)) return *std::move(message);
  const bool timed_out = Clock::now() >= deadline;
  // An exiting process has its status before it closes its files, so this
  // signal does not replace that.
  Outcome outcome = Kill();
  outcome.timed_out = timed_out;
  return tl::unexpected(std::move(outcome));
}

Outcome Worker::Finish(Clock::duration timeout) {
  channel_.StopSending();
  while (true) {
    if (const auto message = Receive(timeout); !message) return message.error();
  }
}

Outcome Worker::Kill() {
  if (!running()) return {};
  kill(child_, SIGKILL);
  int status = 0;
  TEMP_FAILURE_RETRY(wait4(child_, &status, 0, &usage_));
  child_ = 0;
  if (WIFEXITED(status)) return {.exit_code = WEXITSTATUS(status)};
  return {.exit_code = 128 + WTERMSIG(status), .signal = WTERMSIG(status)};
}

}  // namespace mgpu::tools
