// Matchers for what `Harness::Run` returns.

#ifndef MGPU_SIM_PTX_TESTING_MATCHERS_H_
#define MGPU_SIM_PTX_TESTING_MATCHERS_H_

#include <gmock/gmock.h>

namespace mgpu::sim::ptx {

// A fault of this kind, whose message has these words.
inline auto Is(const char* kind, const char* words) {
  return testing::AllOf(testing::StartsWith(kind), testing::HasSubstr(words));
}

}  // namespace mgpu::sim::ptx

#endif  // MGPU_SIM_PTX_TESTING_MATCHERS_H_
