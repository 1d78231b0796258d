// Prints a line of results.txt for each case, as LIBRARY runs it.
//
//   record LIBRARY DIRECTORY [PREFIX...]
//
// DIRECTORY holds the builds of the CUDA kernels. With RECORD_DUMP set, each
// case's module, input and output also go into the directory that it names.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/hardware/cases.h"
#include "conformance/hardware/runner.h"
#include "runtime/result.h"

namespace mgpu::recorded {
namespace {

void Dump(const std::string& directory, const Case& test, const Words& output) {
  std::string stem = test.name;
  std::ranges::replace(stem, '/', '-');
  stem = directory + "/" + stem;
  const auto write = [&](const char* suffix, const Words& words) {
    std::ofstream(stem + suffix, std::ios::binary)
        .write(reinterpret_cast<const char*>(words.data()),
               static_cast<std::streamsize>(4 * words.size()));
  };
  std::ofstream(stem + ".module", std::ios::binary) << test.image;
  write(".in", test.input);
  write(".out", output);
}

int Main(std::vector<std::string> arguments) {
  if (arguments.size() < 2) {
    std::fputs("usage: record LIBRARY DIRECTORY [PREFIX...]\n", stderr);
    return 2;
  }
  const Result<Runner> runner = Runner::Open(arguments[0]);
  if (!runner) {
    std::fprintf(stderr, "record: %s\n", runner.error().message.c_str());
    return 2;
  }
  if (arguments.size() == 2) arguments.emplace_back();
  const char* dump = std::getenv("RECORD_DUMP");
  for (size_t i = 2; i < arguments.size(); ++i) {
    ForEachCase(arguments[1], arguments[i], [&](const Case& test) {
      // The name comes first, to show which case a fault belongs to.
      std::printf("%s ", test.name.c_str());
      std::fflush(stdout);
      const Words output = runner->Run(test);
      std::printf("%s\n", Summarize(test, output).c_str());
      if (dump != nullptr) Dump(dump, test, output);
    });
  }
  return 0;
}

}  // namespace
}  // namespace mgpu::recorded

int main(int argc, char** argv) {
  return mgpu::recorded::Main({argv + 1, argv + argc});
}
