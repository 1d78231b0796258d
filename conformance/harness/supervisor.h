// Runs the bodies of tests in a worker process, and survives its failures.

#ifndef MGPU_CONFORMANCE_HARNESS_SUPERVISOR_H_
#define MGPU_CONFORMANCE_HARNESS_SUPERVISOR_H_

#include <string>
#include <utility>

#include "conformance/harness/settings.h"
#include "runtime/result.h"
#include "tools/process/worker.h"

namespace mgpu::conformance {

// One worker serves test after test, since a driver takes about a second to
// start. It is replaced after a failure. The library is never loaded here, so
// forking is safe.
class Supervisor {
 public:
  explicit Supervisor(Settings settings) : settings_(std::move(settings)) {}

  // Makes each CONFORMANCE_TEST a GoogleTest test, in the order of the rules.
  void RegisterTests();

  // What the library turned out to be, once a test has run.
  const std::string& description() const { return description_; }

 private:
  class ForwardedTest;
  class Shutdown;

  void Run(size_t test_index);
  Status Start();

  const Settings settings_;
  tools::Worker worker_;
  std::string description_;
  Status started_;  // A failure fails every later test too.
};

}  // namespace mgpu::conformance

#endif  // MGPU_CONFORMANCE_HARNESS_SUPERVISOR_H_
