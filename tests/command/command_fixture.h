// Runs the real mgpu command, in tests that have a scratch directory each.

#ifndef MGPU_TESTS_COMMAND_COMMAND_FIXTURE_H_
#define MGPU_TESTS_COMMAND_COMMAND_FIXTURE_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <string>
#include <vector>

#include "support/file.h"
#include "tools/process/files.h"
#include "tools/process/process.h"
#include "tools/process/temporary_directory.h"

namespace mgpu::tools {

inline constexpr char kMgpu[] = "tools/mgpu";
inline constexpr char kMisuse[] = "tests/command/misuse";
inline constexpr char kSaxpy[] = "examples/saxpy.mlir";
inline constexpr char kMissingWait[] = "examples/missing_wait.mlir";

class CommandTest : public ::testing::Test {
 protected:
  // mgpu gets a temporary directory of its own, which it must leave empty.
  void TearDown() override {
    EXPECT_THAT(ListDirectory(temporary_.path()), ::testing::IsEmpty());
  }

  Outcome Execute(std::vector<std::string> arguments,
                  Environment environment = {}, RunOptions options = {}) {
    environment["TEST_TMPDIR"] = environment["TMPDIR"] = temporary_.path();
    options.timeout = std::chrono::minutes(2);
    return tools::Run({std::move(arguments), std::move(environment)}, options)
        .value();
  }

  Outcome Mgpu(std::vector<std::string> arguments,
               Environment environment = {}) {
    arguments.insert(arguments.begin(), kMgpu);
    return Execute(std::move(arguments), std::move(environment));
  }

  std::string Scratch(std::string_view name) { return scratch_.File(name); }

  // Returns the file's path.
  std::string Save(std::string_view name, std::string_view text) {
    EXPECT_TRUE(WriteFile(Scratch(name), text));
    return Scratch(name);
  }

 private:
  TemporaryDirectory scratch_ = TemporaryDirectory::Create().value();
  TemporaryDirectory temporary_ = TemporaryDirectory::Create().value();
};

inline void PrintTo(const Outcome& outcome, std::ostream* stream) {
  *stream << outcome.Describe() << "\nstdout:\n"
          << outcome.out << "\nstderr:\n"
          << outcome.err;
}

// Matches an `Outcome` whose standard error holds each of `texts`.
template <typename... Texts>
auto Exits(int code, const Texts&... texts) {
  return ::testing::AllOf(
      ::testing::Field(&Outcome::exit_code, code),
      ::testing::Field(&Outcome::err, ::testing::HasSubstr(texts))...);
}

// Matches a successful `Outcome` with nothing on standard error.
inline auto Prints(const ::testing::Matcher<const std::string&>& out) {
  return ::testing::AllOf(Exits(0), ::testing::Field(&Outcome::out, out),
                          ::testing::Field(&Outcome::err, ""));
}

}  // namespace mgpu::tools

#endif  // MGPU_TESTS_COMMAND_COMMAND_FIXTURE_H_
