// Messages between the suite and its worker process.

#ifndef MGPU_CONFORMANCE_HARNESS_CHANNEL_H_
#define MGPU_CONFORMANCE_HARNESS_CHANNEL_H_

#include <string>

namespace mgpu::conformance {

struct Message {
  enum class Type : char {
    kRun,       // To the worker: run the test whose index is `number`.
    kFailure,   // An assertion in the file `subject`, at line `number`.
    kSkip,      // `text` is the reason.
    kObserved,  // For the table: `subject` turned out to be `text`.
    kProgress,  // Restarts the timeout. `text` names what comes next.
    kDone,      // The test ended, or the library, described by `text`, opened.
    kClosed,    // Never sent: the other process is gone.
    kTimeout,   // Never sent.
  };

  Type type;
  int number = 0;
  std::string subject;
  std::string text;
};

// `socket` keeps the bounds of messages. A very long text is cut. Thread-safe.
void Send(int socket, const Message& message);

// A negative timeout means none.
Message Receive(int socket, int timeout_ms);

}  // namespace mgpu::conformance

#endif  // MGPU_CONFORMANCE_HARNESS_CHANNEL_H_
