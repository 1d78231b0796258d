// Tests a few lines of PTX that compute one number in each thread.

#ifndef MGPU_SIM_PTX_TESTING_SNIPPET_H_
#define MGPU_SIM_PTX_TESTING_SNIPPET_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/backend.h"

namespace mgpu::sim::ptx {

// `body` finds the thread's index in its block in %t, and in the grid in %g,
// and leaves its result in %r. It may use %a to %f, which have 32 bits; %x, %y
// and %z, which have 64; the predicates %p and %q; and %memory, which points to
// 4,096 bytes of zeros. A thread that exits early leaves 0.
struct Snippet {
  std::string_view body;
  Dim3 block = {64};
  Dim3 grid;
  std::string_view declarations;  // Of the module.
  std::optional<Dim3> cluster;
  int32_t shared_bytes = 0;

  // The kernel takes the results' address and %memory.
  std::string Ptx() const;
  LaunchConfig Config() const;
};

// Expects `expected(%g)` from every thread: with each set of vector
// instructions, with two workers, and in several random orders.
void ExpectResults(const Snippet& snippet,
                   const std::function<uint32_t(uint32_t)>& expected);

// Returns what `Harness::Run` does, followed by the text of the first note.
std::string FaultOf(const Snippet& snippet);

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_TESTING_SNIPPET_H_
