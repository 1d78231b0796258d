// mgpu-conformance: checks a library that has the mgpu ABI against the rules.

#include <getopt.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

#include "conformance/harness/rule_table.h"
#include "conformance/harness/settings.h"
#include "conformance/harness/supervisor.h"
#include "runtime/options.h"
#include "runtime/report/output_file.h"
#include "support/number.h"
#include "support/text.h"
#include "tools/process/files.h"

namespace mgpu::conformance {
namespace {

constexpr int kExitUsage = 2;

constexpr const char* kUsage = R"(Usage: mgpu-conformance [OPTION]...
Checks a library that has the mgpu ABI against the ordering rules.

  --library=PATH      the library (default: the libmgpu.so installed with this)
  --backend=NAME      sim, cuda or hip: fail unless mgpu can use that backend
  --kernels=FORMAT    ptx or amd (default: amd where an AMD GPU is to be used)
  --devices=COUNT     how many devices there are (default: 1, or the simulator's)
  --litmus=COUNT      how many litmus programs to run (default: 200)
  --litmus-seed=SEED  the seed of the first of them (default: 1)
  --junit=FILE        write the results as JUnit XML
  --hold=MS           how long a gate holds out against a wait (default: 25)
  --timeout=MS        when a test counts as hung (default: 20000)
  --gtest_filter='E4.*:Slot.*', and GoogleTest's other options

MGPU_PROFILE, MGPU_SCHEDULE and the other variables reach the library.
)";

[[noreturn]] void Refuse(const std::string& problem) {
  std::fprintf(stderr, "mgpu-conformance: %s; see --help\n", problem.c_str());
  std::exit(kExitUsage);
}

template <typename Number>
void ParsePositive(std::string_view flag, std::string_view text,
                   Number& number) {
  number = ParseNumber<Number>(text).value_or(0);
  if (number <= 0) {
    Refuse("--" + std::string(flag) + " takes a positive number, not \"" +
           std::string(text) + '"');
  }
}

// Beside an installed binary, else in Bazel's output tree.
std::string DefaultLibrary() {
  const std::string parent =
      tools::DirectoryOf(tools::RealPath("/proc/self/exe")) + "/../";
  for (const char* relative : {"lib/libmgpu.so", "libmgpu.so"}) {
    if (access((parent + relative).c_str(), F_OK) == 0)
      return parent + relative;
  }
  Refuse("there is no " + parent + "lib/libmgpu.so, so --library is needed");
}

void Apply(std::string_view flag, const std::string& value,
           Settings& settings) {
  if (flag == "library") {
    // A bare name would be searched for, and might find another library.
    const bool local = value.find('/') == std::string::npos &&
                       access(value.c_str(), F_OK) == 0;
    settings.library = local ? "./" + value : value;
    if (value.find('/') != std::string::npos &&
        access(value.c_str(), R_OK) != 0) {
      Refuse("--library: cannot read \"" + value +
             "\": " + std::strerror(errno));
    }
  } else if (flag == "backend") {
    settings.backend = Lowercase(value);
    if (settings.backend != "sim" && settings.backend != "cuda" &&
        settings.backend != "hip") {
      Refuse("--backend takes sim, cuda or hip, not \"" + value + '"');
    }
    setenv("MGPU_BACKEND", value.c_str(), /*overwrite=*/1);
  } else if (flag == "kernels") {
    const std::string format = Lowercase(value);
    if (format != "ptx" && format != "amd") {
      Refuse("--kernels takes ptx or amd, not \"" + value + '"');
    }
    settings.kernels =
        format == "ptx" ? KernelFormat::kPtx : KernelFormat::kAmd;
  } else if (flag == "devices") {
    ParsePositive(flag, value, settings.devices);
  } else if (flag == "litmus") {
    ParsePositive(flag, value, settings.litmus_programs);
  } else if (flag == "litmus-seed") {
    ParsePositive(flag, value, settings.litmus_seed);
  } else if (flag == "junit") {
    GTEST_FLAG_SET(output, "xml:" + value);
  } else if (flag == "hold") {
    ParsePositive(flag, value, settings.hold_ms);
  } else {
    ParsePositive(flag, value, settings.timeout_ms);
  }
}

// Reads this program's options. GoogleTest reads its own afterwards, since it
// acts on them at once.
Settings ParseOptions(int argc, char** argv) {
  static constexpr auto kOptions = std::to_array<option>({
      {"library", required_argument},
      {"backend", required_argument},
      {"kernels", required_argument},
      {"devices", required_argument},
      {"litmus", required_argument},
      {"litmus-seed", required_argument},
      {"junit", required_argument},
      {"hold", required_argument},
      {"timeout", required_argument},
      {"help", no_argument, nullptr, 'h'},
      {},
  });
  Settings settings;
  opterr = 0;
  int index = 0;
  int found = 0;
  while ((found = getopt_long(argc, argv, "-h", kOptions.data(), &index)) >=
         0) {
    const std::string word = argv[optind - 1];
    if (found == 0) {
      Apply(kOptions[index].name, optarg, settings);
    } else if (found == 'h') {
      std::fputs(kUsage, stdout);
      std::exit(0);
    } else if (!word.starts_with("--gtest_")) {
      Refuse("\"" + word + "\" is unknown or lacks its value");
    }
  }
  if (settings.library.empty()) settings.library = DefaultLibrary();
  return settings;
}

// `--junit` is one way to set GoogleTest's `--gtest_output=FORMAT[:FILE]`.
void RefuseToDamageFiles(const Settings& settings) {
  constexpr FileKind kXml = {
      "JUnit XML", R"(<?xml version="1.0" encoding="UTF-8"?><testsuites)"};
  constexpr FileKind kJson = {"GoogleTest's JSON", R"({"tests":)"};
  RunFiles files = FilesOf(OptionsFromEnvironment().value_or(Options()));
  files.inputs.push_back({"--library", settings.library});
  if (const std::string output = GTEST_FLAG_GET(output); !output.empty()) {
    const size_t colon = output.find(':');
    const std::string path = colon == std::string::npos
                                 ? "test_detail." + output
                                 : output.substr(colon + 1);
    files.outputs.push_back(
        output.starts_with("json")
            ? RunFiles::Output{"--gtest_output", path, kJson}
            : RunFiles::Output{"--junit", path, kXml});
  }
  if (const Status safe = CheckOutputs(files); !safe) {
    std::fprintf(stderr, "mgpu-conformance: %s\n", safe.error().Text().c_str());
    std::exit(kExitUsage);
  }
}

// GoogleTest succeeds with no test run after a misspelt option or filter.
void RefuseARunOfNothing() {
  if (testing::UnitTest::GetInstance()->test_to_run_count() == 0 &&
      !GTEST_FLAG_GET(list_tests) &&
      std::getenv("GTEST_TOTAL_SHARDS") == nullptr) {
    Refuse("the --gtest_ options choose no test, or one of them is unknown");
  }
}

}  // namespace
}  // namespace mgpu::conformance

int main(int argc, char** argv) {
  const auto settings = mgpu::conformance::ParseOptions(argc, argv);
  mgpu::conformance::Supervisor supervisor(settings);
  supervisor.RegisterTests();
  testing::InitGoogleTest(&argc, argv);
  mgpu::conformance::RefuseToDamageFiles(settings);
  const int status = RUN_ALL_TESTS();
  mgpu::conformance::RefuseARunOfNothing();
  if (!supervisor.description().empty()) {
    std::printf("\n%s: %s\n", settings.library.c_str(),
                supervisor.description().c_str());
    mgpu::conformance::PrintRuleTable(*testing::UnitTest::GetInstance());
  }
  return status;
}
