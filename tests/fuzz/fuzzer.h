#ifndef MGPU_TESTS_FUZZ_FUZZER_H_
#define MGPU_TESTS_FUZZ_FUZZER_H_

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

// libFuzzer's entry point, which each target defines.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace mgpu::fuzz {

// Ends the process if `promise` was not kept.
inline void Require(bool kept, const char* promise) {
  if (kept) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

}  // namespace mgpu::fuzz

#endif  // MGPU_TESTS_FUZZ_FUZZER_H_
