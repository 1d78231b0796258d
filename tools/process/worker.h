// Runs a function in a child process, so that its crash or hang costs only its
// own work. The two processes exchange messages.

#ifndef MGPU_TOOLS_PROCESS_WORKER_H_
#define MGPU_TOOLS_PROCESS_WORKER_H_

#include <sys/resource.h>
#include <sys/types.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <tl/expected.hpp>
#include <vector>

#include "runtime/result.h"
#include "support/descriptor.h"
#include "tools/process/process.h"

namespace mgpu::tools {

// Fields of any bytes and any length.
using Message = std::vector<std::string>;

// One end of the connection between a worker and its parent.
class Channel {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Channel(int socket = -1) : socket_(socket) {}

  // Thread-safe. If the other end is gone, `Receive` is what says so.
  void Send(const Message& message) const;
  // Gives nothing once the other end has closed, or the deadline has passed.
  std::optional<Message> Receive(
      Clock::time_point deadline = Clock::time_point::max()) const;
  // The other end receives nothing more, and can still send.
  void StopSending() const;

 private:
  Descriptor socket_;
};

// The child outlives neither this object nor this process.
class Worker {
 public:
  Worker() = default;
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { Kill(); }

  // Forks, so the caller must have no other threads. When `body` returns, the
  // child exits with 0 and runs no exit handlers.
  Status Start(const std::function<void(const Channel&)>& body);
  bool running() const { return child_ > 0; }

  void Send(const Message& message) const { channel_.Send(message); }
  // Gives the next message, or else how the child ended: by itself, or killed
  // because the time ran out.
  tl::expected<Message, Outcome> Receive(Channel::Clock::duration timeout);

  // Ends the child's input and waits for its exit, ignoring any messages.
  Outcome Finish(Channel::Clock::duration timeout);
  Outcome Kill();

  // The processor time and memory that the child used, once it has ended.
  const rusage& usage() const { return usage_; }

 private:
  pid_t child_ = 0;
  Channel channel_;
  rusage usage_ = {};
};

}  // namespace mgpu::tools

#endif  // MGPU_TOOLS_PROCESS_WORKER_H_
