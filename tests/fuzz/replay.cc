// Gives a fuzz target each file on the command line, and seeded variants of it.
// The target, or a sanitizer, ends the process if something is wrong.

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <random>
#include <string>

#include "runtime/image/sample.h"
#include "tests/fuzz/fuzzer.h"

namespace {

void Replay(const std::string& input) {
  LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(input.data()),
                         input.size());
}

}  // namespace

int main(int argc, char** argv) {
  constexpr int kVariants = 40;
  mgpu::fuzz::Require(argc > 1, "there are inputs");
  for (int i = 1; i < argc; ++i) {
    std::fprintf(stderr, "%s\n", argv[i]);
    const std::string input = mgpu::ReadSample(argv[i]);
    mgpu::fuzz::Require(!input.empty(), "each input can be read");
    Replay(input);
    std::mt19937_64 random(input.size());
    for (int n = 0; n < kVariants; ++n) {
      const size_t at = random() % input.size();
      std::string changed = input;
      changed[at] = input[random() % input.size()];
      Replay(changed);
      Replay(input.substr(0, at));
    }
  }
}
