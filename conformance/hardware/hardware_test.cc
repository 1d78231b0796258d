// Every case must give what it gave on the GPU, and no false finding.

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <map>
#include <string>
#include <string_view>

#include "conformance/hardware/cases.h"
#include "conformance/hardware/runner.h"
#include "runtime/result.h"

namespace mgpu::recorded {
namespace {

// Returns the recorded summary of each case whose name starts with `prefix`.
std::map<std::string, std::string> Results(std::string_view prefix) {
  std::map<std::string, std::string> results;
  std::ifstream file("conformance/hardware/results.txt");
  for (std::string line; std::getline(file, line);) {
    if (!line.starts_with(prefix)) continue;
    const size_t space = line.find(' ');
    results[line.substr(0, space)] = line.substr(space + 1);
  }
  return results;
}

// An error ends the process, so this is how the test sees warnings.
class Report {
 public:
  Report() : path_(testing::TempDir() + "findings.jsonl") {
    std::ofstream empty(path_);
    setenv("MGPU_REPORT", path_.c_str(), 1);
  }

  // Returns the findings since the last call.
  std::string Take() {
    std::ifstream file(path_);
    file.seekg(read_);
    std::string text;
    std::getline(file, text, '\0');
    read_ += static_cast<std::streamoff>(text.size());
    return text;
  }

 private:
  std::string path_;
  std::streamoff read_ = 0;
};

class Recorded : public testing::TestWithParam<std::string> {};

TEST_P(Recorded, AgreesWithTheGpu) {
  static Report report;
  const Result<Runner> runner = Runner::Open("./libmgpu.so");
  ASSERT_TRUE(runner) << runner.error().message;
  const std::string prefix = GetParam() + "/";
  std::map<std::string, std::string> results = Results(prefix);
  ASSERT_FALSE(results.empty());
  ForEachCase(
      "conformance/hardware/kernels/builds", prefix, [&](const Case& test) {
        SCOPED_TRACE(test.name);
        const auto recorded = results.extract(test.name);
        ASSERT_TRUE(recorded) << "it has not been recorded";
        EXPECT_EQ(Difference(test, runner->Run(test), recorded.mapped()), "");
        EXPECT_EQ(report.Take().empty(), !test.earns_warning);
      });
  for (const auto& [name, summary] : results) {
    ADD_FAILURE() << name << " is recorded, but there is no such case";
  }
}

INSTANTIATE_TEST_SUITE_P(
    Groups, Recorded,
    testing::Values("mma", "mma_sparse", "wmma", "wmma_move", "wgmma",
                    "wgmma_sparse", "matrix_move", "async_copy", "tensor_copy",
                    "cuda_nvcc", "cuda_lineinfo", "cuda_debug", "cuda_clang"),
    [](const auto& test) { return test.param; });

}  // namespace
}  // namespace mgpu::recorded
