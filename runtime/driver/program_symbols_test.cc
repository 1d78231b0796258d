#include "runtime/driver/program_symbols.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <memory>

// As hidden as a statically linked CUDA runtime's functions are.
extern "C" [[gnu::used, gnu::visibility("hidden")]] int HiddenLaunch() {
  return 1;
}

namespace mgpu::driver {
namespace {

const char kKey = 0;

TEST(RuntimeFunctionTest, FindsAHiddenFunctionBesideItsUserOnly) {
  RuntimeFunction function("HiddenLaunch");
  for (int time = 0; time < 2; ++time) {
    EXPECT_EQ(function.For(&kKey), reinterpret_cast<void*>(&HiddenLaunch));
    EXPECT_EQ(function.For(std::make_unique<char>().get()), nullptr);
  }
}

TEST(RuntimeFunctionTest, FindsAnExportedFunctionForAnyUser) {
  const auto function = reinterpret_cast<pid_t (*)()>(
      RuntimeFunction("getppid").For(std::make_unique<char>().get()));
  ASSERT_NE(function, nullptr);
  EXPECT_EQ(function(), getppid());
  EXPECT_EQ(RuntimeFunction("NoSuchFunction").For(&kKey), nullptr);
}

}  // namespace
}  // namespace mgpu::driver
