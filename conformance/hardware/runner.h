// Runs cases on any library that has the C ABI, and compares their outputs.

#ifndef MGPU_CONFORMANCE_HARDWARE_RUNNER_H_
#define MGPU_CONFORMANCE_HARDWARE_RUNNER_H_

#include <string>
#include <string_view>

#include "conformance/hardware/cases.h"
#include "runtime/result.h"

namespace mgpu::recorded {

class Runner {
 public:
  // The library is never closed.
  static Result<Runner> Open(const std::string& library);

  // Returns the output of `test`. Errors are the library's to report.
  Words Run(const Case& test) const;

 private:
  explicit Runner(void* library) : library_(library) {}

  void* library_;
};

// Returns what is recorded of an output: its digest, or with a tolerance, its
// values.
std::string Summarize(const Case& test, const Words& output);

// Returns how `output` differs from the summary, or "" if it does not.
std::string Difference(const Case& test, const Words& output,
                       std::string_view recorded);

}  // namespace mgpu::recorded

#endif  // MGPU_CONFORMANCE_HARDWARE_RUNNER_H_
