// Runs the bodies of tests in a worker process, and survives its failures.

#ifndef MGPU_CONFORMANCE_HARNESS_SUPERVISOR_H_
#define MGPU_CONFORMANCE_HARNESS_SUPERVISOR_H_

#include <sys/types.h>

#include <string>
#include <utility>

#include "conformance/harness/settings.h"

namespace mgpu::conformance {

// One worker serves test after test, since a driver takes about a second to
// start. It is replaced after a failure. The library is never loaded here, so
// forking is safe.
class Supervisor {
 public:
  explicit Supervisor(Settings settings) : settings_(std::move(settings)) {}

  // Makes each of `AllTests` a GoogleTest test, in the order of the rules.
  void RegisterTests();

  // What the library turned out to be, once a test has run.
  const std::string& description() const { return description_; }

 private:
  class ForwardedTest;
  class Shutdown;

  void Run(int test_index);
  void Start();
  // Lets the worker exit, or ends it. Returns how it ended, or "" for status 0.
  std::string Stop(bool by_force);

  const Settings settings_;
  pid_t worker_ = 0;
  int socket_ = -1;
  std::string description_;
  std::string start_error_;  // Fails every later test too.
};

}  // namespace mgpu::conformance

#endif  // MGPU_CONFORMANCE_HARNESS_SUPERVISOR_H_
